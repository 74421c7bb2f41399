"""Choosing targets, attacking, and what a hit does."""

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import distance_to, distance_to_edge, gap
from sc2a2c.envs.sim.movement.walking import turn_toward, walk_to_unit
from sc2a2c.envs.sim.rng import uniform
from sc2a2c.envs.sim.state import IDLE, MAX_MISSILES, NOBODY, Unit, World
from sc2a2c.envs.sim.units.kinds import BANELING, KINDS, SECOND
from sc2a2c.envs.sim.units.population import kill, remove
from sc2a2c.envs.spec import ENEMY

_LEAST_DAMAGE = 0.5
_COOLDOWN_JITTER = (-1.0, 2.0)
_RANGE_SLOP = 1.0  # extra range for an attack that has started
_MELEE_GAP = 0.5  # within it, a roach uses its claws
_BLAST_RADIUS = 2.2
_HELP_RADIUS = 4.0
_HELP_PERIOD = 2 * SECOND


@rule
def _reach(world: World, unit: Unit) -> float:
    return KINDS[unit.kind].weapon_range + world.guesses[guess.RANGE_EXTRA]


@rule
def in_range(world: World, unit: Unit, slot: int) -> bool:
    return gap(unit, world.units[slot]) <= _reach(world, unit)


@rule
def acquire_target(world: World, unit: Unit) -> None:
    """Stay on a target that is in range; otherwise take the nearest enemy in scan range.

    Only an idle unit chases one that is farther off.
    """
    nearest = KINDS[unit.kind].scan_range + world.guesses[guess.RANGE_EXTRA]
    if unit.target != NOBODY:
        target = world.units[unit.target]
        if target.health <= 0 or (unit.order_count > 0 and gap(unit, target) > nearest):
            unit.target = NOBODY
        elif in_range(world, unit, unit.target):
            return
    foes = world.own if unit.side == ENEMY else world.enemies
    if foes.count == 0 or (world.loop + unit.slot) % int(world.guesses[guess.SCAN_PERIOD]) != 0:
        return
    for index in range(foes.count):
        other = world.units[foes.slots[index]]
        distance = gap(unit, other)
        if distance <= nearest and other.health > 0:
            nearest, unit.target = distance, other.slot


@rule
def fight(world: World, unit: Unit) -> None:
    """Close in on `unit.target`, face it, and attack when the weapon is ready."""
    target = world.units[unit.target]
    if not in_range(world, unit, target.slot):
        if unit.standstill <= 0:
            walk_to_unit(world, unit, target, max(0.0, _reach(world, unit) - 0.05))
        return
    unit.planted = True
    if turn_toward(unit, target.x, target.y) == 1.0 and unit.cooldown <= 0 and target.health > 0:
        data = KINDS[unit.kind]
        unit.cooldown += data.period + uniform(world, *_COOLDOWN_JITTER)
        unit.windup = data.damage_point
        if unit.windup < 1:
            _release_attack(world, unit)


@rule
def wind_up(world: World, unit: Unit) -> None:
    """Go on with an attack that has started."""
    unit.planted = True
    unit.windup -= 1
    if unit.windup <= 0:
        _release_attack(world, unit)


@rule
def _release_attack(world: World, unit: Unit) -> None:
    data, target = KINDS[unit.kind], world.units[unit.target]
    unit.windup, unit.standstill = 0.0, data.backswing
    distance = gap(unit, target)
    if unit.kind == BANELING:
        kill(world, unit, BANELING)
    elif distance > _reach(world, unit) + _RANGE_SLOP:
        return
    elif data.missile_speed > 0 and distance > _MELEE_GAP and world.missile_count < MAX_MISSILES:
        missile = world.missiles[world.missile_count]
        missile.target, missile.shooter, missile.shooter_kind = target.slot, unit.slot, unit.kind
        missile.x, missile.y = unit.x, unit.y
        world.missile_count += 1
    else:
        _hit(world, target, unit.kind, unit.slot)


@rule
def fly_missiles(world: World) -> None:
    for index in range(world.missile_count - 1, -1, -1):
        missile = world.missiles[index]
        if missile.target != NOBODY:
            target = world.units[missile.target]
            speed = KINDS[missile.shooter_kind].missile_speed
            distance = distance_to(target, missile.x, missile.y)
            if distance > speed:
                missile.x += (target.x - missile.x) * speed / distance
                missile.y += (target.y - missile.y) * speed / distance
                continue
            _hit(world, target, missile.shooter_kind, missile.shooter)
        world.missile_count -= 1
        world.missiles[index] = world.missiles[world.missile_count]


@rule
def _hit(world: World, victim: Unit, weapon_kind: int, attacker: int) -> None:
    if victim.health <= 0:
        return
    weapon, body = KINDS[weapon_kind], KINDS[victim.kind]
    damage = weapon.damage + (weapon.light_bonus if body.light else 0.0) - body.armour
    victim.health -= max(_LEAST_DAMAGE, damage)
    if victim.health <= 0:
        kill(world, victim, weapon_kind)
    if attacker != NOBODY and world.units[attacker].side != victim.side:
        _provoke(world, victim, attacker)
        _call_for_help(world, victim, attacker)


@rule
def _provoke(world: World, unit: Unit, attacker: int) -> None:
    if unit.orders[0].kind == IDLE and unit.target == NOBODY and KINDS[unit.kind].damage > 0:
        unit.target = attacker
        reaction = uniform(world, 0.0, world.guesses[guess.REACTION])
        unit.standstill = max(unit.standstill, reaction)


@rule
def _call_for_help(world: World, victim: Unit, attacker: int) -> None:
    if world.loop < victim.next_call:
        return
    victim.next_call = world.loop + int(_HELP_PERIOD)
    friends = world.enemies if victim.side == ENEMY else world.own
    for index in range(friends.count):
        friend = world.units[friends.slots[index]]
        if (
            distance_to(friend, victim.x, victim.y)
            <= _HELP_RADIUS + world.guesses[guess.HELP_EXTRA]
        ):
            _provoke(world, friend, attacker)


@rule
def bury_the_dead(world: World) -> None:
    """Banelings burst however they died; then the dead are counted and removed."""
    if not world.deaths_due:
        return
    for index in range(world.enemies.count):
        unit = world.units[world.enemies.slots[index]]
        if unit.kind == BANELING and unit.health <= 0:
            _burst(world, unit)
    for slot in range(world.slots_used):
        unit = world.units[slot]
        if unit.alive and unit.health <= 0:
            world.deaths[unit.kind] += 1
            world.kills[unit.killer_kind, unit.kind] += 1
            remove(world, unit)
    world.deaths_due = False


@rule
def _burst(world: World, baneling: Unit) -> None:
    radius = _BLAST_RADIUS + world.guesses[guess.RANGE_EXTRA]
    for index in range(world.own.count):
        victim = world.units[world.own.slots[index]]
        if distance_to_edge(victim, baneling.x, baneling.y) <= radius:
            _hit(world, victim, BANELING, NOBODY)
