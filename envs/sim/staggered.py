"""Simulated environments that are out of step with one another."""

from typing import Any

import numpy as np

from sc2a2c.envs.interface import Action, Observation, Step
from sc2a2c.envs.sim import kernels
from sc2a2c.envs.sim.env import SimEnv


def due_to_break_off(count: int, length: int, steps: int) -> np.ndarray:
    """`[count]` bool, after so many `steps` of episodes that may last `length`."""
    return (2 * np.arange(count) + 1) * length // (2 * count) == steps


class StaggeredEnv(SimEnv):
    """Breaks off environment i of B after (i + 1/2) / B of a time limit, once.

    Episodes that all start together and run to the time limit stay together, so each update would
    see only one stage of the game. The cut episode is reported as `broken`: it has no score.
    """

    _steps = 0  # since the reset

    def reset(self, *arguments: Any, **keywords: Any) -> Observation[np.ndarray]:
        self._steps = 0
        return super().reset(*arguments, **keywords)

    def step(self, action: Action[np.ndarray]) -> Step:
        result = super().step(action)
        result.broken.fill(False)
        length = int(self.worlds["time_limit"][0]) // self.spec.step_loops
        if self._steps < length:
            result.broken[:] = due_to_break_off(self.count, length, self._steps) & ~result.scored
            kernels.start_episodes(self.worlds, result.broken)
            kernels.observe(self.worlds, self._arrays, result.observation, result.broken)
        self._steps += 1
        return result

    def snapshot(self) -> dict[str, Any]:
        return super().snapshot() | {"steps": self._steps}

    def restore(self, snapshot: dict[str, Any]) -> Observation[np.ndarray] | None:
        if (observation := super().restore(snapshot)) is not None:
            self._steps = snapshot.get("steps", 0)
        return observation
