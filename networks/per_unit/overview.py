"""Describes SMAC's state for the critic: a row for each unit. M is states, U units."""

import math

import numpy as np

from sc2a2c.networks.per_unit.jit import kernel
from sc2a2c.networks.per_unit.layout import ALLY, ENEMY, Layout, column_at, damage_rate

IS_ALLY, IS_ENEMY, _X, _Y = range(4)
OVERVIEW_SIZE = 14
_FAR = 1.0  # the map's width


@kernel
def describe_states(layout: Layout, states: np.ndarray, out: np.ndarray) -> None:
    """Fills `out[M, U, OVERVIEW_SIZE]`, which starts as zeros. The dead keep theirs."""
    for game in range(len(states)):
        state, rows, at = states[game], out[game], 0
        for index, row in enumerate(rows):
            side = ALLY if index < layout.allies else ENEMY
            place_at = at + 1 + (side == ALLY)
            type_at = place_at + 2 + layout.shields[side]
            if state[at] > 0:
                its = layout.types[side, column_at(layout, state, type_at)]
                shield = state[place_at + 2] if layout.shields[side] else 0.0
                health = state[at] * its.life + shield * its.shield
                row[side], row[_X], row[_Y] = 1, state[place_at], state[place_at + 1]
                row[4], row[5], row[6] = state[at], shield, health / 100
                row[7], row[8] = damage_rate(its, its) / 10, its.weapon_range / 5
                row[9], row[10] = its.heals - its.is_pickup, its.splash / 2
                row[11], row[12] = state[at + 1] * (side == ALLY), _FAR
            at = type_at + layout.type_bits
        for ally in rows[: layout.allies]:
            for enemy in rows[layout.allies :]:
                if ally[IS_ALLY] and enemy[IS_ENEMY]:
                    squared = (ally[_X] - enemy[_X]) ** 2 + (ally[_Y] - enemy[_Y]) ** 2
                    ally[12], enemy[12] = min(ally[12], squared), min(enemy[12], squared)
        for row in rows:  # from the nearest foe
            row[12] = 4 * math.sqrt(row[12])
            row[13] = (row[IS_ALLY] + row[IS_ENEMY]) / (1 + 4 * row[12])
