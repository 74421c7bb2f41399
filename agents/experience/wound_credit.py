"""Pays a kill's points bit by bit, as the enemy loses its life. B is environments.

Where only kills score and the agent is too weak for one, it would otherwise learn just to run away.
Credit is taken back when an enemy heals or outlives the episode, so an episode pays its score.
"""

from collections.abc import Mapping

import numpy as np

from sc2a2c.envs.interface import Action, Observation, Step, VecEnv
from sc2a2c.envs.spec import ENEMY, UNIT
from sc2a2c.envs.team import TeamSpec
from sc2a2c.envs.wrapper import Wrapper


class WoundCreditEnv(Wrapper):
    """It needs a unit list, or SMAC's state. It changes rewards, and never scores."""

    def __init__(self, env: VecEnv, kill_points: Mapping[int, float], sees_clock: bool) -> None:
        """`kill_points` are by type id. Without `sees_clock`, returns go on past the time limit,
        and so does the credit.
        """
        super().__init__(env)
        self._sees_clock = sees_clock
        self._credit = np.zeros(env.count, np.float32)
        self._points = np.zeros(max(kill_points) + 2, np.float32)  # the last for any other type
        self._points[list(kill_points)] = list(kill_points.values())

    def step(self, action: Action[np.ndarray]) -> Step:
        step, before = self._env.step(action), self._credit
        after = self._credit = self._credit_in(step.observation)
        if step.done.any():
            after = np.where(step.scored, 0, np.where(step.broken, before, after))
            if not self._sees_clock:
                after = np.where(step.truncated, self._credit_in(step.final_observation), after)
        return step._replace(reward=step.reward + after - before)

    def _begin_at(self, observation: Observation[np.ndarray]) -> None:
        self._credit = self._credit_in(observation)

    def _credit_in(self, observation: Observation[np.ndarray]) -> np.ndarray:
        """`[B]`: each listed enemy's points, times its lost share of life and shield."""
        team = self.spec.team
        types, wounds = (
            _in_the_state(observation.state, team) if team else _in_the_list(observation)
        )
        # In single precision the sum would depend on the padding, which a resumed run lacks.
        return (self._points.take(types, mode="clip") * wounds).sum(1, float).astype(np.float32)


def _in_the_list(observation: Observation[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's type id, and its wounds if it is an enemy. Both `[B, N]`."""
    units = observation.units[:, : observation.unit_count.max()]
    left, whole = units[..., UNIT.health], units[..., UNIT.health_max]
    if units.shape[2] > UNIT.shield_max:
        left, whole = left + units[..., UNIT.shield], whole + units[..., UNIT.shield_max]
    wounds = (whole - left) / whole.clip(min=1) * (units[..., UNIT.alliance] == ENEMY)
    return units[..., UNIT.unit_type].astype(int), wounds


def _in_the_state(state: np.ndarray, team: TeamSpec) -> tuple[np.ndarray, np.ndarray]:
    """Likewise by units, where a row has shares of its type's life and shield."""
    enemies = team.split_state(state)[1]
    kinds = np.array([(kind.type_id, kind.life, kind.shield) for kind in team.enemies.types])
    types, life, shield = np.moveaxis(kinds[team.type_columns(enemies)], -1, 0)
    left = enemies[..., 0] * life + (enemies[..., 3] * shield if team.enemies.has_shields else 0)
    return types.astype(int), (1 - left / (life + shield).clip(min=1)) * (left > 0)
