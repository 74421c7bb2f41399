"""Choosing targets, attacking, and damage."""
