"""The rules of every scenario. They read its `Script`, so a new scenario compiles nothing."""

import math

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.combat.targeting import can_hit, foes_of
from sc2a2c.envs.sim.economy.mining import FIELD_MINERALS, GEYSER_GAS
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.maps import pickups
from sc2a2c.envs.sim.movement.geometry import FAR, distance_to
from sc2a2c.envs.sim.observation.view import HALF_SCREEN, move_camera
from sc2a2c.envs.sim.rng import point_in
from sc2a2c.envs.sim.state import (
    ATTACK,
    ATTACK_MOVE,
    CHARGE,
    HUNT,
    NOBODY,
    SPREAD,
    WALL,
    Unit,
    World,
)
from sc2a2c.envs.sim.units.kinds import (
    BEACON,
    GEYSER,
    KIND_COUNT,
    KINDS,
    MINERAL_FIELD,
    REFINERY,
    SECOND,
    SHARD,
)
from sc2a2c.envs.sim.units.orders import give_order
from sc2a2c.envs.sim.units.placement import pack, scatter
from sc2a2c.envs.sim.units.population import has_room, spawn, take_census
from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN

_HUNT_PERIOD = int(SECOND / 2)
_MAX_SCORE = 2e9  # it is kept in 32 bits


@rule
def start(world: World) -> None:
    world.minerals, world.gas = world.script.minerals, world.script.gas
    line_up(world, True)
    if world.own.count > 0:
        _show_the_agents_units(world)


@rule
def line_up(world: World, everyone: bool) -> None:
    """Create every group, or only what there is to clear. The others stand round the buildings."""
    script, first_serial = world.script, world.spawned + 1
    for stage in range(4):
        for index in range(script.group_count):
            group, data = script.groups[index], KINDS[script.groups[index].kind]
            is_placed_exactly = group.packed and group.count == 1
            its_stage = 1 - is_placed_exactly if data.half_width > 0 else 2 + (data.speed == 0)
            if its_stage == stage and (everyone or group.side == ENEMY or group.kind == SHARD):
                for member in range(group.count):
                    _add_unit(world, index, member)
    _give_first_orders(world, first_serial)


@rule
def _add_unit(world: World, index: int, member: int) -> None:
    take_census(world)
    group, geyser = world.script.groups[index], NOBODY
    x, y = group.area.left, group.area.bottom
    below = world.cells[int(y), int(x)]
    if (
        group.kind == REFINERY
        and group.packed
        and below != NOBODY
        and world.units[below].kind == GEYSER
    ):
        geyser, x, y = below, world.units[below].x, world.units[below].y
    elif group.packed:
        x, y = pack(world, group.kind, x, y, member)
    else:
        x, y = scatter(world, group.kind, group.area, WALL, _apart(group.kind))
    if math.isnan(x) or not has_room(world):
        return
    if group.kind == REFINERY and geyser == NOBODY:
        geyser = spawn(world, GEYSER, NEUTRAL, x, y).slot
        world.units[geyser].contents = GEYSER_GAS
        if not has_room(world):
            return
    unit = spawn(world, group.kind, group.side, x, y)
    unit.origin, unit.passive, unit.hunts = index, group.passive, group.tactic == HUNT
    unit.health = unit.max_health = group.life
    unit.top_speed, unit.resource = group.speed, geyser
    unit.selected = group.side == OWN and group.speed > 0
    unit.contents = FIELD_MINERALS * (unit.kind == MINERAL_FIELD) + GEYSER_GAS * (
        unit.kind == GEYSER
    )
    if unit.kind == SHARD:
        pickups.lay_shard(world, unit)


@rule
def _apart(kind: int) -> float:
    return pickups.BEACON_APART * (kind == BEACON) + pickups.SHARD_APART * (kind == SHARD)


@rule
def _give_first_orders(world: World, first_serial: int) -> None:
    take_census(world)
    script, turn = world.script, 0
    for index in range(script.group_count):
        group = script.groups[index]
        if group.tactic != CHARGE and group.tactic != SPREAD:
            continue
        x, y = point_in(world, group.goal)
        centre_x, centre_y, keep = _formation(world, index, first_serial)
        for member in range(world.mobile_units.count):
            unit = world.units[world.mobile_units.slots[member]]
            if unit.origin != index or unit.serial < first_serial:
                continue
            foes = foes_of(world, unit)
            if group.tactic == CHARGE:
                goal_x, goal_y = x + (unit.x - centre_x) * keep, y + (unit.y - centre_y) * keep
                give_order(world, unit, ATTACK_MOVE, NOBODY, goal_x, goal_y, False)
            elif foes.count > 0:
                _send_against(world, unit, world.units[foes.slots[turn % foes.count]])
                turn += 1


