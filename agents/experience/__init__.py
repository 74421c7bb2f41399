"""Plays the environments, and turns what happened into returns and batches."""
