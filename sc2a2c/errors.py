"""Errors that the command line shows as a message, without a traceback."""


class UserError(Exception):
    """Its message names the cause and the fix."""
