"""Which enemy a unit takes on by itself: one that it notices, one that hits it, or a friend's."""

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import distance_to, gap
from sc2a2c.envs.sim.rng import uniform
from sc2a2c.envs.sim.state import ATTACK, ATTACK_MOVE, IDLE, NOBODY, Roster, Unit, World
from sc2a2c.envs.sim.units.kinds import AIR, KINDS, SECOND
from sc2a2c.envs.spec import ENEMY

_HELP_RADIUS = 4.0
_HELP_PERIOD = 2 * SECOND
# Added to the distance of a target that matters less: see `_disregard`.
_NO_THREAT, _LOW_PRIORITY = 50.0, 100.0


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
    """Take the most pressing enemy in scan range, and stay on it while it is nearly in range.

    An idle unit chases its target however far it gets, and one with an order only while it sees it.
    """
    best = 2 * _LOW_PRIORITY
    if unit.target != NOBODY:
        target = world.units[unit.target]
        is_lost = unit.order_count > 0 and gap(unit, target) > KINDS[unit.kind].sight
        if target.health <= 0 or is_lost or not can_hit(unit, target):
            unit.target = NOBODY
        elif gap(unit, target) <= reach(world, unit) + _slack(world, unit):
            best = _disregard(unit, target)
            if best == 0:
                return
    foes = foes_of(world, unit)
    if foes.count == 0 or not scans_now(world, unit):
        return
    scan = KINDS[unit.kind].scan_range + world.guesses[guess.RANGE_EXTRA]
    for index in range(foes.count):
        other = world.units[foes.slots[index]]
        distance = gap(unit, other)
        if distance <= scan and other.health > 0 and not other.hidden and can_hit(unit, other):
            rank = distance + _disregard(unit, other)
            if rank < best:
                best, unit.target = rank, other.slot


@rule
def _slack(world: World, unit: Unit) -> float:
    """In recorded fights an idle unit has none, and a melee unit turns on what is in its way."""
    slack = min(world.guesses[guess.TARGET_SLACK], KINDS[unit.kind].weapon_range)
    return slack if unit.order_count > 0 else 0.0


@rule
def _disregard(unit: Unit, other: Unit) -> float:
    """Threats come first. A passive unit is one only to the unit that it is attacking."""
    if KINDS[other.kind].building and KINDS[other.kind].damage == 0:
        return _LOW_PRIORITY
    return _NO_THREAT if other.passive and other.target != unit.slot else 0.0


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
    if unit.passive or not can_hit(unit, attacker):
        return
    if unit.target != NOBODY:
        is_free = unit.orders[0].kind != ATTACK and unit.windup <= 0
        if is_free and _disregard(unit, world.units[unit.target]) == _NO_THREAT:
            unit.target = attacker.slot
    elif unit.orders[0].kind == ATTACK_MOVE:
        unit.target = attacker.slot
    elif unit.orders[0].kind == IDLE:
        unit.target = attacker.slot
        reaction = uniform(world, 0.0, world.guesses[guess.REACTION])
        unit.standstill = max(unit.standstill, reaction)
