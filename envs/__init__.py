"""Environments: the spec, the interface that every back end offers, and the back ends."""
