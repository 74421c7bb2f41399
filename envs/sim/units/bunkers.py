"""Units in a bunker. Nothing can hit them there, and they fire at whatever comes in range."""

import math

from sc2a2c.envs.sim.jit import rare_rule, rule
from sc2a2c.envs.sim.movement.collisions import find_space
from sc2a2c.envs.sim.movement.orientation import handedness, south_of
from sc2a2c.envs.sim.movement.walking import ARRIVED, ON_THE_WAY, walk_to_unit
from sc2a2c.envs.sim.state import NOBODY, Unit, World
from sc2a2c.envs.sim.units.equipment import equip
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.sim.units.orders import clear_orders, finish_order, settle_here

_DOOR_GAP = 0.3


@rule
def is_inside(unit: Unit, bunker: Unit) -> bool:
    return unit.alive and unit.carrier == bunker.slot


@rule
def nth_passenger(world: World, bunker: Unit, place: int) -> int:
    """A slot, or NOBODY."""
    for slot in range(world.slots_used):
        if is_inside(world.units[slot], bunker):
            if place == 0:
                return slot
            place -= 1
    return NOBODY


@rare_rule
def cargo_of(world: World, bunker: Unit) -> int:
    """The room that is taken."""
    taken = 0
    for slot in range(world.slots_used if KINDS[bunker.kind].cargo_room > 0 else 0):
        unit = world.units[slot]
        taken += KINDS[unit.kind].cargo_size * is_inside(unit, bunker)
    return taken


@rule
def can_enter(world: World, unit: Unit, bunker: Unit) -> bool:
    size, room = KINDS[unit.kind].cargo_size, KINDS[bunker.kind].cargo_room
    is_open = bunker.side == unit.side and bunker.finished and not unit.hidden
    return is_open and 0 < size <= room and size + cargo_of(world, bunker) <= room


@rare_rule
def nearest_bunker(world: World, unit: Unit, within: float) -> int:
    """That it could enter, or NOBODY."""
    found = NOBODY
    for index in range(world.structures.count):
        bunker = world.units[world.structures.slots[index]]
        distance = math.hypot(bunker.x - unit.x, bunker.y - unit.y)
        if distance <= within and can_enter(world, unit, bunker):
            found, within = bunker.slot, distance
    return found


@rare_rule
def go_and_enter(world: World, unit: Unit, bunker: Unit) -> None:
    outcome = walk_to_unit(world, unit, bunker, _DOOR_GAP)
    if outcome == ARRIVED and can_enter(world, unit, bunker):
        clear_orders(world, unit)
        unit.hidden = unit.concealed = unit.ghost = True
        unit.selected = unit.jostled = False
        _change_place(world, unit, bunker.slot, bunker.x, bunker.y)
    elif outcome != ON_THE_WAY:
        finish_order(world, unit)


@rare_rule
def leave_bunker(world: World, unit: Unit) -> None:
    bunker = world.units[unit.carrier]
    unit.hidden = unit.concealed = unit.ghost = False
    _change_place(world, unit, NOBODY, bunker.x, bunker.y)
    ring = KINDS[bunker.kind].half_width + unit.radius
    # Those that leave together do not yet see one another, so each starts at an angle of its own.
    angle = south_of(bunker.orientation) + handedness(bunker.orientation) * cargo_of(world, bunker)
    x, y = find_space(world, bunker, ring, angle, unit.radius)
    _change_place(world, unit, NOBODY, x, y)
    unit.jostled = True


@rare_rule
def unload_all(world: World, bunker: Unit) -> None:
    for slot in range(world.slots_used):
        if is_inside(world.units[slot], bunker):
            leave_bunker(world, world.units[slot])


@rule
def _change_place(world: World, unit: Unit, carrier: int, x: float, y: float) -> None:
    unit.carrier, unit.target, unit.windup = carrier, NOBODY, 0.0
    unit.x = unit.from_x = x
    unit.y = unit.from_y = y
    settle_here(unit)
    equip(world, unit)
    world.census_due = True
