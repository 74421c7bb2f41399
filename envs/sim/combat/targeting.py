"""Which enemy a unit takes on by itself: one that it notices, one that hits it, or a friend's."""

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import distance_to, gap
from sc2a2c.envs.sim.rng import uniform
from sc2a2c.envs.sim.state import ATTACK_MOVE, IDLE, NOBODY, Roster, Unit, World
from sc2a2c.envs.sim.units.kinds import AIR, KINDS, SECOND
from sc2a2c.envs.spec import ENEMY

_HELP_RADIUS = 4.0
_HELP_PERIOD = 2 * SECOND
_LOW_PRIORITY = 100.0  # added to the distance of a building that has no weapon


@rule
def foes_of(world: World, unit: Unit) -> Roster:
    return world.own if unit.side == ENEMY else world.enemies


@rule
def friends_of(world: World, unit: Unit) -> Roster:
    return world.enemies if unit.side == ENEMY else world.own


@rule
def can_hit(unit: Unit, target: Unit) -> bool:
    weapon = KINDS[unit.kind]
    return weapon.damage > 0 and (target.layer != AIR or weapon.hits_air)


@rule
def reach(world: World, unit: Unit) -> float:
    return KINDS[unit.kind].weapon_range + world.guesses[guess.RANGE_EXTRA]


@rule
def in_range(world: World, unit: Unit, slot: int) -> bool:
    return gap(unit, world.units[slot]) <= reach(world, unit)


@rule
def scans_now(world: World, unit: Unit) -> bool:
    return (world.loop + unit.slot) % int(world.guesses[guess.SCAN_PERIOD]) == 0


@rule
def acquire_target(world: World, unit: Unit) -> None:
    """Stay on a target that is in range; otherwise take the nearest enemy in scan range.

    An idle unit chases its target however far it gets, and one with an order only while it sees it.
    """
    if unit.target != NOBODY:
        target = world.units[unit.target]
        is_lost = unit.order_count > 0 and gap(unit, target) > KINDS[unit.kind].sight
        if target.health <= 0 or is_lost or not can_hit(unit, target):
            unit.target = NOBODY
        elif in_range(world, unit, unit.target) and not _has_low_priority(target):
            return
    foes = foes_of(world, unit)
    if foes.count == 0 or not scans_now(world, unit):
        return
    scan, best = KINDS[unit.kind].scan_range + world.guesses[guess.RANGE_EXTRA], 2 * _LOW_PRIORITY
    for index in range(foes.count):
        other = world.units[foes.slots[index]]
        distance = gap(unit, other)
        if distance <= scan and other.health > 0 and not other.hidden and can_hit(unit, other):
            rank = distance + _LOW_PRIORITY * _has_low_priority(other)
            if rank <= best:
                best, unit.target = rank, other.slot


@rule
def _has_low_priority(target: Unit) -> bool:
    return KINDS[target.kind].building and KINDS[target.kind].damage == 0


@rule
def respond_to_hit(world: World, victim: Unit, attacker: Unit) -> None:
    """The victim turns on its attacker, and now and then calls its neighbours to do so too."""
    _provoke(world, victim, attacker)
    if world.loop < victim.next_call:
        return
    victim.next_call = world.loop + int(_HELP_PERIOD)
    friends, radius = friends_of(world, victim), _HELP_RADIUS + world.guesses[guess.HELP_EXTRA]
    for index in range(friends.count):
        friend = world.units[friends.slots[index]]
        if distance_to(friend, victim.x, victim.y) <= radius:
            _provoke(world, friend, attacker)


@rule
def _provoke(world: World, unit: Unit, attacker: Unit) -> None:
    if unit.target != NOBODY or unit.passive or not can_hit(unit, attacker):
        return
    if unit.orders[0].kind == ATTACK_MOVE:
        unit.target = attacker.slot
    elif unit.orders[0].kind == IDLE:
        unit.target = attacker.slot
        reaction = uniform(world, 0.0, world.guesses[guess.REACTION])
        unit.standstill = max(unit.standstill, reaction)
