"""A StarCraft II actor-critic agent, with a simulator of the mini-games."""

import importlib
from typing import TYPE_CHECKING, Any

from sc2a2c.checkout import find_top_folders

if TYPE_CHECKING:
    from sc2a2c.agents.returns import discount_rewards as discount_rewards
    from sc2a2c.api import Run as Run
    from sc2a2c.api import evaluate as evaluate
    from sc2a2c.api import load as load
    from sc2a2c.api import train as train
    from sc2a2c.envs.interface import Action as Action
    from sc2a2c.envs.interface import Observation as Observation
    from sc2a2c.envs.spec import EnvSpec as EnvSpec
    from sc2a2c.errors import UserError as UserError
    from sc2a2c.evaluation.evaluate import Evaluation as Evaluation
    from sc2a2c.networks.base import Network as Network
    from sc2a2c.networks.base import Output as Output
    from sc2a2c.storage.load import Agent as Agent

__version__ = "0.1.0"

find_top_folders()

_PUBLIC = {
    "sc2a2c.agents.returns": ["discount_rewards"],
    "sc2a2c.envs.interface": ["Action", "Observation"],
    "sc2a2c.envs.spec": ["EnvSpec"],
    "sc2a2c.networks.base": ["Network", "Output"],
    "sc2a2c.api": ["Run", "evaluate", "load", "train"],
    "sc2a2c.errors": ["UserError"],
    "sc2a2c.evaluation.evaluate": ["Evaluation"],
    "sc2a2c.storage.load": ["Agent"],
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    """Imports on demand, as torch takes seconds to load."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
