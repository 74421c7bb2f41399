"""Draws actions from a frozen network, without torch's layers. B is environments."""

from typing import NamedTuple

import numpy as np
import torch

from sc2a2c.agents import blas
from sc2a2c.agents.listed_heads import draw, list_allowed
from sc2a2c.envs.interface import Action, Observation
from sc2a2c.networks.base import ArrayForward, Features, State


class Turn(NamedTuple):
    action: Action[np.ndarray]
    log_probs: np.ndarray  # [B, 1 + K]
    value: np.ndarray  # [B]
    state: State


class ArrayActor(NamedTuple):
    forward: ArrayForward
    uses: np.ndarray  # [F, K]
    offered: np.ndarray | bool  # [F], or True if no function is withheld

    def act(
        self,
        observation: Observation[np.ndarray],
        features: Features | None,
        state: State,
        generator: torch.Generator,
    ) -> Turn:
        in_use = np.flatnonzero(observation.available.any(0) & self.offered)
        with blas.on_one_thread():
            output, state = self.forward(observation, features, state)
            allowed = observation.available.take(in_use, 1)
            functions = list_allowed(output.function_logits(in_use), allowed)
            functions.values[:] = in_use.take(functions.values)
            heads = output.argument_logits, output.click_options
            picks, log_probs = draw(functions, *heads, self.uses, generator)
        return Turn(Action(picks[:, 0], picks[:, 1:]), log_probs, output.value, state)

    def value(
        self, observation: Observation[np.ndarray], features: Features | None, state: State
    ) -> np.ndarray:
        with blas.on_one_thread():
            return self.forward(observation, features, state)[0].value
