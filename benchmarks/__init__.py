"""Each benchmark prints a table that the docs show."""
