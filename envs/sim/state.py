"""The whole state of one game, as a record without pointers.

World coordinates have their origin at the bottom left and y up. Units name one another by slot.
"""

from typing import Annotated

import numpy as np

from sc2a2c.envs.sim.guesses import GUESSES
from sc2a2c.envs.sim.records import Flag, Real, Small, Whole, dtype_of
from sc2a2c.envs.sim.units.kinds import KIND_COUNT
from sc2a2c.envs.spec import ARGUMENT, MAX_UNITS, UNIT

MAP_SIZE = 64
CELL_COUNT = MAP_SIZE * MAP_SIZE
MAX_ORDERS = 12
MAX_MISSILES = 32
NOBODY = -1

# Order kinds.
IDLE, MOVE, FOLLOW, ATTACK_MOVE, ATTACK, PATROL, HOLD, GATHER, RETURN, BUILD, CONSTRUCT = range(11)
# Phases of a GATHER order.
APPROACHING, HARVESTING, PAUSING, RETURNING = range(4)
# What a worker carries.
NOTHING, MINERALS, GAS = range(3)


class Order:
    kind: Small
    target: Small
    product: Small  # the kind that a BUILD order has paid for
    x: Real
    y: Real


class Route:
    planned: Flag
    direct: Flag  # otherwise the waypoint leads round a building
    layout: Whole  # the `World.layout` that it was planned for
    goal_x: Real
    goal_y: Real
    waypoint_x: Real
    waypoint_y: Real
    closest: Real  # the least distance so far, to notice a stall
    stalled: Small
    side: Small  # +1 or -1 while sliding round a unit


class Unit:
    alive: Flag
    selected: Flag
    hidden: Flag  # inside a refinery
    ghost: Flag  # at work, passing through other units
    walking: Flag
    planted: Flag  # firing or holding: it cannot be pushed
    jostled: Flag  # may overlap a neighbour
    displaced: Flag  # may overlap a building
    finished: Flag
    training: Flag  # the queue's first entry has its supply
    slot: Small
    serial: Whole  # unlike a slot, never given again
    kind: Small
    side: Small  # OWN, NEUTRAL or ENEMY
    groups: Small  # a bit for each control group
    x: Real
    y: Real
    facing_x: Real
    facing_y: Real
    speed: Real
    health: Real
    cooldown: Real
    windup: Real  # loops until a started attack lands
    standstill: Real  # loops until it walks unbidden: a backswing, or a slow reaction
    next_call: Whole  # the loop from which it may call for help again
    target: Small
    killer_kind: Small
    home_x: Real  # where it was last left, and a patrol's other end
    home_y: Real
    phase: Small
    timer: Real
    carrying: Small
    load: Small
    resource: Small  # a worker's last field; a refinery's geyser
    worker: Small  # who is harvesting or building this
    contents: Small
    progress: Small  # loops of construction, then of training
    queue_length: Small
    order_count: Small
    route: Annotated[Route, dtype_of(Route)]
    rally: Annotated[Order, dtype_of(Order)]
    orders: Annotated[list[Order], (dtype_of(Order), MAX_ORDERS)]


class Missile:
    target: Small
    shooter: Small
    shooter_kind: Small
    x: Real
    y: Real


class Roster:
    count: Whole
    slots: Annotated[list[int], (np.int16, MAX_UNITS)]


class Search:
    """Working space for finding a path, by cell."""

    cost: Annotated[np.ndarray, (np.int16, CELL_COUNT)]
    parent: Annotated[np.ndarray, (np.int16, CELL_COUNT)]
    queue: Annotated[np.ndarray, (np.int16, CELL_COUNT)]


class Box:
    left: Real
    right: Real
    bottom: Real
    top: Real


class Balance:
    command_center_supply: Small
    command_center_cost: Small


_Roster = Annotated[Roster, dtype_of(Roster)]
_Guesses = Annotated[np.ndarray, (np.float32, len(GUESSES))]
_CellBits = Annotated[np.ndarray, (np.int64, MAP_SIZE)]  # bit x of row y


class World:
    # Fixed by the map and the seed.
    map_index: Small
    fog: Flag  # and a free camera
    stripped_cards: Flag
    time_limit: Whole
    playable: Annotated[Box, dtype_of(Box)]
    balance: Annotated[Balance, dtype_of(Balance)]
    guess_low: _Guesses
    guess_high: _Guesses

    random_state: Annotated[np.uint64, np.uint64]
    episode_seed: Annotated[np.uint64, np.uint64]  # the random state that this episode began with
    spawned: Whole
    guesses: _Guesses
    loop: Whole
    score: Whole
    defeated: Flag
    minerals: Whole
    gas: Whole
    collected: Whole
    camera_x: Real
    camera_y: Real
    offered: Whole  # a bit for each command
    last_idle_worker: Small
    last_action: Annotated[np.ndarray, (np.int32, 1 + len(ARGUMENT))]

    # The census: derived from the units whenever one comes, goes or is finished.
    census_due: Flag
    layout_changed: Flag
    layout: Whole  # counts changes to the cells
    supply_cap: Small
    army_supply: Small
    worker_supply: Small
    has_depot: Flag
    living: Annotated[np.ndarray, (np.int16, KIND_COUNT)]
    mobile_units: _Roster
    structures: _Roster
    own: _Roster
    enemies: _Roster
    cells: Annotated[np.ndarray, (np.int16, (MAP_SIZE, MAP_SIZE))]  # [y, x]: whose footprint

    in_sight: _CellBits
    explored: _CellBits
    deaths_due: Flag
    deaths: Annotated[np.ndarray, (np.int16, KIND_COUNT)]
    kills: Annotated[np.ndarray, (np.int16, (KIND_COUNT, KIND_COUNT))]  # [killer, victim]
    marines_trained: Whole
    missile_count: Small
    missiles: Annotated[list[Missile], (dtype_of(Missile), MAX_MISSILES)]
    slots_used: Whole  # no living unit has a slot from this one on
    units: Annotated[list[Unit], (dtype_of(Unit), MAX_UNITS)]
    search: Annotated[Search, dtype_of(Search)]
    unit_row: Annotated[np.ndarray, (np.float32, len(UNIT))]  # working space for the unit list


WORLD = dtype_of(World)
