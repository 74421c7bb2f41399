"""Trains on a grid of settings, a process for each run."""
