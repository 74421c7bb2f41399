"""A `TeamSpec` as records for compiled code, which read units back out of SMAC's arrays."""

from typing import Any, NamedTuple

import numpy as np

from sc2a2c.envs.jit import rule
from sc2a2c.envs.team import DIRECTIONS, TeamSpec, UnitType

ALLY, ENEMY = range(2)
_GAME_SECOND = 16  # loops


class Layout(NamedTuple):
    allies: int
    enemies: int
    shields: tuple[int, int]  # columns, by side
    row_sizes: tuple[int, int]
    allies_at: int  # in an observation
    own_at: int
    type_bits: int
    has_position: bool
    first_ability: int
    step_seconds: float
    types: Any  # [side, one-hot column] `UnitType`


def layout_of(team: TeamSpec, step_loops: int) -> Layout:
    fields = [
        (name, "f4" if kind is float else "i4") for name, kind in UnitType.__annotations__.items()
    ]
    types = np.zeros((2, max(1, team.type_bits)), fields)
    for row, side in zip(types, (team.allies, team.enemies), strict=True):
        row[: len(side.types)] = list(map(tuple, side.types))
    ally_row, enemy_row = team.row_size(team.allies), team.row_size(team.enemies)
    allies_at = len(DIRECTIONS) + team.enemies.size * enemy_row
    return Layout(
        allies=team.allies.size,
        enemies=team.enemies.size,
        shields=(int(team.allies.has_shields), int(team.enemies.has_shields)),
        row_sizes=(ally_row, enemy_row),
        allies_at=allies_at,
        own_at=allies_at + (team.allies.size - 1) * ally_row,
        type_bits=team.type_bits,
        has_position=team.has_position,
        first_ability=team.first_ability,
        step_seconds=step_loops / _GAME_SECOND,
        types=types,
    )


@rule
def column_at(layout: Layout, numbers: np.ndarray, at: int) -> int:
    """Of the one-hot that starts there."""
    column = 0
    for bit in range(layout.type_bits):
        column += bit * (numbers[at + bit] > 0)
    return column


@rule
def damage_to(attacker: UnitType, victim: UnitType) -> float:
    """Of one attack."""
    if attacker.damage == 0:
        return 0.0
    bonus = attacker.bonus * (attacker.bonus_against & victim.attributes != 0)
    return attacker.hits * max(attacker.damage + bonus - victim.armour, 0.5)


@rule
def damage_rate(attacker: UnitType, victim: UnitType) -> float:
    return damage_to(attacker, victim) / max(attacker.period, 0.1)


@rule
def clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
