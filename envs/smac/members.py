"""Creates SMACv2's teams, numbers the units as SMAC does, and keeps their records up to date."""

import numpy as np

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.kernels import settle
from sc2a2c.envs.sim.state import NOBODY, Unit, World
from sc2a2c.envs.sim.units import kinds
from sc2a2c.envs.sim.units.kinds import KIND_COUNT, KIND_NAMES, KINDS, PICKUP
from sc2a2c.envs.sim.units.placement import pack
from sc2a2c.envs.sim.units.population import spawn
from sc2a2c.envs.smac.copies import ALLY_LIFE, ALLY_SPEED
from sc2a2c.envs.smac.jit import kernel
from sc2a2c.envs.smac.records import Books, Member, Rules
from sc2a2c.envs.spec import ENEMY, OWN

SIGHT, _REACH = 9.0, 6.0  # whatever the type, without `use_unit_ranges`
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
        x, y = pack(world, kind, np.float64(line_up[index, 1]), np.float64(line_up[index, 2]), 0)
        unit = spawn(world, kind, OWN if is_ally else ENEMY, x, y)
        unit.passive, unit.hunts = is_ally, not is_ally
        if is_ally:
            unit.health = unit.max_health = ALLY_LIFE[kind]
            unit.top_speed = ALLY_SPEED[kind]
        settle(world)


@kernel
def begin_battles(worlds: list[World], books: Books, chosen: np.ndarray) -> None:
    rules = books.rules[0]
    for game in range(len(worlds)):
        if not chosen[game]:
            continue
        world, battle, members = worlds[game], books.battles[game], books.members[game]
        _number_allies(world, rules, members)
        number_targets(world, rules, members)
        battle.steps = battle.waves = battle.score = battle.dead_allies = battle.dead_enemies = 0
        battle.terminated = battle.timed_out = battle.won = False
        if battle.best_return == 0:
            battle.best_return = rules.reward_win
            for enemy in members[rules.allies : rules.allies + rules.enemies]:
                battle.best_return += enemy.max_life + enemy.max_shield + rules.reward_death_value


@rule
def _number_allies(world: World, rules: Rules, members: list[Member]) -> None:
    """By type and place."""
    for index in range(rules.allies):
        place = 0
        if index < world.own.count:
            unit = world.units[world.own.slots[index]]
            for other in range(world.own.count):
                place += _key(world.units[world.own.slots[other]]) < _key(unit)
            _enlist(members[place], unit, rules)
        else:  # it found no room
            members[index].alive = False


@rule
def _key(unit: Unit) -> tuple[int, float, float, int]:
    return _ALPHABETICAL[unit.kind], unit.x, unit.y, unit.slot


@rule
def number_targets(world: World, rules: Rules, members: list[Member]) -> None:
    """As the game's first observation lists them."""
    enemy, pickup = rules.allies + 0, rules.allies + rules.enemies
    for index in range(rules.allies, len(members)):
        members[index].alive = False
    for index in range(world.listing.count):
        unit = world.units[world.listing.slots[index]]
        if unit.side == ENEMY:
            _enlist(members[enemy], unit, rules)
            enemy += 1
        elif KINDS[unit.kind].layer == PICKUP:
            _enlist(members[pickup], unit, rules)
            pickup += 1


@rule
def _enlist(member: Member, unit: Unit, rules: Rules) -> None:
    data = KINDS[unit.kind]
    columns = rules.ally_columns if unit.side == OWN else rules.enemy_columns
    member.slot, member.serial, member.kind = unit.slot, unit.serial, unit.kind
    member.heals, member.is_pickup = data.heal_rate > 0, data.layer == PICKUP
    member.max_life, member.max_shield = unit.max_health, data.shield
    member.type_column, member.sight, member.reach = columns[unit.kind], SIGHT, _REACH
    if rules.use_unit_ranges:
        member.sight, member.reach = data.sight, max(data.weapon_range, rules.min_attack_range)
    member.last_action = member.quarry = member.spotter = NOBODY
    member.alive, member.gaze = True, 0.0
    _copy(member, unit)


@kernel
def read_units(worlds: list[World], books: Books) -> None:
    """For after the worlds have been edited."""
    for game in range(len(worlds)):
        update_members(worlds[game], books.members[game])


@rule
def update_members(world: World, members: list[Member]) -> None:
    for member in members:
        unit = world.units[member.slot]
        member.alive = member.alive and unit.alive and unit.serial == member.serial
        if member.alive:
            _copy(member, unit)


@rule
def _copy(member: Member, unit: Unit) -> None:
    member.x, member.y, member.life, member.shield = unit.x, unit.y, unit.health, unit.shield
    if member.heals:
        member.readiness = unit.energy / KINDS[unit.kind].max_energy
    else:
        member.readiness = max(0.0, unit.cooldown) / COOLDOWN_SCALES[unit.kind]
