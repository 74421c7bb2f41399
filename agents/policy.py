"""Lets a network act on a back end's arrays."""

from collections.abc import Callable, Collection
from typing import ParamSpec, Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor

from sc2a2c.agents.array_actor import ArrayActor
from sc2a2c.agents.distribution import ActionDistribution
from sc2a2c.agents.listed_distribution import ListedDistribution
from sc2a2c.agents.transfer import to_arrays, to_tensors, upload
from sc2a2c.envs.interface import Action, Observation
from sc2a2c.networks.base import ActionValues, Network, Output, State, with_features

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Agent(Protocol):
    def act(self, observation: Observation[np.ndarray], starts: np.ndarray) -> Action[np.ndarray]:
        """An action for each of B environments. `starts[B]` marks an episode's first step."""


class Policy:
    """A network, on a device, read as a distribution and a value."""

    def __init__(self, network: Network, device: torch.device, *, bfloat16: bool = False) -> None:
        """With `bfloat16` the layers run under autocast; the distribution stays in float32."""
        spec = network.spec
        self.network = network.to(device)
        self.device, self.bfloat16 = device, bfloat16
        self._uses = torch.tensor(spec.uses, device=device)
        self._dense = None if device.type == "cpu" else spec.used_arguments
        self._offered: Tensor | None = None
        self.reward_scale = 1.0  # by which normalising multiplied the rewards behind its values

    def withhold(self, functions: Collection[str]) -> None:
        """From now on, treat these functions, and no others, as unavailable. `no_op` stays."""
        names = self.network.spec.function_names
        offered = [index == 0 or name not in functions for index, name in enumerate(names)]
        self._offered = None if all(offered) else torch.tensor(offered, device=self.device)

    def __call__(
        self, observation: Observation[Tensor], starts: Tensor, state: State
    ) -> tuple[ActionDistribution, Output, State]:
        output, state = self._cast(self.network)(observation, starts, state)
        if self.bfloat16:
            output = output._replace(
                argument_logits=self._cast(output.argument_logits),
                candidates=output.candidates and self._cast(output.candidates),
                click_options=None,
            )
        if output.value.dtype != torch.float32:
            output = output._replace(value=output.value.float())
        available = observation.available
        if self._offered is not None:
            available = available & self._offered
        build = ListedDistribution if output.click_options else ActionDistribution
        return build(output, available, self._uses, self._dense), output, state

    def read(
        self, observation: Observation[np.ndarray], starts: np.ndarray, state: State
    ) -> tuple[ActionDistribution, Output, State]:
        """The same for one step of a back end: `[B]` arrays in, and `[1, B]` tensors out."""
        features = self.network.extract_features(observation, starts, state)
        tensors = with_features(to_tensors(observation, self.device), features)
        return self(tensors, upload(starts[None], self.device), state)

    def array_actor(self) -> ArrayActor | None:
        """A quicker way to sample with the present weights, where there is one."""
        if self.device.type != "cpu" or self.bfloat16 or not (forward := self.network.freeze()):
            return None
        offered = True if self._offered is None else self._offered.numpy()
        return ArrayActor(forward, self._uses.numpy(), offered)

    def action_values(self, output: Output, detach: bool) -> ActionValues:
        if output.critic is None:
            raise ValueError("this network has no action-value critic")
        values = self._cast(output.critic)(detach)
        return values._replace(argument=self._cast(values.argument))

    def initial_state(self, count: int) -> State:
        return tuple(part.to(self.device) for part in self.network.initial_state(count))

    def _cast(self, function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        if not self.bfloat16:
            return function
        return torch.autocast(self.device.type, torch.bfloat16)(function)


class PolicyAgent:
    """Plays a policy without learning. It may keep the weights that it finds at first."""

    def __init__(self, policy: Policy, count: int, seed: int, *, greedy: bool = False) -> None:
        self._policy, self._greedy = policy, greedy
        self._state = policy.initial_state(count)
        self._generator = torch.Generator(policy.device).manual_seed(seed)
        self._actor = None if greedy else policy.array_actor()

    @torch.no_grad()
    def act(self, observation: Observation[np.ndarray], starts: np.ndarray) -> Action[np.ndarray]:
        if self._actor:
            features = self._policy.network.extract_features(observation, starts, self._state)
            action, *_, self._state = self._actor.act(
                observation, features, self._state, self._generator
            )
            return action
        distribution, _, self._state = self._policy.read(observation, starts, self._state)
        return to_arrays(
            distribution.mode() if self._greedy else distribution.sample(self._generator)
        )
