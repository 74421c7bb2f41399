"""Errors that the command line shows as a message, without a traceback."""


class GameError(Exception):
    """A back end cannot go on. Its message names the cause and the fix."""
