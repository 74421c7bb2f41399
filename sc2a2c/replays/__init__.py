"""Replays of our own: recorded on either back end, checked, and analysed."""
