"""Scores agents, and compares runs."""
