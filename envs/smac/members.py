"""Creates SMACv2's teams, numbers the units as SMAC does, and keeps their records up to date."""

import numpy as np

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.kernels import settle
from sc2a2c.envs.sim.maps.scenario_rules import seat_player
from sc2a2c.envs.sim.sides import as_seen, swap_sides
from sc2a2c.envs.sim.state import NOBODY, Unit, World
from sc2a2c.envs.sim.units import kinds
from sc2a2c.envs.sim.units.kinds import KIND_COUNT, KIND_NAMES, KINDS
from sc2a2c.envs.sim.units.placement import pack
from sc2a2c.envs.sim.units.population import spawn
from sc2a2c.envs.sim.units.traits import PICKUP
from sc2a2c.envs.smac.copies import ALLY_LIFE, ALLY_SPEED
from sc2a2c.envs.smac.jit import kernel
from sc2a2c.envs.smac.records import Battle, Member, Records, Rules
from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN

_LONGEST_COOLDOWNS = {
    kinds.MARAUDER: 25, kinds.STALKER: 35, kinds.ZEALOT: 22, kinds.COLOSSUS: 24,
    kinds.HYDRALISK: 10, kinds.ZERGLING: 11, kinds.BANELING: 1,
}  # fmt: skip
COOLDOWN_SCALES = np.array([_LONGEST_COOLDOWNS.get(kind, 15) for kind in range(KIND_COUNT)])
_ALPHABETICAL = np.argsort(np.argsort(KIND_NAMES))  # as the ids of SMAC's allies are


@kernel
def create_teams(worlds: list[World], line_up: np.ndarray, allies: int) -> None:
    """In the first world. `line_up[U, 3]` has each unit's kind and place, the allies first."""
    world = worlds[0]
    for index in range(len(line_up)):
        kind, is_ally = int(line_up[index, 0]), index < allies
        place = np.float64(line_up[index, 1]), np.float64(line_up[index, 2])
        side = OWN if is_ally else ENEMY
        orientation = world.script.orientations[side]
        x, y = pack(world, kind, KINDS[kind].radius, place[0], place[1], 0, orientation, NEUTRAL)
        unit = spawn(world, kind, side, x, y)
        unit.passive = is_ally or world.has_two_players
        unit.hunts = not unit.passive
        if unit.passive:
            unit.health = unit.max_health = ALLY_LIFE[kind]
            unit.top_speed = ALLY_SPEED[kind]
        settle(world)
    world.wave_is_on = True
    for _ in range(0 if world.endless else 1 + world.has_two_players):
        seat_player(world)
        if world.has_two_players:
            swap_sides(world)
        settle(world)


@kernel
def begin_battles(worlds: list[World], records: Records, chosen: np.ndarray) -> None:
    rules = records.rules[0]
    for game in range(len(worlds)):
        if not chosen[game]:
            continue
        world, battle, members = worlds[game], records.battles[game], records.members[game]
        _number_allies(world, rules, members)
        for member in members[rules.allies :]:
            member.alive = False
        battle.steps = battle.spawned = battle.dead_allies = battle.dead_enemies = 0
        battle.score = 0.0
        number_newcomers(world, battle, rules, members)
        battle.terminated = battle.timed_out = battle.won = False
        if battle.best_return == 0:
            battle.best_return = rules.reward_win
            for enemy in members[rules.allies : rules.allies + rules.enemies]:
                worth = enemy.max_life + enemy.max_shield + rules.reward_death_value
                battle.best_return += worth * enemy.alive


@rule
def _number_allies(world: World, rules: Rules, members: list[Member]) -> None:
    """By type and place."""
    for index in range(rules.allies):
        place = 0
        if index < world.own.count:
            unit = world.units[world.own.slots[index]]
            for other in range(world.own.count):
                place += _key(world, world.units[world.own.slots[other]]) < _key(world, unit)
            _enlist(world, members[place], unit, rules)
        else:  # it found no room, or the other player has more units
            members[index].alive, members[index].last_action = False, NOBODY


@rule
def _key(world: World, unit: Unit) -> tuple[int, float, float, int]:
    x, y = as_seen(world, np.float64(unit.x), np.float64(unit.y))
    return _ALPHABETICAL[unit.kind], x, y, unit.slot


@rule
def number_newcomers(world: World, battle: Battle, rules: Rules, members: list[Member]) -> None:
    """They take the free places, in the order in which the game's observation lists them."""
    if battle.spawned == world.spawned:
        return
    known, battle.spawned = battle.spawned, world.spawned
    for index in range(world.listing.count):
        unit = world.units[world.listing.slots[index]]
        has_a_row = unit.side != NEUTRAL or KINDS[unit.kind].layer == PICKUP
        if has_a_row and unit.serial > known and not _find_a_place(world, unit, rules, members):
            battle.spawned = min(battle.spawned, unit.serial - 1)


@rule
def _find_a_place(world: World, unit: Unit, rules: Rules, members: list[Member]) -> bool:
    split, free = rules.allies + rules.enemies, NOBODY
    first, end = (rules.allies + 0, split) if unit.side == ENEMY else (split, len(members))
    if unit.side == OWN:
        first, end = 0, rules.allies
    for place in range(end - 1, first - 1, -1):
        if not members[place].alive:
            free = place
        elif members[place].serial == unit.serial:
            return True
    if free != NOBODY:
        _enlist(world, members[free], unit, rules)
    return free != NOBODY


@rule
def _note_kind(member: Member, unit: Unit, rules: Rules) -> None:
    columns = rules.ally_columns if unit.side == OWN else rules.enemy_columns
    member.kind, member.type_column = unit.kind, columns[unit.kind]
    member.sight, member.reach = rules.sights[unit.kind], rules.reaches[unit.kind]


@rule
def _enlist(world: World, member: Member, unit: Unit, rules: Rules) -> None:
    data = KINDS[unit.kind]
    _note_kind(member, unit, rules)
    member.slot, member.serial = unit.slot, unit.serial
    member.heals, member.is_pickup = data.heal_rate > 0, data.layer == PICKUP
    member.max_life, member.max_shield = unit.max_health, unit.max_shield
    member.last_action = member.quarry = member.spotter = NOBODY
    member.alive, member.fov_angle = True, 0.0
    _copy(world, member, unit)


@kernel
def read_units(worlds: list[World], records: Records) -> None:
    """For after the worlds have been edited."""
    for game in range(len(worlds)):
        update_members(worlds[game], records.members[game], records.rules[0])


@rule
def update_members(world: World, members: list[Member], rules: Rules) -> None:
    for member in members:
        unit = world.units[member.slot]
        member.alive = member.alive and unit.alive and unit.serial == member.serial
        if member.alive and member.kind != unit.kind:
            _note_kind(member, unit, rules)
        if member.alive:
            _copy(world, member, unit)


@rule
def _copy(world: World, member: Member, unit: Unit) -> None:
    member.x, member.y = as_seen(world, np.float64(unit.x), np.float64(unit.y))
    member.life, member.shield = unit.health, unit.shield
    member.concealed = unit.concealed and unit.side == ENEMY
    if member.heals:
        member.readiness = unit.energy / KINDS[unit.kind].max_energy
    else:
        member.readiness = max(0.0, unit.cooldown) / COOLDOWN_SCALES[unit.kind]
