"""A StarCraft II actor-critic agent, with a simulator of the mini-games."""

__version__ = "0.1.0"
