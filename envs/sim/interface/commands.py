"""Turns a command to the selection into orders for its units."""

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.economy.construction import cancel_construction, order_building
from sc2a2c.envs.sim.economy.mining import is_harvestable
from sc2a2c.envs.sim.economy.production import dequeue, enqueue
from sc2a2c.envs.sim.interface import cards
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import FAR, distance_to, into_playable
from sc2a2c.envs.sim.state import (
    ATTACK,
    ATTACK_MOVE,
    BUILD,
    CONSTRUCT,
    FOLLOW,
    GATHER,
    HOLD,
    IDLE,
    MOVE,
    NOBODY,
    PATROL,
    RETURN,
    Unit,
    World,
)
from sc2a2c.envs.sim.units.kinds import BEACON, GEYSER, KINDS, REFINERY, SCV
from sc2a2c.envs.sim.units.orders import clear_orders, finish_order, give_order, write_order
from sc2a2c.envs.spec import ENEMY, OWN

_FOR_ONE_UNIT = cards.BUILDS | cards.TRAIN_MARINE | cards.CANCEL_LAST
_BUSY = 1000.0  # outweighs any distance


@rule
def issue(world: World, command: int, target: int, x: float, y: float, queued: bool) -> None:
    """Command the selected units. `target` is the unit under the point, or NOBODY."""
    if target != NOBODY and world.units[target].kind == BEACON:
        target = NOBODY
    x, y = into_playable(world, x, y, 0.0)
    if command & _FOR_ONE_UNIT:
        chosen = _fittest(world, command, x, y)
        if chosen != NOBODY:
            _command_one(world, world.units[chosen], command, target, x, y, queued)
        return
    centre_x, centre_y, keep = _formation(world, command, x, y)
    for index in range(world.own.count):
        unit = world.units[world.own.slots[index]]
        if not _takes(world, unit, command):
            continue
        order = _order_for(world, unit, command, target)
        if order == MOVE or order == ATTACK_MOVE or order == PATROL:
            place_x, place_y = x + (unit.x - centre_x) * keep, y + (unit.y - centre_y) * keep
            give_order(world, unit, order, NOBODY, place_x, place_y, queued)
        elif order == HOLD or order == RETURN:
            give_order(world, unit, order, NOBODY, unit.x, unit.y, queued)
        elif order != IDLE:
            other = world.units[target]
            give_order(world, unit, order, target, other.x, other.y, queued)
        else:
            _act_at_once(world, unit, command, target, x, y, queued)


@rule
def _takes(world: World, unit: Unit, command: int) -> bool:
    return unit.selected and cards.card_of(world, unit) & command != 0


@rule
def _order_for(world: World, unit: Unit, command: int, target: int) -> int:
    """The kind of order that a command gives; IDLE if it gives none or is refused."""
    if command == cards.HOLD:
        return HOLD
    if command == cards.RETURN:
        return RETURN
    if command == cards.PATROL:
        return PATROL
    if target == NOBODY:
        if command == cards.ATTACK:
            return ATTACK_MOVE
        return MOVE if command == cards.MOVE or command == cards.SMART else IDLE
    other = world.units[target]
    if other.slot == unit.slot:
        return IDLE
    if command == cards.ATTACK or (command == cards.SMART and other.side == ENEMY):
        return IDLE if KINDS[other.kind].invulnerable else ATTACK
    if unit.kind == SCV and (command == cards.GATHER or command == cards.SMART):
        if is_harvestable(other):
            return GATHER
        if command == cards.SMART and other.side == OWN and not other.finished:
            return CONSTRUCT
    return FOLLOW if command == cards.MOVE or command == cards.SMART else IDLE


@rule
def _formation(world: World, command: int, x: float, y: float) -> tuple[float, float, float]:
    """The group's centre, and the share of its offset from it that each unit keeps."""
    left, right, bottom, top = FAR, -FAR, FAR, -FAR
    total_x, total_y, count = 0.0, 0.0, 0
    for index in range(world.own.count):
        unit = world.units[world.own.slots[index]]
        if _takes(world, unit, command):
            left, right = min(left, unit.x), max(right, unit.x)
            bottom, top = min(bottom, unit.y), max(top, unit.y)
            total_x, total_y, count = total_x + unit.x, total_y + unit.y, count + 1
    margin = world.guesses[guess.FORMATION_MARGIN]
    inside = left - margin <= x <= right + margin and bottom - margin <= y <= top + margin
    too_wide = max(right - left, top - bottom) > world.guesses[guess.FORMATION_WIDTH]
    if count == 0 or inside or too_wide:
        return x, y, 0.0
    return total_x / count, total_y / count, world.guesses[guess.FORMATION_KEEP]


@rule
def _act_at_once(
    world: World, unit: Unit, command: int, target: int, x: float, y: float, queued: bool
) -> None:
    if command == cards.STOP and not queued:
        clear_orders(world, unit)
        unit.target, unit.windup = NOBODY, 0.0
    elif command == cards.TRAIN_SCV:
        enqueue(world, unit)
    elif command == cards.CANCEL:
        cancel_construction(world, unit)
    elif command == cards.HALT:
        builder = unit.slot if unit.kind == SCV else unit.worker
        if builder != NOBODY and world.units[builder].orders[0].kind == CONSTRUCT:
            finish_order(world, world.units[builder])
    elif command == cards.RALLY_WORKERS or command == cards.RALLY_UNITS:
        _set_rally(world, unit, command == cards.RALLY_WORKERS, target, x, y)


@rule
def _set_rally(
    world: World, building: Unit, workers: bool, target: int, x: float, y: float
) -> None:
    if target == NOBODY:
        write_order(building.rally, MOVE, NOBODY, x, y)
    elif target == building.slot:
        write_order(building.rally, IDLE, NOBODY, x, y)
    else:
        other = world.units[target]
        order = GATHER if workers and is_harvestable(other) else FOLLOW
        write_order(building.rally, order, target, other.x, other.y)


@rule
def _fittest(world: World, command: int, x: float, y: float) -> int:
    """The nearest free builder, the shortest queue to add to, or the longest to cancel from."""
    best, least = NOBODY, FAR
    for index in range(world.own.count):
        unit = world.units[world.own.slots[index]]
        if not _takes(world, unit, command):
            continue
        if command & cards.BUILDS:
            busy = unit.orders[0].kind == BUILD or unit.orders[0].kind == CONSTRUCT or unit.hidden
            burden = distance_to(unit, x, y) + _BUSY * busy
        else:
            burden = unit.queue_length if command == cards.TRAIN_MARINE else -unit.queue_length
        if burden < least:
            best, least = unit.slot, burden
    return best


@rule
def _command_one(
    world: World, unit: Unit, command: int, target: int, x: float, y: float, queued: bool
) -> None:
    if command == cards.TRAIN_MARINE:
        enqueue(world, unit)
    elif command == cards.CANCEL_LAST:
        dequeue(world, unit, unit.queue_length - 1)
    elif command != cards.BUILD_REFINERY:
        order_building(world, unit, cards.building_of(command), x, y, queued)
    elif target != NOBODY and world.units[target].kind == GEYSER:
        geyser = world.units[target]
        order_building(world, unit, REFINERY, geyser.x, geyser.y, queued)
