"""Unit types, how units come and go, their orders, and what each does in a game loop."""
