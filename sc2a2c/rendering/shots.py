"""The game reports no shots, so they are inferred from wounds and from own units' cooldowns."""

import numpy as np

from sc2a2c.envs.sc2.frames import IDENTITY
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.spec import ENEMY, OWN, UNIT

_LONGEST_SHOT = 7.0  # between the bodies
_UNARMED = [int(kind.type_id) for kind in KINDS if not kind.damage]


def infer_shots(now: np.ndarray, then: np.ndarray, step_loops: int) -> list[tuple[int, int]]:
    """Who fires at whom, by identity, between two frames' lists of units."""
    own, enemy = now[:, UNIT.alliance] == OWN, now[:, UNIT.alliance] == ENEMY
    if not enemy.any():
        return []
    later = {row[IDENTITY]: row for row in then}
    hurt, own_shooters = np.ones(len(now), np.bool_), np.zeros(len(now), np.bool_)
    for index, row in enumerate(now):
        if (after := later.get(row[IDENTITY])) is not None:
            hurt[index] = any(after[life] < row[life] for life in (UNIT.health, UNIT.shield))
            own_shooters[index] = after[UNIT.cooldown] > max(0, row[UNIT.cooldown] - step_loops) + 1
    armed = ~np.isin(now[:, UNIT.unit_type], _UNARMED)
    ours = _nearest(now[own_shooters & armed], now[hurt & enemy])
    return ours + [pair[::-1] for pair in _nearest(now[hurt & own], now[enemy & armed])]


def _nearest(units: np.ndarray, others: np.ndarray) -> list[tuple[int, int]]:
    pairs = []
    for unit in units if len(others) else ():
        gaps = np.hypot(*(others - unit)[:, [UNIT.x, UNIT.y]].T) - others[:, UNIT.radius]
        if gaps.min() - unit[UNIT.radius] <= _LONGEST_SHOT:
            pairs.append((int(unit[IDENTITY]), int(others[gaps.argmin(), IDENTITY])))
    return pairs
