"""The real game, through pysc2."""
