"""Builds the parts that settings describe."""
