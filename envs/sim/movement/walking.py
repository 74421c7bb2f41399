"""Turning, walking, and sliding round units that will not give way."""

import math

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import clamp, distance_to, gap, into_playable, rotate
from sc2a2c.envs.sim.movement.pathing import next_waypoint
from sc2a2c.envs.sim.movement.terrain import shift
from sc2a2c.envs.sim.state import NOBODY, Unit, World
from sc2a2c.envs.sim.units.kinds import AIR, KINDS, TURN_PER_LOOP

ON_THE_WAY, ARRIVED, STUCK = range(3)

_TURN_COSINE, _TURN_SINE = math.cos(TURN_PER_LOOP), math.sin(TURN_PER_LOOP)
_SLIDE_COSINE, _SLIDE_SINE = math.cos(math.pi / 8), math.sin(math.pi / 8)
_SLIDE_TRIES = 6
_CLOSE_ENOUGH = 0.01
_PROGRESS = 0.02
# A disc that stands in for a cut corner has this many times the cut as its radius.
_ROUNDING = 1.7


@rule
def turn_toward(unit: Unit, x: float, y: float) -> float:
    """Turn for one loop; return the cosine of the angle that is left."""
    distance = distance_to(unit, x, y)
    if distance < _CLOSE_ENOUGH:
        return 1.0
    dx, dy = (x - unit.x) / distance, (y - unit.y) / distance
    if unit.facing_x * dx + unit.facing_y * dy >= _TURN_COSINE:
        unit.facing_x, unit.facing_y = dx, dy
        return 1.0
    sine = math.copysign(_TURN_SINE, unit.facing_x * dy - unit.facing_y * dx)
    unit.facing_x, unit.facing_y = rotate(unit.facing_x, unit.facing_y, _TURN_COSINE, sine)
    return unit.facing_x * dx + unit.facing_y * dy


@rule
def walk_to_point(world: World, unit: Unit, x: float, y: float) -> int:
    x, y = into_playable(world, x, y, 0.0)
    return walk(world, unit, x, y, NOBODY, distance_to(unit, x, y))


@rule
def walk_to_unit(world: World, unit: Unit, other: Unit, wanted_gap: float) -> int:
    data = KINDS[other.kind]
    flat_x = max(0.0, data.half_width - _ROUNDING * data.corner_cut)
    flat_y = max(0.0, data.half_height - _ROUNDING * data.corner_cut)
    x = clamp(unit.x, other.x - flat_x, other.x + flat_x)
    y = clamp(unit.y, other.y - flat_y, other.y + flat_y)
    return walk(world, unit, x, y, other.slot, gap(unit, other) - wanted_gap)


@rule
def walk(world: World, unit: Unit, x: float, y: float, goal: int, remaining: float) -> int:
    """One loop's walk toward a point, of `remaining` at most: ON_THE_WAY, ARRIVED or STUCK."""
    if remaining < _CLOSE_ENOUGH:
        return ARRIVED
    x, y = next_waypoint(world, unit, x, y, goal)
    unit.walking = True
    if turn_toward(unit, x, y) < world.guesses[guess.WALK_ALIGNMENT]:
        return ON_THE_WAY
    distance = max(distance_to(unit, x, y), 1e-6)
    stride = min(_speed_up(world, unit, remaining), remaining, distance)
    dx, dy = (x - unit.x) / distance * stride, (y - unit.y) / distance * stride
    if not unit.ghost and unit.layer != AIR:
        dx, dy = _slide(world, unit, dx, dy)
    shift(world, unit, dx, dy)
    unit.jostled = True

    route = unit.route
    route.stalled += 1
    if distance < route.closest - _PROGRESS:
        route.closest, route.stalled = distance, 0
    if route.stalled > world.guesses[guess.PATIENCE]:
        route.planned = False
        return STUCK
    return ON_THE_WAY


@rule
def _speed_up(world: World, unit: Unit, remaining: float) -> float:
    data = KINDS[unit.kind]
    if data.acceleration == 0:
        return unit.top_speed
    can_stop_from = math.sqrt(2 * data.acceleration * world.guesses[guess.BRAKING] * remaining)
    unit.speed = min(unit.speed + data.acceleration, unit.top_speed, can_stop_from)
    return unit.speed


@rule
def _slide(world: World, unit: Unit, dx: float, dy: float) -> tuple[float, float]:
    """Bend a stride as little as will free it. Of two equal bends, it keeps to the last side."""
    route = unit.route
    blocker = _blocker(world, unit, dx, dy)
    if blocker == NOBODY:
        route.side = 0
        return dx, dy
    if route.side == 0:
        other = world.units[blocker]
        route.side = -1 if dx * (other.y - unit.y) - dy * (other.x - unit.x) > 0 else 1
    dx, dy = dx * world.guesses[guess.SLIDE_SPEED], dy * world.guesses[guess.SLIDE_SPEED]
    other_dx, other_dy = dx, dy
    for _ in range(_SLIDE_TRIES):
        dx, dy = rotate(dx, dy, _SLIDE_COSINE, route.side * _SLIDE_SINE)
        if _blocker(world, unit, dx, dy) == NOBODY:
            return dx, dy
        other_dx, other_dy = rotate(other_dx, other_dy, _SLIDE_COSINE, -route.side * _SLIDE_SINE)
        if _blocker(world, unit, other_dx, other_dy) == NOBODY:
            route.side = -route.side
            return other_dx, other_dy
    route.side = -route.side
    return 0.0, 0.0


@rule
def _blocker(world: World, unit: Unit, dx: float, dy: float) -> int:
    """An enemy or a planted friend that a stride would run into."""
    for index in range(world.mobile_units.count):
        other = world.units[world.mobile_units.slots[index]]
        if other.side == unit.side and not other.planted:
            continue
        ahead_x, ahead_y = other.x - unit.x, other.y - unit.y
        squared = (ahead_x - dx) ** 2 + (ahead_y - dy) ** 2
        touches = squared < (unit.radius + other.radius) ** 2 and other.layer == unit.layer
        if touches and dx * ahead_x + dy * ahead_y > 0:
            return other.slot
    return NOBODY
