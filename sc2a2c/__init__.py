"""A StarCraft II actor-critic agent, with a simulator of the mini-games."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agents.returns import discount_rewards

__version__ = "0.1.0"
__all__ = ["discount_rewards"]

_HOMES = {"discount_rewards": "agents.returns"}


def __getattr__(name: str) -> Any:
    """Imports on demand, as torch takes seconds to load."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
