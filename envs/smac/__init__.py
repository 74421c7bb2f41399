"""SMAC's view of a fight, in which each unit observes and acts by itself."""
