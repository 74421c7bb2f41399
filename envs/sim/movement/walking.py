"""Turning, walking and stopping."""

import math

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.jit import rare_rule, rule
from sc2a2c.envs.sim.movement.geometry import clamp, distance_to, gap, rotate
from sc2a2c.envs.sim.movement.pathing import line_is_clear, next_waypoint
from sc2a2c.envs.sim.movement.steering import steer
from sc2a2c.envs.sim.movement.terrain import shift, within_reach
from sc2a2c.envs.sim.state import ATTACK_MOVE, NOBODY, Unit, World
from sc2a2c.envs.sim.units.kinds import FORCE_FIELD, KINDS
from sc2a2c.envs.sim.units.traits import AIR, TURN_PER_LOOP

ON_THE_WAY, ARRIVED, STUCK = range(3)

_TURN_COSINE, _TURN_SINE = math.cos(TURN_PER_LOOP), math.sin(TURN_PER_LOOP)
_CLOSE_ENOUGH = 0.01
_PROGRESS = 0.02
_LONGEST_QUEUE = 8.0  # nearer than this, what stands at a goal or a field may be the hindrance
# A disc that stands in for a cut corner has this many times the cut as its radius.
_ROUNDING = 1.7


@rule
def turn_toward(unit: Unit, x: float, y: float) -> float:
    """Turn for one loop; return the cosine of the angle that is left."""
    distance = distance_to(unit, x, y)
    if distance < _CLOSE_ENOUGH:
        return 1.0
    return _turn(unit, (x - unit.x) / distance, (y - unit.y) / distance)


@rule
def _turn(unit: Unit, dx: float, dy: float) -> float:
    if unit.facing_x * dx + unit.facing_y * dy >= _TURN_COSINE:
        unit.facing_x, unit.facing_y = dx, dy
        return 1.0
    sine = math.copysign(_TURN_SINE, unit.facing_x * dy - unit.facing_y * dx)
    unit.facing_x, unit.facing_y = rotate(unit.facing_x, unit.facing_y, _TURN_COSINE, sine)
    return unit.facing_x * dx + unit.facing_y * dy


@rule
def walk_to_point(world: World, unit: Unit, x: float, y: float) -> int:
    x, y = within_reach(world, unit, x, y)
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
    route = unit.route
    if goal == NOBODY and route.goal_is_taken:
        route.planned = False
        return ARRIVED
    distance = max(distance_to(unit, x, y), 1e-6)
    dx, dy = (x - unit.x) / distance, (y - unit.y) / distance
    if not unit.ghost and unit.layer != AIR:
        dx, dy = steer(world, unit, dx, dy, goal, remaining)
    _turn(unit, dx, dy)
    stride = min(_speed_up(world, unit, remaining), distance)
    if goal == NOBODY or goal != unit.target:  # an attacker does not stop short at its range
        stride = min(stride, remaining)
    shift(world, unit, dx * stride, dy * stride)
    unit.walking = unit.jostled = True

    # The rear of an attack waits for its turn, however long the front stands in its way.
    route.stalled += not (route.has_detour and unit.orders[0].kind == ATTACK_MOVE)
    if distance < route.closest - _PROGRESS:
        route.closest, route.stalled = distance, 0
    if route.stalled > world.guesses[guess.PATIENCE]:
        goes_on = _is_queueing(world, unit, goal, remaining) or _has_a_way_round(world, unit, goal)
        route.planned = False
        return ON_THE_WAY if goes_on else STUCK
    return ON_THE_WAY


@rare_rule
def _has_a_way_round(world: World, unit: Unit, goal: int) -> bool:
    """At a gap, a crowd holds some up and pushes others off their line. Both should try again.

    A worker among buildings does give up, which frees it for other work.
    """
    route, was_direct = unit.route, unit.route.direct
    if KINDS[unit.kind].worker and not world.has_walls:
        return False
    route.planned = False
    next_waypoint(world, unit, route.goal_x, route.goal_y, goal)
    return not (was_direct and route.direct)


@rare_rule
def _is_queueing(world: World, unit: Unit, goal: int, remaining: float) -> bool:
    """Whether it is held up by what will pass: a force field, or a crowd between walls."""
    for index in range(world.mobile_units.count if world.living[FORCE_FIELD] > 0 else 0):
        other = world.units[world.mobile_units.slots[index]]
        if other.kind == FORCE_FIELD and gap(unit, other) < max(remaining, _LONGEST_QUEUE):
            return True
    route = unit.route
    is_in_a_crowd = world.has_walls and remaining > _LONGEST_QUEUE and not route.has_detour
    return is_in_a_crowd and line_is_clear(world, unit, route.goal_x, route.goal_y, goal)


@rule
def halt(world: World, unit: Unit) -> None:
    """A flyer coasts to a stop. Any other unit stops at once."""
    if unit.layer == AIR and unit.speed > 0:
        unit.speed = max(0.0, unit.speed - KINDS[unit.kind].acceleration)
        shift(world, unit, unit.facing_x * unit.speed, unit.facing_y * unit.speed)
        unit.jostled = True
    else:
        unit.speed = 0.0


@rule
def _speed_up(world: World, unit: Unit, remaining: float) -> float:
    data = KINDS[unit.kind]
    if data.acceleration == 0:
        return unit.top_speed
    can_stop_from = math.sqrt(2 * data.acceleration * world.guesses[guess.BRAKING] * remaining)
    unit.speed = min(unit.speed + data.acceleration, unit.top_speed, can_stop_from)
    return unit.speed
