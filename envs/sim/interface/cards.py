"""The commands that are modelled, the pysc2 functions that give them, and when each is offered."""

import numpy as np

from sc2a2c.envs.sim.interface.selection import is_idle_worker
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.state import CONSTRUCT, NOTHING, Unit, World
from sc2a2c.envs.sim.units.kinds import (
    BARRACKS,
    COMMAND_CENTER,
    KIND_COUNT,
    KINDS,
    NO_KIND,
    REFINERY,
    SUPPLY_DEPOT,
)
from sc2a2c.envs.sim.units.orders import cost_of
from sc2a2c.envs.spec import OWN
from sc2a2c.envs.tables import FUNCTION_IDS

_FUNCTIONS: dict[str, int] = {}


def _command(*functions: str) -> int:
    """A command is one bit, so that a card is a set of them."""
    bit = 1 << len(set(_FUNCTIONS.values()))
    _FUNCTIONS.update(dict.fromkeys(functions, bit))
    return bit


NO_OP = _command("no_op")
MOVE_CAMERA = _command("move_camera")
SELECT_POINT = _command("select_point")
SELECT_RECT = _command("select_rect")
CONTROL_GROUP = _command("select_control_group")
SELECT_UNIT = _command("select_unit")
SELECT_IDLE_WORKER = _command("select_idle_worker")
SELECT_ARMY = _command("select_army")
BUILD_QUEUE = _command("build_queue")
ATTACK = _command("Attack_screen", "Attack_minimap")
MOVE = _command("Move_screen", "Move_minimap")
PATROL = _command("Patrol_screen", "Patrol_minimap")
SMART = _command("Smart_screen", "Smart_minimap")
STOP = _command("Stop_quick")
HOLD = _command("HoldPosition_quick")
GATHER = _command("Harvest_Gather_screen")
RETURN = _command("Harvest_Return_quick")
HALT = _command("Halt_quick")
BUILD_DEPOT = _command("Build_SupplyDepot_screen")
BUILD_BARRACKS = _command("Build_Barracks_screen")
BUILD_REFINERY = _command("Build_Refinery_screen")
BUILD_COMMAND_CENTER = _command("Build_CommandCenter_screen")
TRAIN_SCV = _command("Train_SCV_quick")
TRAIN_MARINE = _command("Train_Marine_quick")
RALLY_WORKERS = _command("Rally_Workers_screen", "Rally_Workers_minimap")
RALLY_UNITS = _command("Rally_Units_screen", "Rally_Units_minimap")
CANCEL_LAST = _command("Cancel_Last_quick")
CANCEL = _command("Cancel_quick")
LIFT = _command("Lift_quick")
LAND = _command("Land_screen")
HEAL = _command("Effect_Heal_screen")

MODELLED_FUNCTIONS = tuple(_FUNCTIONS)
# By pysc2 function id; 0 for a function that is not modelled.
COMMAND_OF = np.array([_FUNCTIONS.get(name, 0) for name in FUNCTION_IDS], np.int64)

BUILDS = BUILD_DEPOT | BUILD_BARRACKS | BUILD_REFINERY | BUILD_COMMAND_CENTER
_ALWAYS = NO_OP | MOVE_CAMERA | SELECT_POINT | SELECT_RECT | CONTROL_GROUP
_BASIC = ATTACK | MOVE | PATROL | SMART | STOP | HOLD
# What BuildMarines leaves on every card but the marine's.
_KEPT = GATHER | RETURN | BUILD_DEPOT | BUILD_BARRACKS | TRAIN_SCV | TRAIN_MARINE | RALLY_WORKERS


@rule
def building_of(command: int) -> int:
    if command == BUILD_DEPOT:
        return SUPPLY_DEPOT
    if command == BUILD_BARRACKS:
        return BARRACKS
    return REFINERY if command == BUILD_REFINERY else COMMAND_CENTER


@rule
def card_of(world: World, unit: Unit) -> int:
    """The commands that a unit can take now."""
    data = KINDS[unit.kind]
    if unit.side != OWN or unit.busy_until > world.loop:
        return 0
    if data.army:
        return _BASIC | HEAL * (data.heal_rate > 0)
    card = 0
    if data.worker:
        card = _worker_card(world, unit)
    elif not unit.finished:
        card = CANCEL | HALT
    elif unit.top_speed > 0:
        card = _BASIC & ~ATTACK | LAND
    elif data.damage > 0:
        card = ATTACK | SMART | STOP
    elif data.product != NO_KIND:
        product = KINDS[data.product]
        rally, train = (RALLY_WORKERS, TRAIN_SCV) if product.worker else (RALLY_UNITS, TRAIN_MARINE)
        card = rally | train * (world.minerals >= product.cost)
        card |= LIFT * (data.other_form != NO_KIND and unit.queue_length == 0)
    if unit.queue_length > 0:
        card |= CANCEL_LAST
    return card & _KEPT if world.stripped_cards else card


@rule
def _worker_card(world: World, worker: Unit) -> int:
    card = _BASIC | GATHER
    if worker.carrying != NOTHING:
        card |= RETURN
    if worker.orders[0].kind == CONSTRUCT:
        card |= HALT
    for command in (BUILD_DEPOT, BUILD_BARRACKS, BUILD_REFINERY, BUILD_COMMAND_CENTER):
        if world.minerals >= cost_of(world, building_of(command)):
            card |= command
    return card if world.has_depot else card & ~BUILD_BARRACKS


@rule
def shows_selection(world: World) -> bool:
    """An episode's first observation does not yet show what the map has selected."""
    return world.loop > 0


@rule
def update_offers(world: World) -> None:
    """A mixed selection offers its army's cards, or else that of its first kind in the table."""
    offered, selected, queued = _ALWAYS, 0, 0
    card, leading_rank = 0, KIND_COUNT
    for index in range(world.own.count):
        unit = world.units[world.own.slots[index]]
        if KINDS[unit.kind].army:
            offered |= SELECT_ARMY
        elif is_idle_worker(unit):
            offered |= SELECT_IDLE_WORKER
        if unit.selected and shows_selection(world):
            rank = -1 if KINDS[unit.kind].army else unit.kind
            if rank < leading_rank:
                card, leading_rank = 0, rank
            if rank == leading_rank:
                card |= card_of(world, unit)
            selected += 1
            queued += unit.queue_length
    if selected > 1:
        offered |= SELECT_UNIT
    elif queued > 0:
        offered |= BUILD_QUEUE
    world.offered = offered | card
