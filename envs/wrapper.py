"""The base of an environment that stands around another."""

import abc
from typing import Any

import numpy as np

from sc2a2c.envs.interface import Action, Observation, Step, VecEnv, View
from sc2a2c.envs.spec import EnvSpec


class Wrapper(abc.ABC):
    """A `VecEnv` that passes on whatever a subclass leaves alone."""

    def __init__(self, env: VecEnv) -> None:
        self.spec, self.count, self.simulated = env.spec, env.count, env.simulated
        self._env = env

    def reset(self, seed: int) -> Observation[np.ndarray]:
        self._begin_at(observation := self._env.reset(seed))
        return observation

    @abc.abstractmethod
    def step(self, action: Action[np.ndarray]) -> Step: ...

    def watch(self, spec: EnvSpec) -> View:
        return self._env.watch(spec)

    def snapshot(self) -> dict[str, Any]:
        return self._env.snapshot()

    def restore(self, snapshot: dict[str, Any]) -> Observation[np.ndarray] | None:
        if (observation := self._env.restore(snapshot)) is not None:
            self._begin_at(observation)
        return observation

    def close(self) -> None:
        self._env.close()

    def _begin_at(self, observation: Observation[np.ndarray]) -> None:  # noqa: B027
        """Called with the first observation after a reset or a restore."""
