"""What each living unit makes of its own observation and its own past. N is living units."""

import math
from typing import Any, NamedTuple

import numpy as np

from sc2a2c.envs.jit import rule
from sc2a2c.envs.team import DIRECTIONS, FIRST_MOVE, FIRST_TARGET, STOP, UnitType
from sc2a2c.networks.per_unit.jit import kernel
from sc2a2c.networks.per_unit.layout import ALLY, ENEMY, Layout, clip, column_at, damage_rate
from sc2a2c.networks.per_unit.neighbours import health_at, list_neighbours, write_rows

OWN_SIZE, BEARINGS = 32, 3
# What a unit remembers, beside its last observation. Places are from where it started.
MEMORY_SIZE = 8
_STEPS, _X, _Y, _ENEMY_X, _ENEMY_Y, _COOLDOWN, _SINCE_ATTACK, _HAD_TARGET_IN_RANGE = range(
    MEMORY_SIZE
)
_SMACV2_WIDTH = 32


class Actors(NamedTuple):
    """K is the rows: some for the nearest enemies, and the rest for the nearest allies."""

    numbers: np.ndarray  # [N]: which of its team each is
    own: np.ndarray  # [N, OWN_SIZE]
    bearings: np.ndarray  # [N, 2, BEARINGS]: its last move, its way home, and the last enemy seen
    rows: np.ndarray  # [N, K, ROW_SIZE], all 0 where nobody is
    actions: np.ndarray  # [N, K]: that which targets a row's unit; `NO_OP` if none is available


class Past(NamedTuple):
    """Each `[B, A, ...]`."""

    observations: np.ndarray
    actions: np.ndarray
    memory: np.ndarray


@kernel
def describe_actors(
    layout: Layout,
    observations: np.ndarray,
    available: np.ndarray,
    past: Past,
    enemy_rows: int,
    scratch: Any,
    out: Actors,
) -> None:
    """Fills `out`, which starts as zeros, and updates the memory. `scratch` is `[2, units]`."""
    actor = 0
    for game in range(len(observations)):
        for agent in range(layout.allies):
            if not available[game, agent, STOP]:
                continue
            seen, before = observations[game, agent], past.observations[game, agent]
            memory, last = past.memory[game, agent], past.actions[game, agent]
            if last < 0:  # a newcomer may have the row of one who has died
                memory.fill(0)
            last = STOP if last >= layout.first_ability else last
            own = layout.types[ALLY, column_at(layout, seen, len(seen) - layout.type_bits)]
            offered = available[game, agent]
            allies = scratch[
                ALLY, : list_neighbours(layout, ALLY, agent, own, seen, offered, scratch[ALLY])
            ]
            enemies = scratch[
                ENEMY, : list_neighbours(layout, ENEMY, agent, own, seen, offered, scratch[ENEMY])
            ]
            _remember(layout, own, seen, last, enemies, memory)

            rows, actions, wait = out.rows[actor], out.actions[actor], min(memory[_COOLDOWN], 1.0)
            for side, listed, opposed, part in (
                (ENEMY, enemies, allies, slice(0, enemy_rows)),
                (ALLY, allies, enemies, slice(enemy_rows, len(rows))),
            ):
                write_rows(
                    layout,
                    side,
                    own,
                    listed,
                    opposed,
                    seen,
                    before,
                    last,
                    wait,
                    rows[part],
                    actions[part],
                )
            out.numbers[actor] = agent
            _write_own(layout, agent, own, seen, before, last, memory, out.own[actor])
            _write_odds(layout, own, allies, enemies, out.own[actor, -6:])
            _write_bearings(last, memory, len(enemies) == 0, out.bearings[actor])
            actor += 1


