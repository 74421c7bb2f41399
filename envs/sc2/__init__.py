"""What it takes to work with pysc2."""
