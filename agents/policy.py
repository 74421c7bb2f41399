"""Lets a network act on a back end's arrays."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from agents.distribution import ActionDistribution
from envs.interface import Action, Observation
from networks.base import Network, State


class Agent(Protocol):
    def act(self, observation: Observation[np.ndarray], starts: np.ndarray) -> Action[np.ndarray]:
        """One action for each of B games. `starts[B]` marks an episode's first observation."""


def to_tensors(observation: Observation[np.ndarray], device: torch.device) -> Observation[Tensor]:
    """A copy with a time axis, `[1, B]`, and the unit list cut to its longest count."""
    longest = max(1, int(observation.unit_count.max()))
    cut = observation._replace(units=observation.units[:, :longest])
    return Observation(*(torch.from_numpy(part[None].copy()).to(device) for part in cut))


def join_in_time(observations: Sequence[Observation[Tensor]]) -> Observation[Tensor]:
    longest = max(step.units.shape[2] for step in observations)
    padded = [
        step._replace(units=torch.nn.functional.pad(step.units, (0, 0, 0, missing)))
        if (missing := longest - step.units.shape[2])
        else step
        for step in observations
    ]
    return Observation(*(torch.cat(parts) for parts in zip(*padded, strict=True)))


def to_arrays(action: Action[Tensor]) -> Action[np.ndarray]:
    """`[1, B]` tensors -> `[B]` arrays."""
    return Action(action.function[0].cpu().numpy(), action.arguments[0].cpu().numpy())


class Policy:
    """A network, on a device, read as a distribution and a value."""

    def __init__(self, network: Network, device: torch.device) -> None:
        self.network = network.to(device)
        self.device = device
        self._uses = torch.tensor(network.spec.uses, device=device)

    def __call__(
        self, observation: Observation[Tensor], starts: Tensor, state: State
    ) -> tuple[ActionDistribution, Tensor, State]:
        """The distribution, the values `[T, B]` and the next state."""
        output, state = self.network(observation, starts, state)
        return ActionDistribution(output, observation.available, self._uses), output.value, state

    def initial_state(self, count: int) -> State:
        return tuple(part.to(self.device) for part in self.network.initial_state(count))


class PolicyAgent:
    """Plays a policy without learning."""

    def __init__(self, policy: Policy, count: int, seed: int, *, greedy: bool = False) -> None:
        self._policy, self._greedy = policy, greedy
        self._state = policy.initial_state(count)
        self._generator = torch.Generator(policy.device).manual_seed(seed)

    @torch.no_grad()
    def act(self, observation: Observation[np.ndarray], starts: np.ndarray) -> Action[np.ndarray]:
        device = self._policy.device
        distribution, _, self._state = self._policy(
            to_tensors(observation, device), torch.tensor(starts[None], device=device), self._state
        )
        return to_arrays(
            distribution.mode() if self._greedy else distribution.sample(self._generator)
        )
