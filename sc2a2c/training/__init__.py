"""Starts a run, builds its parts, and runs the training loop."""
