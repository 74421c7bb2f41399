"""The script for units that act by themselves. B is environments, A allies, U all units."""

import numpy as np

from sc2a2c.envs.interface import Action, Observation
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.envs.team import DIRECTIONS, FIRST_MOVE, FIRST_TARGET, STOP


class NearestFirst:
    """Each unit takes the nearest target that it may, or else steps toward the nearest one.

    A healer's are its hurt allies. Like SMAC's heuristic, it reads the whole state.
    """

    def __init__(self, spec: EnvSpec) -> None:
        assert spec.team
        self._team = spec.team

    def act(self, observation: Observation[np.ndarray], starts: np.ndarray) -> Action[np.ndarray]:
        team, available = self._team, observation.available
        count, size = len(starts), team.allies.size
        allies, enemies = team.split_state(observation.state)
        heals = np.take(
            [unit_type.heals for unit_type in team.allies.types], team.type_columns(allies)
        )

        life, places = allies[..., 0], allies[..., 2:4]
        is_hurt = (life > 0) & (life < 1) & ~heals
        to_heal = _choose(places, places, is_hurt, available)
        to_attack = _choose(places, enemies[..., 1:3], enemies[..., 0] > 0, available)
        return Action(np.where(heals, to_heal, to_attack), np.zeros((count, size, 0), np.int64))


def _choose(
    places: np.ndarray, targets: np.ndarray, is_wanted: np.ndarray, available: np.ndarray
) -> np.ndarray:
    """`places[B, A, 2]`, `targets[B, n, 2]` and `is_wanted[B, n]` -> actions `[B, A]`."""
    offsets = targets[:, None] - places[:, :, None]
    distances = np.where(is_wanted[:, None], np.linalg.norm(offsets, axis=-1), np.inf)
    nearest = distances.argmin(-1, keepdims=True)
    gains = np.take_along_axis(offsets, nearest[..., None], 2)[:, :, 0] @ np.transpose(DIRECTIONS)
    move = FIRST_MOVE + np.where(available[..., FIRST_MOVE:FIRST_TARGET], gains, -np.inf).argmax(-1)
    # The nearest is the first to come within reach.
    target = (FIRST_TARGET + nearest).clip(max=available.shape[-1] - 1)
    chosen = np.where(np.take_along_axis(available, target, -1)[..., 0], target[..., 0], move)
    return np.where(is_wanted.any(-1, keepdims=True), chosen, STOP)
