"""Units that have walked into one another are pushed apart."""

import math

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import distance_to, length
from sc2a2c.envs.sim.movement.neighbours import MOBILE_UNITS, units_near
from sc2a2c.envs.sim.movement.terrain import shift
from sc2a2c.envs.sim.rng import uniform
from sc2a2c.envs.sim.state import MAX_CONTACTS, Unit, World
from sc2a2c.envs.sim.units.kinds import KINDS

SQUEEZE = 0.0615  # units touch this far inside the sum of their radii
_PASSES = 3
_TOLERANCE = 0.004
_WEDGED = 0.03  # an overlap that the passes have not undone


@rule
def shares_space(unit: Unit, other: Unit) -> bool:
    return (not other.ghost) & (other.layer == unit.layer) & (other.slot != unit.slot)


@rule
def stands_firm(other: Unit, pusher: Unit) -> bool:
    return other.planted | (other.side != pusher.side)


@rule
def stands_on_goal(other: Unit, walker: Unit, graze: float) -> bool:
    x, y = walker.route.goal_x - other.x, walker.route.goal_y - other.y
    return x * x + y * y < (other.radius + walker.radius - graze) ** 2


@rule
def separate_units(world: World) -> None:
    count = _find_contacts(world)
    if count == 0:
        return
    for _ in range(_PASSES):
        pushes = 0
        for index in range(count):
            pushes += _push_apart(world, _party(world, index, 0), _party(world, index, 1))
        if pushes == 0:
            break
    for index in range(world.mobile_units.count):
        unit = world.units[world.mobile_units.slots[index]]
        if unit.jostled:  # the pushes took no notice of the ground
            dx, dy = unit.x - unit.from_x, unit.y - unit.from_y
            unit.x, unit.y = unit.from_x, unit.from_y
            shift(world, unit, dx, dy)
    for index in range(count):
        unit, other = _party(world, index, 0), _party(world, index, 1)
        if _overlaps(unit, other, SQUEEZE + _WEDGED):
            _back_out(world, unit, other)
            _back_out(world, other, unit)


@rule
def _party(world: World, contact: int, which: int) -> Unit:
    return world.units[world.contacts[contact, which]]


@rule
def _overlaps(unit: Unit, other: Unit, depth: float) -> bool:
    dx, dy = other.x - unit.x, other.y - unit.y
    return dx * dx + dy * dy < (unit.radius + other.radius - depth) ** 2


@rule
def _find_contacts(world: World) -> int:
    """Lists the pairs that touch, or nearly so, of which at least one has moved."""
    for index in range(world.mobile_units.count):
        unit = world.units[world.mobile_units.slots[index]]
        unit.displaced, unit.jostled = unit.jostled & (unit.top_speed > 0), False
    count = 0
    for index in range(world.turns.count):
        unit = world.units[world.turns.slots[index]]
        if not unit.displaced or unit.ghost or unit.top_speed == 0 or KINDS[unit.kind].building:
            continue
        near = units_near(world, MOBILE_UNITS, unit.x, unit.y, unit.radius)
        for place in range(min(near.count, MAX_CONTACTS - count)):
            other = world.units[near.slots[place]]
            world.contacts[count, 0], world.contacts[count, 1] = unit.slot, other.slot
            is_new = (other.slot > unit.slot) | (not other.displaced)
            count += is_new & _overlaps(unit, other, 0.0) & shares_space(unit, other)
    return count


@rule
def _push_apart(world: World, unit: Unit, other: Unit) -> bool:
    if not _overlaps(unit, other, SQUEEZE + _TOLERANCE):
        return False
    dx, dy = other.x - unit.x, other.y - unit.y
    distance = length(dx, dy)
    if distance > _TOLERANCE:
        dx, dy = dx / distance, dy / distance
    else:
        angle = uniform(world, 0.0, 2 * math.pi)
        dx, dy = math.cos(angle), math.sin(angle)
    push = unit.radius + other.radius - SQUEEZE - distance
    theirs = 0.0
    if other.top_speed > 0:
        theirs = push * _share_yielded(world, unit, other, dx, dy)
        _nudge(other, dx * theirs, dy * theirs)
    _nudge(unit, dx * (theirs - push), dy * (theirs - push))
    _note_bump(unit, other)
    _note_bump(other, unit)
    return True


@rule
def _share_yielded(world: World, unit: Unit, other: Unit, dx: float, dy: float) -> float:
    """How much of a push along (dx, dy) `other` takes."""
    if unit.side != other.side:
        return _share_caused(unit, other, dx, dy)
    if unit.planted != other.planted:
        return 1.0 if unit.planted else 0.0
    if unit.walking and other.walking:
        return 0.5 + world.guesses[guess.WALKER_BLAME] * (_share_caused(unit, other, dx, dy) - 0.5)
    if not unit.walking and not other.walking:
        return 0.5
    idle_takes = world.guesses[guess.IDLE_YIELD]
    return idle_takes if unit.walking else 1.0 - idle_takes


@rule
def _share_caused(unit: Unit, other: Unit, dx: float, dy: float) -> float:
    """How much of their overlap is what `other` has gained on the unit."""
    mine, theirs = _gain(unit, dx, dy), _gain(other, -dx, -dy)
    return theirs / (mine + theirs)


@rule
def _gain(unit: Unit, dx: float, dy: float) -> float:
    """How far it has come along a direction in this loop. At worst, a walker outdoes a stander."""
    gain = (unit.x - unit.from_x) * dx + (unit.y - unit.from_y) * dy
    return max(gain, 1e-3 if unit.walking else 1e-9)


@rule
def _nudge(unit: Unit, dx: float, dy: float) -> None:
    """No push takes a unit further in a loop than it could walk."""
    x, y = unit.x + dx - unit.from_x, unit.y + dy - unit.from_y
    scale = unit.top_speed / max(length(x, y), unit.top_speed)
    unit.x, unit.y = unit.from_x + x * scale, unit.from_y + y * scale
    unit.jostled |= (dx != 0) | (dy != 0)


@rule
def _note_bump(unit: Unit, other: Unit) -> None:
    """A walker has arrived if it meets a unit that stands firm on its goal."""
    is_stopped = unit.walking & (not other.walking) & stands_firm(other, unit)
    unit.route.goal_is_taken |= is_stopped & stands_on_goal(other, unit, 0.0)


@rule
def _back_out(world: World, unit: Unit, other: Unit) -> None:
    """A unit that is still wedged against one that will not give way has not got past it."""
    was_further = distance_to(other, unit.from_x, unit.from_y) > distance_to(other, unit.x, unit.y)
    if stands_firm(other, unit) and was_further:
        shift(world, unit, unit.from_x - unit.x, unit.from_y - unit.y)
