"""Describes the units that one unit sees, from its observation and the one before."""

import math
from typing import Any

import numpy as np

from sc2a2c.envs.jit import rule
from sc2a2c.envs.team import (
    DIRECTIONS,
    DISTANCE,
    FIRST_TARGET,
    LIFE,
    NO_OP,
    OFFSET_X,
    OFFSET_Y,
    ROW_START,
    UnitType,
)
from sc2a2c.networks.per_unit.layout import (
    ALLY,
    ENEMY,
    Layout,
    clip,
    column_at,
    damage_rate,
    damage_to,
)

NEIGHBOUR = np.dtype(
    [(name, "i4") for name in ("at", "number", "action", "column")]
    + [(name, "f4") for name in ("x", "y", "distance", "health", "rank")]
)
# A row's first features, which the network also reads by themselves.
IS_ENEMY, IS_ALLY, TOWARD_X, TOWARD_Y = range(4)
ROW_SIZE = 28
_CROWD = 2.0  # about the reach of splash


@rule
def list_neighbours(
    layout: Layout,
    side: int,
    agent: int,
    own: UnitType,
    seen: np.ndarray,
    available: np.ndarray,
    out: Any,
) -> int:
    """Fills `out` with that side's units in sight, the nearest first, and returns how many.

    For a healer, the allies whom it can help most come first.
    """
    count, size = 0, layout.row_sizes[side]
    first = layout.allies_at if side == ALLY else len(DIRECTIONS)
    are_targets = (side == ALLY) == bool(own.heals)
    for index in range(layout.allies - 1 if side == ALLY else layout.enemies):
        at = first + index * size
        if seen[at + LIFE] == 0:
            continue
        number = index + (side == ALLY and index >= agent)
        can_target = are_targets and available[FIRST_TARGET + number]
        distance = seen[at + DISTANCE] * own.sight
        rank = distance - 100 * (1 - seen[at + LIFE]) * (can_target and side == ALLY)
        place = count
        while place > 0 and out[place - 1].rank > rank:
            out[place] = out[place - 1]
            place -= 1
        entry, count = out[place], count + 1
        entry.at, entry.number, entry.distance, entry.rank = at, number, distance, rank
        entry.action = FIRST_TARGET + number if can_target else NO_OP
        entry.x, entry.y = seen[at + OFFSET_X] * own.sight, seen[at + OFFSET_Y] * own.sight
        entry.column = column_at(layout, seen, at + ROW_START + layout.shields[side])
        entry.health = health_at(layout, side, layout.types[side, entry.column], seen, at + LIFE)
    return count


@rule
def health_at(layout: Layout, side: int, its: UnitType, numbers: np.ndarray, at: int) -> float:
    """Life and shield together, in points."""
    return numbers[at] * its.life + (numbers[at + 1] * its.shield if layout.shields[side] else 0.0)


@rule
def write_rows(
    layout: Layout,
    side: int,
    own: UnitType,
    listed: Any,
    opposed: Any,
    seen: np.ndarray,
    before: np.ndarray,
    last_action: int,
    cooldown: float,
    rows: np.ndarray,
    actions: np.ndarray,
) -> None:
    """`rows[K, ROW_SIZE]` and `actions[K]` of the first K `listed`, whose foes are `opposed`."""
    least = math.inf
    for entry in listed:
        least = min(least, entry.health if entry.action else math.inf)
    for index in range(min(len(listed), len(rows))):
        entry, row = listed[index], rows[index]
        its, at, distance = layout.types[side, entry.column], entry.at, entry.distance
        gap, was_seen = distance - own.radius - its.radius, before[at + LIFE] > 0
        actions[index] = entry.action
        row[IS_ENEMY], row[IS_ALLY] = side == ENEMY, side == ALLY
        row[TOWARD_X], row[TOWARD_Y] = entry.x / max(distance, 0.1), entry.y / max(distance, 0.1)
        row[4], row[5] = distance / 4 - 1, 1 / (1 + max(gap, 0.0))
        row[6], row[7] = clip(gap - own.weapon_range, 2) / 2, clip(gap - its.weapon_range, 2) / 2
        row[8], row[9] = 2 * seen[at + LIFE] - 1, math.sqrt(entry.health) / 5 - 1.5
        if was_seen:
            row[10] = clip((health_at(layout, side, its, before, at + LIFE) - entry.health) / 15, 2)
            row[11] = clip(before[at + DISTANCE] * own.sight - distance, 2)
        row[12], row[13] = entry.action > 0, entry.action > 0 and entry.health == least
        row[14] = entry.action > 0 and entry.action == last_action
        row[15], row[16] = index == 0, 2 * entry.number / (layout.allies, layout.enemies)[side] - 1
        row[17] = min(damage_to(own, its) / entry.health, 1.0) * 2
        row[18], row[19] = damage_rate(own, its) / 10, damage_rate(its, own) / 10
        row[20], row[21] = its.weapon_range / 3 - 1, its.speed - own.speed
        row[22], row[23] = its.heals - its.is_pickup, its.splash / 2
        _write_company(layout, side, entry, listed, opposed, row[24:27])
        row[27] = cooldown


@rule
def _write_company(
    layout: Layout, side: int, entry: Any, listed: Any, opposed: Any, out: np.ndarray
) -> None:
    """How crowded it stands, how many foes have it in range, and how near the nearest is."""
    its = layout.types[side, entry.column]
    crowd, attackers, nearest = -1, 0, np.float32(100.0)
    for other in listed:
        crowd += (other.x - entry.x) ** 2 + (other.y - entry.y) ** 2 < _CROWD**2
    for other in opposed:
        foe = layout.types[1 - side, other.column]
        squared = (other.x - entry.x) ** 2 + (other.y - entry.y) ** 2
        attackers += squared < (foe.weapon_range + foe.radius + its.radius + 0.5) ** 2
        nearest = min(nearest, squared)
    out[0], out[1] = math.sqrt(crowd) / 2, math.sqrt(attackers) / 2
    # An enemy is likely to attack this unit if no ally is nearer to it.
    out[2] = clip(math.sqrt(nearest) - (entry.distance if side == ENEMY else 4.0), 2) / 2
