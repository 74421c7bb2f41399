"""The game's unit data (version 4.10), in world units and game loops.

A kind is a row of this table. Rules ask for a kind's traits, so a plain new type is one more row.
"""

from collections.abc import Mapping
from typing import cast

import numpy as np

from sc2a2c.envs.sim.records import Flag, Real, Small, dtype_of

SECOND = 16.0  # loops
TURN_PER_LOOP = np.radians(62.5)
MAX_SUPPLY = 200
NO_KIND = -1
DRAW_RANKS = 6
# How near a small unit's centre comes to a wall. None needs more than a half, so all fit a lane.
WALL_MARGIN = 0.3125

# Attributes, a bit each.
LIGHT, ARMOURED, BIOLOGICAL, MECHANICAL, MASSIVE = (1 << bit for bit in range(5))
# Units collide only within a layer. A tall unit steps over cliffs, and anti-air weapons reach it.
GROUND, TALL, AIR, PICKUP = range(4)


class Kind:
    type_id: Small
    health: Real
    armour: Real
    regeneration: Real
    shield: Real
    energy: Real  # at birth
    max_energy: Real
    attributes: Small
    invulnerable: Flag
    layer: Small
    radius: Real
    wall_margin: Real
    minimap_radius: Real
    draw_rank: Small  # the higher covers the lower
    sight: Real
    speed: Real
    acceleration: Real  # 0 for instant

    army: Flag  # `select_army` takes it
    worker: Flag  # it gathers and builds
    building: Flag
    takes_resources: Flag

    damage: Real  # of each hit; 0 for no weapon
    bonus: Real
    bonus_against: Small  # attributes
    building_damage: Real  # in place of the rest, if not 0
    hits: Small
    hit_interval: Real
    hits_air: Flag
    weapon_range: Real
    range_slop: Real  # extra range for an attack that has started
    scan_range: Real
    period: Real
    melee_period: Real  # in place of `period` against a target that it touches
    damage_point: Real
    backswing: Real
    missile_speed: Real  # 0 for instant
    turret: Flag  # it need not turn to fire, and picks targets whenever it halts
    beam_length: Real  # each hit sweeps a line this long across the target
    blast_radius: Real  # it attacks by bursting, and bursts however it dies
    heal_rate: Real  # it heals friends within `weapon_range`

    half_width: Real  # of the footprint; 0 for what has none
    half_height: Real
    corner_cut: Real
    cost: Small
    gas_cost: Small
    supply: Real
    build_loops: Small
    supply_given: Small
    product: Small  # the kind that it trains
    other_form: Small  # the kind that it becomes by lifting off or landing


_Row = dict[str, float]
_ROWS: dict[str, _Row] = {}


def _kind(name: str, type_id: int, health: int, *parts: Mapping[str, float], **more: float) -> int:
    """`name` is pysc2's."""
    row = {"type_id": type_id, "health": health, "product": NO_KIND, "other_form": NO_KIND}
    _ROWS[name] = row | {key: value for part in (*parts, more) for key, value in part.items()}
    return len(_ROWS) - 1


def _body(radius: float, minimap_radius: float, draw_rank: int = 0) -> _Row:
    sizes = {"radius": radius, "minimap_radius": minimap_radius, "wall_margin": WALL_MARGIN}
    return sizes | {"draw_rank": draw_rank}


def _mobile(speed: float, radius: float, sight: int, attributes: int, armour: int = 0) -> _Row:
    traits = {"sight": sight, "attributes": attributes, "armour": armour, "army": True}
    return _body(radius, radius, 2) | {"speed": speed / SECOND, **traits}


def _flying(acceleration: float) -> _Row:
    return {"layer": AIR, "draw_rank": 5, "acceleration": acceleration / SECOND**2}


def _weapon(
    damage: int,
    reach: float,
    period: float,
    *,
    point: float = 0.167,
    backswing: float = 0.5,
    missile: float = 0.0,
) -> _Row:
    times = {
        "period": period,
        "melee_period": period,
        "damage_point": point,
        "backswing": backswing,
    }
    ranges = {"weapon_range": reach, "scan_range": max(5, reach + 0.5), "range_slop": 1}
    loops = {name: seconds * SECOND for name, seconds in times.items()}
    return {"damage": damage, "hits": 1, "missile_speed": missile / SECOND, **ranges, **loops}


def _bonus(damage: int, against: int) -> _Row:
    return {"bonus": damage, "bonus_against": against}


def _price(minerals: int, gas: int = 0, supply: float = 0, loops: int = 0) -> _Row:
    return {"cost": minerals, "gas_cost": gas, "supply": supply, "build_loops": loops}


def _footprint(width: int, height: int, corner_cut: float) -> _Row:
    return {"half_width": width / 2, "half_height": height / 2, "corner_cut": corner_cut}


_ZERG = {"regeneration": 0.2734 / SECOND}
_BUILDING = {"building": True, "armour": 1, "sight": 9, "attributes": ARMOURED | MECHANICAL}
_LIFTED = _BUILDING | _flying(1.3125) | {"speed": 0.9375 / SECOND}
_INERT = {"invulnerable": True}
_COMMAND_CENTER = _body(2.75, 2.5, 1) | _price(400, loops=1600) | {"supply_given": 15}
_BARRACKS = _body(1.8125, 1.75, 1) | _price(150, loops=1040)

# fmt: off
MARINE = _kind(
    "Marine", 48, 45, _mobile(2.25, 0.375, 9, LIGHT | BIOLOGICAL), _price(50, 0, 1, 400),
    _weapon(6, 5, 0.8608, point=0.05, backswing=0.75), hits_air=True)
