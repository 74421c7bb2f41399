"""The game's unit data (version 4.10), in world units and game loops."""

from typing import cast

import numpy as np

from sc2a2c.envs.sim.records import Flag, Real, Small, dtype_of

SECOND = 16.0  # loops
TURN_PER_LOOP = np.radians(62.5)
MAX_SUPPLY = 200


class Kind:
    type_id: Small
    health: Real
    armour: Real
    regeneration: Real
    light: Flag
    invulnerable: Flag
    radius: Real
    minimap_radius: Real
    draw_rank: Small  # the higher covers the lower
    speed: Real
    acceleration: Real  # 0 for instant
    damage: Real
    light_bonus: Real
    weapon_range: Real
    scan_range: Real
    period: Real
    damage_point: Real
    backswing: Real
    missile_speed: Real  # 0 for instant
    half_width: Real  # of the footprint; 0 for what has none
    half_height: Real
    corner_cut: Real
    cost: Small
    build_loops: Small
    supply_given: Small


# In a mixed selection, the earliest kind leads.
(
    MARINE, SCV, ZERGLING, BANELING, ROACH,
    COMMAND_CENTER, BARRACKS, SUPPLY_DEPOT, REFINERY,
    MINERAL_FIELD, GEYSER, BEACON, SHARD,
) = range(13)  # fmt: skip
DRAW_RANKS = 5

_Row = dict[str, float]


def _mobile(type_id: int, health: int, speed: float, radius: float = 0.375, **more: float) -> _Row:
    body = {"radius": radius, "minimap_radius": radius, "draw_rank": 2, "speed": speed / SECOND}
    return {"type_id": type_id, "health": health, **body, **more}


def _weapon(
    damage: int,
    reach: float,
    period: float,
    *,
    damage_point: float = 0.167,
    backswing: float = 0.5,
    scan: float = 5.0,
) -> _Row:
    times = {"period": period, "damage_point": damage_point, "backswing": backswing}
    loops = {name: seconds * SECOND for name, seconds in times.items()}
    return {"damage": damage, "weapon_range": reach, "scan_range": scan, **loops}


def _thing(type_id: int, health: int, radius: float, minimap_radius: float, **more: float) -> _Row:
    body = {"radius": radius, "minimap_radius": minimap_radius}
    return {"type_id": type_id, "health": health, **body, **more}


def _footprint(width: int, height: int, corner_cut: float) -> _Row:
    return {"half_width": width / 2, "half_height": height / 2, "corner_cut": corner_cut}


def _building(cells: int, corner_cut: float, cost: int, build_loops: int) -> _Row:
    return _footprint(cells, cells, corner_cut) | {
        "armour": 1, "cost": cost, "build_loops": build_loops,
    }  # fmt: skip


_ZERG = {"regeneration": 0.2734 / SECOND}

# fmt: off
_TABLE = {
    MARINE: _mobile(48, 45, 2.25, light=True, cost=50, build_loops=400)
        | _weapon(6, 5, 0.8608, damage_point=0.05, backswing=0.75, scan=5.5),
    SCV: _mobile(45, 45, 2.8125, light=True, cost=50, build_loops=272, acceleration=2.5 / SECOND**2)
        | _weapon(5, 0.1, 1.5),
    ZERGLING: _mobile(105, 35, 2.9531, light=True, **_ZERG) | _weapon(5, 0.1, 0.696),
    BANELING: _mobile(9, 30, 2.5, light_bonus=15, **_ZERG) | _weapon(20, 0.25, 1, damage_point=0),
    ROACH: _mobile(110, 145, 2.25, 0.5, armour=1, missile_speed=18.75 / SECOND, **_ZERG)
        | _weapon(16, 4, 2.0),
    COMMAND_CENTER: _thing(18, 1500, 2.75, 2.5, draw_rank=1, supply_given=15)
        | _building(5, 1.5, 400, 1600),
    SUPPLY_DEPOT: _thing(19, 400, 1.25, 1.25, draw_rank=1, supply_given=8)
        | _building(2, 0.5, 100, 480),
    BARRACKS: _thing(21, 1000, 1.8125, 1.75, draw_rank=1) | _building(3, 0.5, 150, 1040),
    REFINERY: _thing(20, 500, 1.6875, 1.5, draw_rank=3) | _building(3, 0.5, 75, 480),
    MINERAL_FIELD: _thing(341, 10000, 1.125, 0.75, invulnerable=True) | _footprint(2, 1, 0),
    GEYSER: _thing(342, 10000, 1.5, 1.5, invulnerable=True) | _footprint(3, 3, 0.5),
    BEACON: _thing(317, 25, 1.875, 1.875, invulnerable=True, draw_rank=4),
    SHARD: _thing(1680, 10, 0.5, 0.375, invulnerable=True),
}
# fmt: on
KIND_COUNT = len(_TABLE)


def _as_records() -> list[Kind]:
    records = np.zeros(KIND_COUNT, dtype_of(Kind)).view(np.recarray)
    for kind, row in _TABLE.items():
        for name, value in row.items():
            records[name][kind] = value
    return cast(list[Kind], records)


KINDS = _as_records()
