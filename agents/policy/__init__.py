"""A network read as a distribution over actions."""
