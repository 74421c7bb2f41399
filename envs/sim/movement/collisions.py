"""Keeps units out of one another and out of buildings."""

import math

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import (
    distance_to,
    distance_to_edge,
    into_playable,
    nearest_face,
)
from sc2a2c.envs.sim.rng import uniform
from sc2a2c.envs.sim.state import NOBODY, Unit, World
from sc2a2c.envs.sim.units.kinds import KINDS

_TOLERANCE = 0.01
_MOST_RINGS = 40


@rule
def resolve_collisions(world: World) -> None:
    for index in range(world.mobile_units.count):
        unit = world.units[world.mobile_units.slots[index]]
        unit.displaced, unit.jostled = unit.jostled, False
        if unit.displaced and not unit.ghost:
            _push_neighbours(world, unit)
    # Buildings have the last word, so that no push leaves a unit inside one.
    for index in range(world.mobile_units.count if world.structures.count > 0 else 0):
        unit = world.units[world.mobile_units.slots[index]]
        if unit.displaced or unit.jostled:
            _leave_footprints(world, unit)


@rule
def _push_neighbours(world: World, unit: Unit) -> None:
    radius = KINDS[unit.kind].radius
    for index in range(world.mobile_units.count):
        other = world.units[world.mobile_units.slots[index]]
        touching = radius + KINDS[other.kind].radius
        dx, dy = other.x - unit.x, other.y - unit.y
        overlaps = dx * dx + dy * dy < (touching - _TOLERANCE) ** 2
        if overlaps and other.slot != unit.slot and not other.ghost:
            _push_apart(world, unit, other, touching)


@rule
def _push_apart(world: World, unit: Unit, other: Unit, touching: float) -> None:
    distance = distance_to(unit, other.x, other.y)
    if distance > _TOLERANCE:
        dx, dy = (other.x - unit.x) / distance, (other.y - unit.y) / distance
    else:
        angle = uniform(world, 0.0, 2 * math.pi)
        dx, dy = math.cos(angle), math.sin(angle)
    push = (touching - distance) * world.guesses[guess.PUSH_RATE]
    theirs = push * _share_yielded(world, unit, other)
    mine = push - theirs
    other.x, other.y = into_playable(world, other.x + dx * theirs, other.y + dy * theirs, 0.0)
    unit.x, unit.y = into_playable(world, unit.x - dx * mine, unit.y - dy * mine, 0.0)
    unit.jostled = other.jostled = True


@rule
def _share_yielded(world: World, unit: Unit, other: Unit) -> float:
    """How much of a push `other` takes."""
    if unit.planted != other.planted:
        return 1.0 if unit.planted else 0.0
    if unit.walking == other.walking:
        return 0.5
    stander_takes = world.guesses[guess.IDLE_YIELD] if unit.side == other.side else 0.0
    return stander_takes if unit.walking else 1.0 - stander_takes


@rule
def _leave_footprints(world: World, unit: Unit) -> None:
    radius = KINDS[unit.kind].radius
    for dx, dy in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        slot = world.cells[int(unit.y + dy * radius), int(unit.x + dx * radius)]
        if slot == NOBODY:
            continue
        structure = world.units[slot]
        outside, out_x, out_y = nearest_face(
            structure.kind, unit.x - structure.x, unit.y - structure.y
        )
        if outside < radius:
            push = radius - outside
            unit.x, unit.y = into_playable(world, unit.x + out_x * push, unit.y + out_y * push, 0.0)
    slot = world.cells[int(unit.y), int(unit.x)]
    if slot != NOBODY and distance_to_edge(world.units[slot], unit.x, unit.y) < 0:
        # Wedged between buildings, or against the map's edge.
        unit.x, unit.y = find_space(world, unit.x, unit.y, radius, -math.pi / 2, radius)


@rule
def find_space(
    world: World, x: float, y: float, ring: float, angle: float, radius: float
) -> tuple[float, float]:
    """A free spot for a disc: round a ring both ways from an angle, then on wider rings.

    On a full map, the first spot that is clear of buildings.
    """
    fallback_x, fallback_y, has_fallback = x, y, False
    for _ in range(_MOST_RINGS):
        turn = 2 * math.asin(min(1.0, radius / ring))
        for place in range(int(2 * math.pi / turn)):
            bearing = angle + turn * ((place + 1) // 2) * (1 if place % 2 else -1)
            spot_x, spot_y = x + ring * math.cos(bearing), y + ring * math.sin(bearing)
            if not _is_open_ground(world, spot_x, spot_y, radius):
                continue
            if _is_vacant(world, spot_x, spot_y, radius):
                return spot_x, spot_y
            if not has_fallback:
                fallback_x, fallback_y, has_fallback = spot_x, spot_y, True
        ring += 2 * radius
    return fallback_x, fallback_y


@rule
def _is_open_ground(world: World, x: float, y: float, radius: float) -> bool:
    area = world.playable
    if not (area.left <= x <= area.right and area.bottom <= y <= area.top):
        return False
    for index in range(world.structures.count):
        if distance_to_edge(world.units[world.structures.slots[index]], x, y) < radius - _TOLERANCE:
            return False
    return True


@rule
def _is_vacant(world: World, x: float, y: float, radius: float) -> bool:
    for index in range(world.mobile_units.count):
        other = world.units[world.mobile_units.slots[index]]
        if not other.ghost and distance_to_edge(other, x, y) < radius - _TOLERANCE:
            return False
    return True
