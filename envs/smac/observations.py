"""SMAC's default observation, state and available actions, number for number."""

from typing import NamedTuple

import numpy as np

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.state import Unit, World
from sc2a2c.envs.sim.units import kinds
from sc2a2c.envs.sim.units.kinds import KIND_COUNT, KINDS
from sc2a2c.envs.smac.actions import apart, heals, write_available
from sc2a2c.envs.smac.jit import kernel
from sc2a2c.envs.smac.teams import DIRECTIONS, FIRST_MOVE, FIRST_TARGET, Team, Teams

_SIGHT = 9.0
_LONGEST_COOLDOWNS = {
    kinds.MARAUDER: 25, kinds.STALKER: 35, kinds.ZEALOT: 22, kinds.COLOSSUS: 24,
    kinds.HYDRALISK: 10, kinds.ZERGLING: 11, kinds.BANELING: 1,
}  # fmt: skip
COOLDOWN_SCALES = np.array([_LONGEST_COOLDOWNS.get(kind, 15) for kind in range(KIND_COUNT)])


class Seen(NamedTuple):
    observations: np.ndarray  # [B, A, observation size]
    state: np.ndarray  # [B, state size]
    available: np.ndarray  # [B, A, actions]


@kernel
def observe(worlds: list[World], teams: Teams, last_actions: np.ndarray, out: Seen) -> None:
    """`last_actions[B, A]` is negative before the first."""
    for game in range(len(worlds)):
        world = worlds[game]
        for agent, slot in enumerate(teams.allies.slots[game]):
            unit, available = world.units[slot], out.available[game, agent]
            write_available(world, unit, teams, game, available)
            _write_observation(world, unit, teams, game, available, out.observations[game, agent])
        at = _write_state(world, teams, game, out.state[game])
        for agent, action in enumerate(last_actions[game]):
            if action >= 0:
                out.state[game, at + agent * out.available.shape[2] + action] = 1


@rule
def _write_observation(
    world: World, unit: Unit, teams: Teams, game: int, available: np.ndarray, out: np.ndarray
) -> None:
    out.fill(0)
    if not unit.alive:
        return
    at = len(DIRECTIONS)
    for index in range(at):
        out[index] = available[FIRST_MOVE + index]
    for index, slot in enumerate(teams.enemies.slots[game]):
        flag = available[FIRST_TARGET + index]
        at = _write_other(unit, world.units[slot], flag, teams.enemies, out, at)
    for slot in teams.allies.slots[game]:
        if slot != unit.slot:
            at = _write_other(unit, world.units[slot], True, teams.allies, out, at)
    out[at] = unit.health / unit.max_health
    _write_shield_and_type(unit, teams.allies, out, at + 1)


@rule
def _write_other(unit: Unit, other: Unit, flag: bool, team: Team, out: np.ndarray, at: int) -> int:
    distance = apart(unit, other)
    if other.alive and distance < _SIGHT:
        out[at], out[at + 1] = flag, distance / _SIGHT
        out[at + 2], out[at + 3] = (other.x - unit.x) / _SIGHT, (other.y - unit.y) / _SIGHT
        out[at + 4] = other.health / other.max_health
        _write_shield_and_type(other, team, out, at + 5)
    return at + 5 + team.shield_bits + team.type_bits


@rule
def _write_state(world: World, teams: Teams, game: int, out: np.ndarray) -> int:
    """Returns where the last actions go."""
    out.fill(0)
    at = 0
    for slot in teams.allies.slots[game]:
        unit = world.units[slot]
        if unit.alive and heals(unit):
            out[at + 1] = unit.energy / KINDS[unit.kind].max_energy
        elif unit.alive:
            out[at + 1] = max(0.0, unit.cooldown) / COOLDOWN_SCALES[unit.kind]
        at = _write_unit(world, unit, teams.allies, out, at, at + 2)
    for slot in teams.enemies.slots[game]:
        at = _write_unit(world, world.units[slot], teams.enemies, out, at, at + 1)
    return at


@rule
def _write_unit(
    world: World, unit: Unit, team: Team, out: np.ndarray, life_at: int, at: int
) -> int:
    if unit.alive:
        area, middle = world.playable, world.map_size / 2
        out[life_at] = unit.health / unit.max_health
        out[at] = (unit.x - middle) / (area.right - area.left)
        out[at + 1] = (unit.y - middle) / (area.top - area.bottom)
        _write_shield_and_type(unit, team, out, at + 2)
    return at + 2 + team.shield_bits + team.type_bits


@rule
def _write_shield_and_type(unit: Unit, team: Team, out: np.ndarray, at: int) -> None:
    if unit.shield > 0:
        out[at] = unit.shield / KINDS[unit.kind].shield
    if team.type_bits > 0:
        out[at + team.shield_bits + team.type_columns[unit.kind]] = 1
