"""The `units` network, which reads the unit list. `pointer` chooses one of its two forms."""
