"""SMAC's actions: stop, a step in one of four directions, and a target to attack or heal."""

import numpy as np

from sc2a2c.envs.sim.interface import cards
from sc2a2c.envs.sim.interface.commands import command_unit
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import FAR, length
from sc2a2c.envs.sim.state import NOBODY, WALL, Unit, World
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.smac.jit import kernel
from sc2a2c.envs.smac.teams import DIRECTIONS, FIRST_MOVE, FIRST_TARGET, NO_OP, STOP, Team, Teams

MOVE_LENGTH = 2.0
_SHOOTING_RANGE = 6.0  # between centres, whatever the weapon


@rule
def heals(unit: Unit) -> bool:
    return KINDS[unit.kind].heal_rate > 0


@rule
def apart(unit: Unit, other: Unit) -> float:
    """In double precision, so that near ties fall as they do in SMAC."""
    return length(np.float64(other.x) - unit.x, np.float64(other.y) - unit.y)


@rule
def _targets_of(unit: Unit, teams: Teams) -> Team:
    return teams.allies if heals(unit) else teams.enemies


@rule
def write_available(world: World, unit: Unit, teams: Teams, game: int, out: np.ndarray) -> None:
    """Fills `out[actions]`."""
    out.fill(False)
    out[STOP if unit.alive else NO_OP] = True
    if not unit.alive:
        return
    for index, (dx, dy) in enumerate(DIRECTIONS):
        x, y = unit.x + dx * MOVE_LENGTH / 2, unit.y + dy * MOVE_LENGTH / 2
        out[FIRST_MOVE + index] = world.regions[int(y), int(x)] != WALL
    for index, slot in enumerate(_targets_of(unit, teams).slots[game]):
        other = world.units[slot]
        if other.alive and not (heals(unit) and heals(other)):
            out[FIRST_TARGET + index] = apart(unit, other) <= _SHOOTING_RANGE


@kernel
def act(worlds: list[World], teams: Teams, actions: np.ndarray) -> None:
    """Carries out `actions[B, A]`."""
    for game in range(len(worlds)):
        world = worlds[game]
        for agent, slot in enumerate(teams.allies.slots[game]):
            unit, action = world.units[slot], actions[game, agent]
            if action >= FIRST_TARGET:
                target = world.units[_targets_of(unit, teams).slots[game][action - FIRST_TARGET]]
                command = cards.HEAL if heals(unit) else cards.ATTACK
                command_unit(world, unit, command, target.slot, target.x, target.y, False)
            elif action >= FIRST_MOVE:
                dx, dy = DIRECTIONS[action - FIRST_MOVE]
                x, y = unit.x + dx * MOVE_LENGTH, unit.y + dy * MOVE_LENGTH
                command_unit(world, unit, cards.MOVE, NOBODY, x, y, False)
            elif action == STOP:
                command_unit(world, unit, cards.STOP, NOBODY, unit.x, unit.y, False)


@kernel
def choose_as_heuristic(worlds: list[World], teams: Teams, actions: np.ndarray) -> None:
    """Replaces the last `actions[B, A]` by those of SMAC's `heuristic_ai`.

    A unit takes the nearest target at any distance, and keeps it until it is dead, or healed.
    """
    for game in range(len(worlds)):
        world = worlds[game]
        for agent, slot in enumerate(teams.allies.slots[game]):
            unit, last = world.units[slot], actions[game, agent] - FIRST_TARGET
            targets, nearest = _targets_of(unit, teams).slots[game], FAR
            if unit.alive and last >= 0 and _is_wanted(unit, world.units[targets[last]]):
                continue
            actions[game, agent] = NO_OP
            for index in range(len(targets) if unit.alive else 0):
                other = world.units[targets[index]]
                distance = apart(unit, other)
                if distance < nearest and _is_wanted(unit, other):
                    actions[game, agent], nearest = FIRST_TARGET + index, distance


@rule
def _is_wanted(unit: Unit, other: Unit) -> bool:
    if heals(unit):
        return other.alive and not heals(other) and other.health < other.max_health
    return other.alive  # SMAC means marauders to skip a medivac, but tests for the wrong type id
