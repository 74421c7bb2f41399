"""Distances, paths, walking and collisions."""
