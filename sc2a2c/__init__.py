"""A StarCraft II actor-critic agent, with a simulator of the mini-games."""

import importlib
from typing import TYPE_CHECKING, Any

from sc2a2c.checkout import find_top_folders

if TYPE_CHECKING:
    from sc2a2c.agents.algorithms.a2c import A2C as A2C
    from sc2a2c.agents.algorithms.base import Objective as Objective
    from sc2a2c.agents.algorithms.ppo import PPO as PPO
    from sc2a2c.agents.algorithms.qcritic import QCritic as QCritic
    from sc2a2c.agents.algorithms.reinforce import Reinforce as Reinforce
    from sc2a2c.agents.experience.returns import discount_rewards as discount_rewards
    from sc2a2c.agents.experience.shaping import Transition as Transition
    from sc2a2c.api import Run as Run
    from sc2a2c.api import compare as compare
    from sc2a2c.api import evaluate as evaluate
    from sc2a2c.api import load as load
    from sc2a2c.api import train as train
    from sc2a2c.envs.interface import Action as Action
    from sc2a2c.envs.interface import Observation as Observation
    from sc2a2c.envs.spec import EnvSpec as EnvSpec
    from sc2a2c.errors import UserError as UserError
    from sc2a2c.evaluation.evaluate import Evaluation as Evaluation
    from sc2a2c.evaluation.report import Group as Group
    from sc2a2c.networks.base import Network as Network
    from sc2a2c.networks.base import Output as Output
    from sc2a2c.networks.conv.fully_conv import FullyConv as FullyConv
    from sc2a2c.networks.encoders import LayerEncoder as LayerEncoder
    from sc2a2c.networks.entity.candidates.network import CandidateNetwork as CandidateNetwork
    from sc2a2c.networks.entity.candidates.scorers import ScreenScorer as ScreenScorer
    from sc2a2c.networks.entity.mixture.network import MixtureNetwork as MixtureNetwork
    from sc2a2c.networks.entity.mixture.pointer import Pointer as Pointer
    from sc2a2c.networks.entity.mixture.unit_encoder import UnitEncoder as UnitEncoder
    from sc2a2c.playing.agent import Agent as Agent
    from sc2a2c.playing.agent import PretrainedAgent as PretrainedAgent

__version__ = "0.3.0"

find_top_folders()

_PUBLIC = {
    "sc2a2c.agents.algorithms.a2c": ["A2C"],
    "sc2a2c.agents.algorithms.base": ["Objective"],
    "sc2a2c.agents.algorithms.ppo": ["PPO"],
    "sc2a2c.agents.algorithms.qcritic": ["QCritic"],
    "sc2a2c.agents.algorithms.reinforce": ["Reinforce"],
    "sc2a2c.agents.experience.returns": ["discount_rewards"],
    "sc2a2c.agents.experience.shaping": ["Transition"],
    "sc2a2c.api": ["Run", "compare", "evaluate", "load", "train"],
    "sc2a2c.envs.interface": ["Action", "Observation"],
    "sc2a2c.envs.spec": ["EnvSpec"],
    "sc2a2c.errors": ["UserError"],
    "sc2a2c.evaluation.evaluate": ["Evaluation"],
    "sc2a2c.evaluation.report": ["Group"],
    "sc2a2c.networks.base": ["Network", "Output"],
    "sc2a2c.networks.conv.fully_conv": ["FullyConv"],
    "sc2a2c.networks.encoders": ["LayerEncoder"],
    "sc2a2c.networks.entity.candidates.network": ["CandidateNetwork"],
    "sc2a2c.networks.entity.candidates.scorers": ["ScreenScorer"],
    "sc2a2c.networks.entity.mixture.network": ["MixtureNetwork"],
    "sc2a2c.networks.entity.mixture.pointer": ["Pointer"],
    "sc2a2c.networks.entity.mixture.unit_encoder": ["UnitEncoder"],
    "sc2a2c.playing.agent": ["Agent", "PretrainedAgent"],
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