@rule
def _formation(world: World, index: int, first_serial: int) -> tuple[float, float, float]:
    """Groups of one side that charge the same point keep their shape, if they start together."""
    script, group = world.script, world.script.groups[index]
    left, right, bottom, top = FAR, -FAR, FAR, -FAR
    total_x, total_y, count = 0.0, 0.0, 0
    for member in range(world.mobile_units.count):
        unit = world.units[world.mobile_units.slots[member]]
        if unit.serial < first_serial or unit.side != group.side:
            continue
        its = script.groups[unit.origin]
        same_goal = its.goal.left == group.goal.left and its.goal.bottom == group.goal.bottom
        if its.tactic == CHARGE and same_goal:
            left, right = min(left, unit.x), max(right, unit.x)
            bottom, top = min(bottom, unit.y), max(top, unit.y)
            total_x, total_y, count = total_x + unit.x, total_y + unit.y, count + 1
    is_narrow = max(right - left, top - bottom) <= world.guesses[guess.FORMATION_WIDTH]
    return total_x / count, total_y / count, world.guesses[guess.FORMATION_KEEP] * is_narrow


@rule
def _send_against(world: World, unit: Unit, foe: Unit) -> None:
    kind, target = (ATTACK, foe.slot) if can_hit(unit, foe) else (ATTACK_MOVE, NOBODY)
    give_order(world, unit, kind, target, foe.x, foe.y, False)


@rule
def _show_the_agents_units(world: World) -> None:
    """A free camera starts on the first of them, unless it shows them all already."""
    for index in range(world.own.count):
        unit = world.units[world.own.slots[index]]
        if max(abs(unit.x - world.camera_x), abs(unit.y - world.camera_y)) > HALF_SCREEN:
            first = world.units[world.own.slots[0]]
            move_camera(world, first.x, first.y)
            return


@rule
def update(world: World) -> None:
    take_census(world)
    if world.living[SHARD] > 0:
        pickups.collect_shards(world)
    if world.living[BEACON] > 0:
        _reach_beacons(world)
    if world.loop % _HUNT_PERIOD == 0:
        _hunt(world)
    world.defeated = world.own.count == 0
    is_cleared = world.script.has_goal and world.enemies.count + world.living[SHARD] == 0
    if is_cleared and not world.defeated and not world.endless:
        if world.script.respawns:
            world.waves_cleared += 1
            line_up(world, False)
        else:
            world.waves_cleared, world.won = 1, True
    world.score = round(min(max(_points(world), -_MAX_SCORE), _MAX_SCORE))


@rule
def _reach_beacons(world: World) -> None:
    """One that is reached moves to where its finder can walk: in its box, if it has one."""
    for slot in range(world.slots_used):
        beacon = world.units[slot]
        if not (beacon.alive and beacon.kind == BEACON and beacon.origin != NOBODY):
            continue
        found_by = pickups.finder(world, beacon, pickups.BEACON_REACH)
        if found_by == NOBODY:
            continue
        world.pickups += 1
        group, unit = world.script.groups[beacon.origin], world.units[found_by]
        box, region = (
            world.playable if group.packed else group.area,
            world.regions[int(unit.y), int(unit.x)],
        )
        x, y = scatter(world, BEACON, box, region, pickups.BEACON_APART)
        if not math.isnan(x):
            beacon.x, beacon.y = x, y


@rule
def _hunt(world: World) -> None:
    for index in range(world.mobile_units.count):
        unit = world.units[world.mobile_units.slots[index]]
        if not unit.hunts or unit.order_count > 0 or unit.target != NOBODY:
            continue
        foes, prey, nearest = foes_of(world, unit), NOBODY, FAR
        for member in range(foes.count):
            foe = world.units[foes.slots[member]]
            distance = distance_to(unit, foe.x, foe.y)
            if distance < nearest and (can_hit(unit, foe) or KINDS[unit.kind].damage == 0):
                prey, nearest = foe.slot, distance
        if prey != NOBODY:
            _send_against(world, unit, world.units[prey])


@rule
def _points(world: World) -> float:
    script, theirs = world.script, world.tallies[ENEMY]
    points = script.kill * theirs.deaths + script.loss * world.tallies[OWN].deaths
    points += script.damage * (theirs.life_lost + theirs.shield_lost)
    points += script.win * world.waves_cleared + script.pickup * world.pickups
    for kind in range(KIND_COUNT):
        points += script.trained[kind] * world.produced[kind]
    return points + script.collected * world.collected
