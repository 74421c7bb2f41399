"""Units that have walked into one another are pushed apart."""

import math

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import distance_to, gap, length
from sc2a2c.envs.sim.movement.neighbours import MOBILE_UNITS, units_near
from sc2a2c.envs.sim.movement.terrain import shift
from sc2a2c.envs.sim.rng import uniform
from sc2a2c.envs.sim.state import MAX_CONTACTS, Unit, World
from sc2a2c.envs.sim.units.kinds import KINDS

SQUEEZE = 0.0615  # units touch this far inside the sum of their radii
_PASSES = 4
_TOLERANCE = 0.004
_WEDGED = 0.03  # an overlap that the passes have not undone
_NEARLY = 0.06  # units this near to touching may be pushed together within a loop


@rule
def shares_space(unit: Unit, other: Unit) -> bool:
    is_solid = not other.ghost and not KINDS[other.kind].building
    return is_solid and other.layer == unit.layer and other.slot != unit.slot


@rule
def stands_on_goal(other: Unit, walker: Unit) -> bool:
    distance = distance_to(other, walker.route.goal_x, walker.route.goal_y)
    return distance < other.radius + walker.radius


@rule
def _stands_firm(other: Unit, pusher: Unit) -> bool:
    return other.planted or other.side != pusher.side


@rule
def separate_units(world: World) -> None:
    count = _find_contacts(world)
    for _ in range(_PASSES):
        pushes = 0
        for index in range(count):
            first, second = world.contacts[index, 0], world.contacts[index, 1]
            pushes += _push_apart(world, world.units[first], world.units[second])
        if pushes == 0:
            return
    for index in range(count):
        unit, other = world.units[world.contacts[index, 0]], world.units[world.contacts[index, 1]]
        if -gap(unit, other) > SQUEEZE + _WEDGED:
            _back_out(world, unit, other)
            _back_out(world, other, unit)


@rule
def _find_contacts(world: World) -> int:
    """Lists the pairs that nearly touch, of which at least one has moved."""
    for index in range(world.mobile_units.count):
        unit = world.units[world.mobile_units.slots[index]]
        unit.displaced, unit.jostled = unit.jostled, False
    count = 0
    for index in range(world.turns.count):
        unit = world.units[world.turns.slots[index]]
        if not unit.displaced or unit.ghost or unit.top_speed == 0 or KINDS[unit.kind].building:
            continue
        near = units_near(world, MOBILE_UNITS, unit.x, unit.y, unit.radius + _NEARLY - SQUEEZE)
        for place in range(near.count):
            other = world.units[near.slots[place]]
            reach = unit.radius + other.radius + _NEARLY - SQUEEZE
            is_near = (other.x - unit.x) ** 2 + (other.y - unit.y) ** 2 < reach * reach
            is_new = other.slot > unit.slot or not other.displaced
            if is_near and is_new and shares_space(unit, other) and count < MAX_CONTACTS:
                world.contacts[count, 0], world.contacts[count, 1] = unit.slot, other.slot
                count += 1
    return count


@rule
def _push_apart(world: World, unit: Unit, other: Unit) -> bool:
    dx, dy = other.x - unit.x, other.y - unit.y
    touching = unit.radius + other.radius - SQUEEZE
    if dx * dx + dy * dy >= (touching - _TOLERANCE) ** 2:
        return False
    distance = length(dx, dy)
    if distance > _TOLERANCE:
        dx, dy = dx / distance, dy / distance
    else:
        angle = uniform(world, 0.0, 2 * math.pi)
        dx, dy = math.cos(angle), math.sin(angle)
    push = touching - distance
    theirs = push * _share_yielded(world, unit, other, dx, dy)
    _nudge(world, other, dx * theirs, dy * theirs)
    _nudge(world, unit, dx * (theirs - push), dy * (theirs - push))
    _note_bump(world, unit, other)
    _note_bump(world, other, unit)
    return True


@rule
def _note_bump(world: World, unit: Unit, other: Unit) -> None:
    """A walker has arrived if it meets a unit that stands firm on its goal."""
    if unit.walking and not other.walking and _stands_firm(other, unit):
        unit.route.goal_is_taken |= stands_on_goal(other, unit)


@rule
def _share_yielded(world: World, unit: Unit, other: Unit, dx: float, dy: float) -> float:
    """How much of a push along (dx, dy) `other` takes."""
    if unit.planted != other.planted:
        return 1.0 if unit.planted else 0.0
    if unit.side != other.side:  # each gives back what it has gained on the other
        mine = max(1e-6, (unit.x - unit.from_x) * dx + (unit.y - unit.from_y) * dy)
        theirs = max(1e-6, (other.from_x - other.x) * dx + (other.from_y - other.y) * dy)
        return theirs / (mine + theirs)
    if unit.walking == other.walking:
        return 0.5
    idle_takes = world.guesses[guess.IDLE_YIELD]
    return idle_takes if unit.walking else 1.0 - idle_takes


@rule
def _nudge(world: World, unit: Unit, dx: float, dy: float) -> None:
    """No push takes a unit further in a loop than it could walk."""
    if dx == 0 and dy == 0:
        return
    total_x, total_y = unit.x + dx - unit.from_x, unit.y + dy - unit.from_y
    squared = total_x * total_x + total_y * total_y
    if squared > unit.top_speed**2:
        excess = 1 - unit.top_speed / math.sqrt(squared)
        dx, dy = dx - total_x * excess, dy - total_y * excess
    shift(world, unit, dx, dy)
    unit.jostled = True


@rule
def _back_out(world: World, unit: Unit, other: Unit) -> None:
    """A unit that is still wedged against one that will not give way has not got past it."""
    was_further = distance_to(other, unit.from_x, unit.from_y) > distance_to(other, unit.x, unit.y)
    if _stands_firm(other, unit) and was_further:
        shift(world, unit, unit.from_x - unit.x, unit.from_y - unit.y)
