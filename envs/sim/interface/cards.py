"""The commands that are modelled, the pysc2 functions that give them, and when each is offered."""

import numpy as np

from sc2a2c.envs.sim.interface.selection import is_army, is_idle_worker
from sc2a2c.envs.sim.jit import rare_rule, rule
from sc2a2c.envs.sim.state import CONSTRUCT, NOBODY, NOTHING, Unit, World
from sc2a2c.envs.sim.units.abilities import can_use_ability
from sc2a2c.envs.sim.units.bunkers import cargo_of, is_inside
from sc2a2c.envs.sim.units.kinds import KIND_COUNT, KIND_NAMES, KINDS, PRODUCTS
from sc2a2c.envs.sim.units.orders import can_afford
from sc2a2c.envs.sim.units.traits import NO_KIND
from sc2a2c.envs.spec import ENEMY, OWN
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
OF_THE_MINI_GAMES = 2 * HEAL - 1
BUILD_BUNKER = _command("Build_Bunker_screen")
BUILD_FACTORY = _command("Build_Factory_screen")
TRAIN_MARAUDER = _command("Train_Marauder_quick")
TRAIN_REAPER = _command("Train_Reaper_quick")
TRAIN_HELLION = _command("Train_Hellion_quick")
TRAIN_TANK = _command("Train_SiegeTank_quick")
STIM = _command("Effect_Stim_quick")
BLINK = _command("Effect_Blink_screen", "Effect_Blink_minimap")
SIEGE = _command("Morph_SiegeMode_quick")
UNSIEGE = _command("Morph_Unsiege_quick")
FORCE_FIELD = _command("Effect_ForceField_screen")
LOAD = _command("Load_screen")
UNLOAD_ALL = _command("UnloadAll_quick")
UNLOAD = _command("unload")

MODELLED_FUNCTIONS = tuple(_FUNCTIONS)
# By pysc2 function id; 0 for a function that is not modelled.
COMMAND_OF = np.array([_FUNCTIONS.get(name, 0) for name in FUNCTION_IDS], np.int64)
# By kind.
FUNCTION_THAT_MAKES = {
    kind: ("Build_{}_screen" if KINDS[kind].building else "Train_{}_quick").format(KIND_NAMES[kind])
    for kind in PRODUCTS
}
# By ability.
ABILITY_FUNCTIONS = (
    "no_op", "Effect_Stim_quick", "Effect_Blink_screen", "Morph_SiegeMode_quick",
    "Morph_Unsiege_quick", "Effect_ForceField_screen",
)  # fmt: skip
ABILITY_COMMANDS = np.array([_FUNCTIONS[name] for name in ABILITY_FUNCTIONS])
_PRODUCTS = np.array([(kind, _FUNCTIONS[name]) for kind, name in FUNCTION_THAT_MAKES.items()])

BUILDS = BUILD_DEPOT | BUILD_BARRACKS | BUILD_REFINERY | BUILD_COMMAND_CENTER
BUILDS |= BUILD_BUNKER | BUILD_FACTORY
TRAINS_ARMY = TRAIN_MARINE | TRAIN_MARAUDER | TRAIN_REAPER | TRAIN_HELLION | TRAIN_TANK
ABILITIES = STIM | BLINK | SIEGE | UNSIEGE | FORCE_FIELD
_ALWAYS = NO_OP | MOVE_CAMERA | SELECT_POINT | SELECT_RECT | CONTROL_GROUP
_STANDING = ATTACK | SMART | STOP
_BASIC = _STANDING | MOVE | PATROL | HOLD
# What BuildMarines leaves on every card but the marine's.
_KEPT = GATHER | RETURN | BUILD_DEPOT | BUILD_BARRACKS | TRAIN_SCV | TRAIN_MARINE | RALLY_WORKERS
_FOR_THE_ENEMY = _BASIC | HEAL | ABILITIES | LOAD | UNLOAD_ALL  # as it has no economy


@rule
def product_of(command: int) -> int:
    """The kind that it trains or builds."""
    for index in range(len(_PRODUCTS)):
        if _PRODUCTS[index, 1] == command:
            return _PRODUCTS[index, 0]
    return NO_KIND


@rule
def card_of(world: World, unit: Unit) -> int:
    """The commands that a unit can take now."""
    data = KINDS[unit.kind]
    obeys = unit.side == OWN or (unit.side == ENEMY and world.cheats.control_enemy)
    if not obeys or unit.busy_until > world.loop or unit.carrier != NOBODY:
        return 0
    if data.army:
        card = (_STANDING if data.anchored else _BASIC) | HEAL * (data.heal_rate > 0)
        return card | ABILITY_COMMANDS[data.ability] * can_use_ability(world, unit)
    card = _civil_card(world, unit) & ~world.withheld
    if unit.side == ENEMY:
        return card & _FOR_THE_ENEMY
    return card & _KEPT if world.stripped_cards else card


@rare_rule
def _civil_card(world: World, unit: Unit) -> int:
    data = KINDS[unit.kind]
    if data.worker:
        card = _BASIC | GATHER | _affordable(world, unit)
        return (
            card | RETURN * (unit.carrying != NOTHING) | HALT * (unit.orders[0].kind == CONSTRUCT)
        )
    if not unit.finished:
        return CANCEL | HALT
    if unit.top_speed > 0:
        return _BASIC & ~ATTACK | LAND * data.building
    if data.trains:
        card = (RALLY_WORKERS if data.takes_resources else RALLY_UNITS) | _affordable(world, unit)
        return card | (CANCEL_LAST if unit.queue_length > 0 else LIFT)
    return _bunker_card(world, unit) if data.cargo_room > 0 else _STANDING * (data.damage > 0)


@rule
def _affordable(world: World, maker: Unit) -> int:
    card = 0
    for index in range(len(_PRODUCTS)):
        kind, command = _PRODUCTS[index, 0], _PRODUCTS[index, 1]
        if KINDS[kind].maker == maker.kind and can_afford(world, kind):
            requires = KINDS[kind].requires
            is_met = requires == NO_KIND or world.finished_kinds >> requires & 1 != 0
            card |= command * (is_met or world.cheats.tech_tree)
    return card


@rule
def _bunker_card(world: World, bunker: Unit) -> int:
    card = LOAD * (cargo_of(world, bunker) < KINDS[bunker.kind].cargo_room)
    for slot in range(world.slots_used):
        if is_inside(world.units[slot], bunker):
            card |= UNLOAD_ALL | ATTACK | STIM * can_use_ability(world, world.units[slot])
    return card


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
        if is_army(unit):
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
    elif card & UNLOAD_ALL:
        offered |= UNLOAD
    world.offered = offered | card