@rule
def _remember(
    layout: Layout, own: UnitType, seen: np.ndarray, last: int, enemies: Any, memory: np.ndarray
) -> None:
    """SMAC shows a unit neither its place nor its cooldown, so it reckons them from its actions."""
    seconds = layout.step_seconds
    memory[_STEPS] += 1
    if layout.has_position:
        at = layout.own_at + 1 + layout.shields[ALLY]
        memory[_X], memory[_Y] = (
            (seen[at] - 0.5) * _SMACV2_WIDTH,
            (seen[at + 1] - 0.5) * _SMACV2_WIDTH,
        )
    elif FIRST_MOVE <= last < FIRST_TARGET:
        dx, dy = DIRECTIONS[last - FIRST_MOVE]
        memory[_X] += dx * own.speed * seconds
        memory[_Y] += dy * own.speed * seconds
    memory[_SINCE_ATTACK] = 0 if last >= FIRST_TARGET else memory[_SINCE_ATTACK] + seconds
    if last >= FIRST_TARGET and memory[_HAD_TARGET_IN_RANGE] and memory[_COOLDOWN] < seconds:
        memory[_COOLDOWN] += own.period
    memory[_COOLDOWN] = max(memory[_COOLDOWN] - seconds, 0.0)
    memory[_HAD_TARGET_IN_RANGE] = False
    if len(enemies) > 0:
        nearest = enemies[0]
        memory[_ENEMY_X], memory[_ENEMY_Y] = memory[_X] + nearest.x, memory[_Y] + nearest.y
        reach = own.weapon_range + own.radius + layout.types[ENEMY, nearest.column].radius
        memory[_HAD_TARGET_IN_RANGE] = nearest.distance < reach + own.speed * seconds / 2


@rule
def _write_own(
    layout: Layout,
    agent: int,
    own: UnitType,
    seen: np.ndarray,
    before: np.ndarray,
    last: int,
    memory: np.ndarray,
    out: np.ndarray,
) -> None:
    at = layout.own_at
    health = health_at(layout, ALLY, own, seen, at)
    for direction in range(len(DIRECTIONS)):
        out[direction] = 1 - seen[direction]
    if last > 0:
        out[3 + min(last, FIRST_TARGET)] = 1
        out[10] = clip((health_at(layout, ALLY, own, before, at) - health) / 15, 2)
    out[11], out[12] = 2 * seen[at] - 1, seen[at + 1] if layout.shields[ALLY] else 0.0
    out[13], out[14] = math.sqrt(health) / 5 - 1.5, own.weapon_range / 3 - 1
    out[15], out[16], out[17] = own.speed - 2.5, own.heals, own.splash / 2
    out[18], out[19] = own.period - 1, 2 * agent / layout.allies - 1
    out[20], out[21] = min(memory[_COOLDOWN], 2.0), min(memory[_SINCE_ATTACK], 2.0) - 1
    out[22], out[23] = memory[_X] / 8, memory[_Y] / 8
    out[24] = math.sqrt(memory[_X] ** 2 + memory[_Y] ** 2) / 8
    out[25] = math.sqrt(memory[_STEPS] * layout.step_seconds) / 3 - 1


@rule
def _write_odds(layout: Layout, own: UnitType, allies: Any, enemies: Any, out: np.ndarray) -> None:
    """Of everyone in sight, whether they have a row or not."""
    ours = theirs = danger = targets = 0.0
    for ally in allies:
        ours += ally.health
        targets += ally.action > 0
    for enemy in enemies:
        its = layout.types[ENEMY, enemy.column]
        theirs += enemy.health
        targets += enemy.action > 0
        if enemy.distance < its.weapon_range + its.radius + own.radius + 0.5:
            danger += damage_rate(its, own)
    out[0], out[1] = math.sqrt(len(allies)) / 2, math.sqrt(len(enemies)) / 2
    out[2], out[3] = math.sqrt(ours) / 20, math.sqrt(theirs) / 20
    out[4], out[5] = math.sqrt(danger) / 4, targets > 0


@rule
def _write_bearings(last: int, memory: np.ndarray, is_searching: bool, out: np.ndarray) -> None:
    if FIRST_MOVE <= last < FIRST_TARGET:
        out[0, 0], out[1, 0] = DIRECTIONS[last - FIRST_MOVE]
    out[0, 1], out[1, 1] = -memory[_X] / 8, -memory[_Y] / 8
    if is_searching and (memory[_ENEMY_X] != 0 or memory[_ENEMY_Y] != 0):
        out[0, 2] = clip(memory[_ENEMY_X] - memory[_X], 4) / 4
        out[1, 2] = clip(memory[_ENEMY_Y] - memory[_Y], 4) / 4
