"""Steering round the units ahead, before touching them."""

import math

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.contact import shares_space, stands_on_goal
from sc2a2c.envs.sim.movement.geometry import FAR, distance_to, length, rotate
from sc2a2c.envs.sim.movement.neighbours import MOBILE_UNITS, units_near
from sc2a2c.envs.sim.movement.terrain import is_blocked
from sc2a2c.envs.sim.state import NOBODY, Roster, Unit, World

_LONGEST_WALL = 3  # units
_GROUND_AHEAD = 0.6  # how far along a detour the ground must be open
_DEAD_END = 10.0  # outweighs any turn


@rule
def steer(
    world: World, unit: Unit, dx: float, dy: float, goal: int, remaining: float
) -> tuple[float, float]:
    """From the direction of its goal, the one to take. Both have length 1.

    Obstacles that leave no gap make one wall, and the unit heads for its nearer end.
    """
    obstacles = _obstacles(world, unit, dx, dy, goal)
    first, first_at = NOBODY, remaining
    for index in range(obstacles.count):
        other = world.units[obstacles.slots[index]]
        meets_at = _meets_at(unit, other, dx, dy)
        if meets_at < first_at:
            first, first_at = other.slot, meets_at
    if first == NOBODY:
        return dx, dy
    left_x, left_y = _end_of_wall(world, unit, obstacles, world.units[first], 1.0)
    right_x, right_y = _end_of_wall(world, unit, obstacles, world.units[first], -1.0)
    left = _merit(world, unit, left_x, left_y, dx, dy)
    right = _merit(world, unit, right_x, right_y, dx, dy)
    return (left_x, left_y) if left >= right else (right_x, right_y)


@rule
def _obstacles(world: World, unit: Unit, dx: float, dy: float, goal: int) -> Roster:
    """Of the units ahead, the enemies, and the friends that stand firm or come toward it."""
    look = unit.radius + world.guesses[guess.LOOK_AHEAD]
    near, count = units_near(world, MOBILE_UNITS, unit.x, unit.y, look), 0
    for index in range(near.count):
        other = world.units[near.slots[index]]
        is_oncoming = other.walking and other.facing_x * dx + other.facing_y * dy < 0
        if other.side == unit.side and not other.planted and not is_oncoming:
            continue
        to_x, to_y = other.x - unit.x, other.y - unit.y
        is_near = to_x * to_x + to_y * to_y <= (look + other.radius) ** 2
        if not (is_near and to_x * dx + to_y * dy > 0 and shares_space(unit, other)):
            continue
        if not (stands_on_goal(other, unit) if goal == NOBODY else other.slot == goal):
            near.slots[count], count = other.slot, count + 1
    near.count = count
    return near


@rule
def _meets_at(unit: Unit, other: Unit, dx: float, dy: float) -> float:
    """How far the unit can go in a direction before it meets the other. FAR if it passes."""
    to_x, to_y = other.x - unit.x, other.y - unit.y
    ahead, aside = to_x * dx + to_y * dy, to_y * dx - to_x * dy
    squared = (unit.radius + other.radius) ** 2 - aside * aside
    return ahead - math.sqrt(squared) if ahead > 0 and squared > 0 else FAR


@rule
def _end_of_wall(
    world: World, unit: Unit, obstacles: Roster, end: Unit, side: float
) -> tuple[float, float]:
    """The direction that passes it on the left (`side` 1) or the right (-1)."""
    x = y = 0.0
    for _ in range(_LONGEST_WALL):
        distance = distance_to(unit, end.x, end.y)
        to_x, to_y = (end.x - unit.x) / distance, (end.y - unit.y) / distance
        berth = unit.radius + end.radius + world.guesses[guess.CLEARANCE]
        slant = length(distance, berth)
        x, y = rotate(to_x, to_y, distance / slant, side * berth / slant)
        next_at = FAR
        for index in range(obstacles.count):
            other = world.units[obstacles.slots[index]]
            is_beyond = side * ((other.y - unit.y) * to_x - (other.x - unit.x) * to_y) > 1e-4
            meets_at = _meets_at(unit, other, x, y) if is_beyond else FAR
            if meets_at < next_at:
                end, next_at = other, meets_at
        if next_at == FAR:
            break
    return x, y


@rule
def _merit(world: World, unit: Unit, x: float, y: float, dx: float, dy: float) -> float:
    """Of a detour: the less it turns from the goal, and from the way taken so far, the better."""
    merit = x * dx + y * dy
    merit += world.guesses[guess.PERSISTENCE] * (x * unit.facing_x + y * unit.facing_y)
    is_dead_end = is_blocked(world, unit, unit.x + x * _GROUND_AHEAD, unit.y + y * _GROUND_AHEAD)
    return merit - _DEAD_END * is_dead_end
