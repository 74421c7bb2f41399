"""A simulator of the seven mini-games. docs/simulator.md describes its rules."""
