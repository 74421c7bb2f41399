"""Pays a kill's points bit by bit, as the enemy loses its life. B is environments.

Where only kills score and the agent is too weak for one, it would otherwise learn just to run away.
A kill pays the same in all, and what an enemy heals is taken back.
"""

from collections.abc import Mapping

import numpy as np

from sc2a2c.envs.interface import Action, Observation, Step, VecEnv
from sc2a2c.envs.spec import ENEMY, UNIT
from sc2a2c.envs.wrapper import Wrapper


class WoundCreditEnv(Wrapper):
    """It needs a unit list. It changes rewards, and never scores."""

    def __init__(self, env: VecEnv, kill_points: Mapping[int, float]) -> None:
        """`kill_points` are by type id."""
        super().__init__(env)
        self._credit = np.zeros(env.count, np.float32)
        self._points = np.zeros(max(kill_points) + 2, np.float32)  # the last for any other type
        self._points[list(kill_points)] = list(kill_points.values())

    def step(self, action: Action[np.ndarray]) -> Step:
        step, before = self._env.step(action), self._credit
        after = self._credit = self._credit_in(step.observation)
        if step.done.any():
            last = np.where(step.scored, self._credit_in(step.final_observation), before)
            after = np.where(step.done, last, after)
        return step._replace(reward=step.reward + after - before)

    def _begin_at(self, observation: Observation[np.ndarray]) -> None:
        self._credit = self._credit_in(observation)

    def _credit_in(self, observation: Observation[np.ndarray]) -> np.ndarray:
        """`[B]`: each listed enemy's points, times its lost share of life and shield."""
        units = observation.units[:, : observation.unit_count.max()]
        left, whole = units[..., UNIT.health], units[..., UNIT.health_max]
        if units.shape[2] > UNIT.shield_max:
            left, whole = left + units[..., UNIT.shield], whole + units[..., UNIT.shield_max]
        points = self._points.take(units[..., UNIT.unit_type].astype(int), mode="clip")
        wounds = (whole - left) / whole.clip(min=1) * (units[..., UNIT.alliance] == ENEMY)
        # In single precision the sum would depend on the padding, which a resumed run lacks.
        return (points * wounds).sum(1, np.float64).astype(np.float32)
