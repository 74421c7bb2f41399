"""The map `generated`, on which each episode has a new scenario."""
