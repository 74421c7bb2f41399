"""One policy for every unit of a team, and a critic that sees the whole state."""
