"""The game reports no shots or blinks, so they are inferred from wounds, cooldowns and places."""

import math

import numpy as np

from sc2a2c.envs.sc2.frames import CARGO, IDENTITY
from sc2a2c.envs.sim.units.kinds import KINDS, STALKER
from sc2a2c.envs.spec import ENEMY, OWN, UNIT

_LONGEST_SHOT, _LONGEST_BLINK = 7.0, 8.0  # the first is between the bodies
_ARTILLERY = {int(kind.type_id): kind.weapon_range + 1 for kind in KINDS if kind.least_range}
_UNARMED = [int(kind.type_id) for kind in KINDS if not (kind.damage or kind.cargo_room)]
Point = tuple[float, float]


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
    own_shooters |= now[:, CARGO] > 0
    armed = ~np.isin(now[:, UNIT.unit_type], _UNARMED)
    ours = _nearest(now[own_shooters & armed], now[hurt & enemy])
    return ours + [pair[::-1] for pair in _nearest(now[hurt & own], now[enemy & armed])]


def _nearest(units: np.ndarray, others: np.ndarray) -> list[tuple[int, int]]:
    pairs = []
    for unit in units if len(others) else ():
        gaps = np.hypot(*(others - unit)[:, [UNIT.x, UNIT.y]].T) - others[:, UNIT.radius]
        other = others[gaps.argmin()]
        longest = max(
            _ARTILLERY.get(int(one[UNIT.unit_type]), _LONGEST_SHOT) for one in (unit, other)
        )
        if gaps.min() - unit[UNIT.radius] <= longest:
            pairs.append((int(unit[IDENTITY]), int(other[IDENTITY])))
    return pairs


def infer_blinks(now: np.ndarray, then: np.ndarray, stride: float) -> list[tuple[Point, Point]]:
    """From where to where stalkers have gone further than they could walk."""
    later = {row[IDENTITY]: (row[UNIT.x], row[UNIT.y]) for row in then.tolist()}
    stalkers = now[now[:, UNIT.unit_type] == KINDS[STALKER].type_id].tolist()
    ways = [((s[UNIT.x], s[UNIT.y]), later[s[IDENTITY]]) for s in stalkers if s[IDENTITY] in later]
    return [way for way in ways if stride < math.dist(*way) < _LONGEST_BLINK + stride]
