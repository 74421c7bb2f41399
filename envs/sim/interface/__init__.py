"""The player's side of the game: selecting units and giving them commands."""
