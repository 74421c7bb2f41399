"""The selection functions and control groups."""

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.observation.view import in_disc, is_on_screen, screen_stamp
from sc2a2c.envs.sim.state import NOBODY, Unit, World
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.spec import OWN

# pysc2's argument values, in order.
_CLICK, _TOGGLE, _ALL_OF_TYPE, _ADD_ALL_OF_TYPE = range(4)
_ONE_WORKER, _ADD_ONE_WORKER, _ALL_WORKERS, _ADD_ALL_WORKERS = range(4)
_RECALL, _SET, _APPEND, _SET_AND_STEAL, _APPEND_AND_STEAL = range(5)
_ONLY_THIS, _DROP_THIS, _KEEP_TYPE, _DROP_TYPE = range(4)


@rule
def _begin_selection(world: World, add: bool) -> None:
    """Empty the selection; when adding, of foreign units only, which never share one."""
    for slot in range(world.slots_used):
        unit = world.units[slot]
        unit.selected = unit.selected and add and unit.side == OWN


@rule
def select_point(world: World, clicked: int, how: int) -> None:
    if clicked == NOBODY:
        return
    unit = world.units[clicked]
    was_selected, is_own = unit.selected, unit.side == OWN
    _begin_selection(world, is_own and (how == _TOGGLE or how == _ADD_ALL_OF_TYPE))
    unit.selected = not (how == _TOGGLE and was_selected)
    if is_own and (how == _ALL_OF_TYPE or how == _ADD_ALL_OF_TYPE):
        for index in range(world.own.count):
            other = world.units[world.own.slots[index]]
            other.selected |= other.kind == unit.kind and is_on_screen(world, other)


@rule
def _touches_box(world: World, unit: Unit, box: tuple[int, int, int, int]) -> bool:
    left, top, diameter = screen_stamp(world, unit)
    column = min(max(left + diameter // 2, box[0]), box[2])
    row = min(max(top + diameter // 2, box[1]), box[3])
    return not unit.hidden and in_disc(column - left, row - top, diameter)


@rule
def select_rect(
    world: World, corner: tuple[int, int], opposite: tuple[int, int], add: bool
) -> None:
    """Own units that the box touches; buildings only if it touches nothing that walks."""
    box = (
        min(corner[0], opposite[0]),
        min(corner[1], opposite[1]),
        max(corner[0], opposite[0]),
        max(corner[1], opposite[1]),
    )
    found = False
    for buildings in (False, True):
        for index in range(world.own.count):
            unit = world.units[world.own.slots[index]]
            if KINDS[unit.kind].building == buildings and _touches_box(world, unit, box):
                if not found:
                    _begin_selection(world, add)
                found = unit.selected = True
        if found:
            return


@rule
def select_army(world: World, add: bool) -> None:
    _begin_selection(world, add)
    for slot in range(world.slots_used):
        unit = world.units[slot]
        unit.selected |= unit.alive and unit.side == OWN and is_army(unit)


@rule
def is_army(unit: Unit) -> bool:
    return KINDS[unit.kind].army and not unit.hidden


@rule
def is_idle_worker(unit: Unit) -> bool:
    is_idle = unit.order_count == 0 and not unit.hidden
    return unit.alive and unit.side == OWN and KINDS[unit.kind].worker and is_idle


@rule
def select_idle_worker(world: World, how: int) -> None:
    """Repeats cycle through the idle workers."""
    _begin_selection(world, how == _ADD_ONE_WORKER or how == _ADD_ALL_WORKERS)
    for step in range(1, world.slots_used + 1):
        unit = world.units[(world.last_idle_worker + step) % world.slots_used]
        if is_idle_worker(unit):
            unit.selected = True
            if how == _ONE_WORKER or how == _ADD_ONE_WORKER:
                world.last_idle_worker = unit.slot
                return


@rule
def use_control_group(world: World, how: int, group: int) -> None:
    bit = 1 << group
    if how == _RECALL:
        _recall(world, bit)
        return
    for index in range(world.own.count):
        unit = world.units[world.own.slots[index]]
        if unit.selected:
            steals = how == _SET_AND_STEAL or how == _APPEND_AND_STEAL
            unit.groups = bit if steals else unit.groups | bit
        elif how == _SET or how == _SET_AND_STEAL:
            unit.groups &= ~bit


@rule
def _recall(world: World, bit: int) -> None:
    found = False
    for index in range(world.own.count):
        unit = world.units[world.own.slots[index]]
        if unit.groups & bit and unit.carrier == NOBODY:
            if not found:
                _begin_selection(world, False)
            found = unit.selected = True


@rule
def nth_selected(world: World, row: int) -> int:
    """The selection panel lists units by slot."""
    for slot in range(world.slots_used):
        if world.units[slot].selected:
            if row == 0:
                return slot
            row -= 1
    return NOBODY


@rule
def select_from_panel(world: World, how: int, row: int) -> None:
    chosen = nth_selected(world, row)
    if chosen == NOBODY:
        return
    by_type, keep = how == _KEEP_TYPE or how == _DROP_TYPE, how == _ONLY_THIS or how == _KEEP_TYPE
    for slot in range(world.slots_used):
        unit = world.units[slot]
        matches = unit.kind == world.units[chosen].kind if by_type else slot == chosen
        unit.selected &= matches == keep
