"""Checkpoints, run folders and logs."""