SCV = _kind(
    "SCV", 45, 45, _mobile(2.8125, 0.375, 8, LIGHT | BIOLOGICAL | MECHANICAL), _weapon(5, 0.1, 1.5),
    _price(50, 0, 1, 272), acceleration=2.5 / SECOND**2, army=False, worker=True)
ZERGLING = _kind(
    "Zergling", 105, 35, _mobile(2.9531, 0.375, 8, LIGHT | BIOLOGICAL), _ZERG, _price(25, 0, 0.5),
    _weapon(5, 0.1, 0.696))
BANELING = _kind(
    "Baneling", 9, 30, _mobile(2.5, 0.375, 8, BIOLOGICAL), _ZERG, _price(50, 25, 0.5),
    _weapon(20, 0.25, 1, point=0), _bonus(15, LIGHT), building_damage=80, blast_radius=2.2)
ROACH = _kind(
    "Roach", 110, 145, _mobile(2.25, 0.5, 9, ARMOURED | BIOLOGICAL, 1), _ZERG, _price(75, 25, 2),
    _weapon(16, 4, 2.0, missile=18.75))
COMMAND_CENTER = _kind(
    "CommandCenter", 18, 1500, _COMMAND_CENTER, _BUILDING, _footprint(5, 5, 1.5), sight=11,
    takes_resources=True, product=SCV)
BARRACKS = _kind("Barracks", 21, 1000, _BARRACKS, _BUILDING, _footprint(3, 3, 0.5), product=MARINE)
SUPPLY_DEPOT = _kind(
    "SupplyDepot", 19, 400, _body(1.25, 1.25, 1), _BUILDING, _footprint(2, 2, 0.5),
    _price(100, loops=480), supply_given=8)
REFINERY = _kind(
    "Refinery", 20, 500, _body(1.6875, 1.5, 3), _BUILDING, _footprint(3, 3, 0.5),
    _price(75, loops=480))
MINERAL_FIELD = _kind("MineralField", 341, 10000, _body(1.125, 0.75), _INERT, _footprint(2, 1, 0))
GEYSER = _kind("VespeneGeyser", 342, 10000, _body(1.5, 1.5), _INERT, _footprint(3, 3, 0.5))
BEACON = _kind("Beacon", 317, 25, _body(1.875, 1.875, 4), _INERT, layer=PICKUP)
SHARD = _kind("MineralShard", 1680, 10, _body(0.5, 0.375), _INERT, layer=PICKUP)
FLYING_COMMAND_CENTER = _kind("CommandCenterFlying", 36, 1500, _COMMAND_CENTER, _LIFTED, sight=11)
FLYING_BARRACKS = _kind("BarracksFlying", 46, 1000, _BARRACKS, _LIFTED)
STALKER = _kind(
    "Stalker", 74, 80, _mobile(2.9531, 0.625, 10, ARMOURED | MECHANICAL, 1), _price(125, 50, 2),
    _weapon(13, 6, 1.87, missile=18.75), _bonus(5, ARMOURED), shield=80, hits_air=True,
    wall_margin=0.4375)
ZEALOT = _kind(
    "Zealot", 73, 100, _mobile(2.25, 0.5, 9, LIGHT | BIOLOGICAL, 1), _price(100, 0, 2),
    _weapon(8, 0.1, 1.2, point=0), shield=50, hits=2, hit_interval=4)
COLOSSUS = _kind(
    "Colossus", 4, 200, _mobile(2.25, 1, 10, ARMOURED | MECHANICAL | MASSIVE, 1),
    _price(300, 200, 6), _weapon(10, 7, 1.5), _bonus(5, LIGHT), shield=150, layer=TALL, draw_rank=3,
    hits=2, beam_length=2.5, range_slop=0, turret=True, wall_margin=0.5)
MARAUDER = _kind(
    "Marauder", 51, 125, _mobile(2.25, 0.5625, 10, ARMOURED | BIOLOGICAL, 1), _price(100, 25, 2),
    _weapon(10, 6, 1.5, point=0, backswing=0, missile=20), _bonus(10, ARMOURED))
MEDIVAC = _kind(
    "Medivac", 54, 150, _mobile(2.5, 0.75, 11, ARMOURED | MECHANICAL, 1), _flying(2.25),
    _price(100, 100, 2), energy=50, max_energy=200, heal_rate=9 / SECOND, weapon_range=4,
    scan_range=6)
HYDRALISK = _kind(
    "Hydralisk", 107, 90, _mobile(2.25, 0.625, 9, LIGHT | BIOLOGICAL), _ZERG, _price(100, 50, 2),
    _weapon(12, 5, 0.825, point=0.208, missile=40), melee_period=0.75 * SECOND, hits_air=True)
SPINE_CRAWLER = _kind(  # its missile starts at 12 and gains 140 a second: 28 is the mean over 7
    "SpineCrawler", 98, 300, _body(1.125, 0.875, 1), _BUILDING, _footprint(2, 2, 0.5), _ZERG,
    _price(150), _weapon(25, 7, 1.85, point=0.333, missile=28), _bonus(5, ARMOURED), armour=2,
    sight=11, attributes=ARMOURED | BIOLOGICAL, scan_range=7, range_slop=0, turret=True)
# fmt: on

KIND_NAMES = tuple(_ROWS)
KIND_COUNT = len(_ROWS)


def _as_records() -> list[Kind]:
    records = np.zeros(KIND_COUNT, dtype_of(Kind)).view(np.recarray)
    for kind, row in enumerate(_ROWS.values()):
        for name, value in row.items():
            records[name][kind] = value
    for forms in ([COMMAND_CENTER, FLYING_COMMAND_CENTER], [BARRACKS, FLYING_BARRACKS]):
        records["other_form"][forms] = forms[::-1]
    return cast(list[Kind], records)


KINDS = _as_records()
