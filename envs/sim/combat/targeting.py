"""Which enemy a unit takes on by itself: one that it notices, one that hits it, or a friend's."""

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.jit import rare_rule, rule
from sc2a2c.envs.sim.movement.geometry import FAR, distance_to, gap
from sc2a2c.envs.sim.movement.neighbours import other_side_of, side_of, units_near
from sc2a2c.envs.sim.observation.sight import is_seen
from sc2a2c.envs.sim.rng import uniform
from sc2a2c.envs.sim.state import ATTACK, ATTACK_MOVE, IDLE, MOVE, NOBODY, Roster, Unit, World
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.sim.units.orders import give_order
from sc2a2c.envs.sim.units.traits import AIR, SECOND
from sc2a2c.envs.spec import ENEMY

_HELP_RADIUS = 4.0
_HELP_PERIOD = int(2 * SECOND)
_CALLS_A_PERIOD = 2  # each against another attacker
_MEMORY = int(3 * SECOND)  # of an attacker
_FLIGHT = 3.0  # from an attacker that cannot be seen
# Added to the distance of a target that matters less. Each outweighs those before it.
_OUT_OF_RANGE, _NO_THREAT, _UNARMED_BUILDING = 100.0, 200.0, 400.0


@rule
def foes_of(world: World, unit: Unit) -> Roster:
    return world.own if unit.side == ENEMY else world.enemies


@rule
def can_hit(unit: Unit, target: Unit) -> bool:
    return unit.weapon.damage > 0 and (target.layer != AIR or KINDS[unit.kind].hits_air)


@rule
def can_target(unit: Unit, target: Unit) -> bool:
    return can_hit(unit, target) and (not target.concealed or target.side == unit.side)


@rule
def is_melee(unit: Unit) -> bool:
    return unit.weapon_range < 1


@rule
def reach(world: World, unit: Unit) -> float:
    extra = world.guesses[guess.MELEE_EXTRA] if is_melee(unit) else world.guesses[guess.RANGE_EXTRA]
    return unit.weapon_range + extra


@rule
def in_range(world: World, unit: Unit, slot: int) -> bool:
    is_near = gap(unit, world.units[slot]) <= reach(world, unit)
    return is_near and (not unit.is_artillery or has_clear_shot(world, unit, world.units[slot]))


@rare_rule
def has_clear_shot(world: World, artillery: Unit, target: Unit) -> bool:
    least = KINDS[artillery.kind].least_range
    is_too_near = least > 0 and gap(artillery, target) < least
    return not is_too_near and is_seen(world, artillery.side, target.x, target.y)


@rule
def scans_now(world: World, unit: Unit) -> bool:
    """At its own beat, and at once when an order begins or ends."""
    return unit.scan_in == 0 or world.loop <= unit.ordered_at + 1


@rule
def acquire_target(world: World, unit: Unit) -> None:
    """Take the most pressing of its target, its last attacker and the enemies in scan range.

    An idle unit chases its target however far it gets, and one with an order only while it sees it.
    """
    if unit.target != NOBODY and not _is_fair_game(unit, world.units[unit.target]):
        unit.target = NOBODY
    if not scans_now(world, unit):
        return
    is_busy = unit.target != NOBODY and unit.order_count > 0
    if is_busy and gap(unit, world.units[unit.target]) > KINDS[unit.kind].sight:
        unit.target = NOBODY
    if unit.attacker != NOBODY and world.loop < unit.provoked_at + _MEMORY:
        _consider(world, unit, world.units[unit.attacker])
    scan_for_target(world, unit, unit.scan_range + world.guesses[guess.RANGE_EXTRA])


@rule
def scan_for_target(world: World, unit: Unit, radius: float) -> None:
    """Change to the most pressing enemy within the radius, if it is more so than the target."""
    chosen, best = unit.target, _rank_of_target(world, unit)
    if best == 0:
        return
    foes = units_near(world, other_side_of(unit), unit.x, unit.y, unit.radius + radius)
    for index in range(foes.count):
        other = world.units[foes.slots[index]]
        if gap(unit, other) <= radius and _is_fair_game(unit, other):
            rank = _rank(world, unit, other)
            if rank < best:
                chosen, best = other.slot, rank
    unit.target = chosen


@rule
def _is_fair_game(unit: Unit, other: Unit) -> bool:
    return other.health > 0 and not other.hidden and can_target(unit, other)


@rule
def _consider(world: World, unit: Unit, other: Unit) -> None:
    if _is_fair_game(unit, other) and _rank(world, unit, other) < _rank_of_target(world, unit):
        unit.target = other.slot


@rule
def _rank_of_target(world: World, unit: Unit) -> float:
    return FAR if unit.target == NOBODY else _rank(world, unit, world.units[unit.target])


@rule
def _rank(world: World, unit: Unit, other: Unit) -> float:
    """The lowest is taken: threats first, then those in range, then the near.

    It keeps a threat that is in range, but leaves any other target for one that is much nearer.
    """
    distance, disregard = distance_to(unit, other.x, other.y), _disregard(world, unit, other)
    if not in_range(world, unit, other.slot):
        distance += _OUT_OF_RANGE
    elif other.slot == unit.target:
        loyalty = world.guesses[guess.LOYALTY_TO_IDLE if other.target == NOBODY else guess.LOYALTY]
        distance = max(0.0, distance - loyalty) if disregard > 0 else 0.0
    return distance + disregard


@rule
def _disregard(world: World, unit: Unit, other: Unit) -> float:
    """A passive unit threatens only the one that it attacks, unless it heals or has a turret."""
    data = KINDS[other.kind]
    if data.damage == 0 and data.heal_rate == 0 and data.cargo_room == 0:
        return _UNARMED_BUILDING if data.building else _NO_THREAT
    is_threat = not other.passive or other.target == unit.slot or data.heal_rate > 0
    is_threat |= data.turret and world.guesses[guess.TURRETS_THREATEN] > guess.YES
    return 0.0 if is_threat else _NO_THREAT


@rule
def respond_to_hit(world: World, victim: Unit, attacker: Unit) -> None:
    """The victim turns on its attacker, and may call its neighbours to do so too."""
    if attacker.concealed:
        _flee(world, victim, attacker)
    _provoke(world, victim, attacker, world.guesses[guess.TURNS_WHEN_HIT] > guess.YES)
    if not _calls_for_help(world, victim, attacker):
        return
    radius = _HELP_RADIUS + world.guesses[guess.HELP_EXTRA]
    friends = units_near(world, side_of(victim), victim.x, victim.y, victim.radius + radius)
    for index in range(friends.count):
        friend = world.units[friends.slots[index]]
        if gap(friend, victim) <= radius:
            _provoke(world, friend, attacker, True)


@rare_rule
def _flee(world: World, unit: Unit, attacker: Unit) -> None:
    if unit.order_count == 0 and unit.target == NOBODY and unit.top_speed > 0 and not unit.passive:
        scale = _FLIGHT / max(distance_to(unit, attacker.x, attacker.y), 1e-6)
        x, y = unit.x + (unit.x - attacker.x) * scale, unit.y + (unit.y - attacker.y) * scale
        give_order(world, unit, MOVE, NOBODY, x, y, False)


@rule
def _calls_for_help(world: World, victim: Unit, attacker: Unit) -> bool:
    """Against its first attackers in a period, and against its killer."""
    if world.loop >= victim.calls_renewed_at:
        victim.calls_renewed_at = world.loop + _HELP_PERIOD
        victim.calls_left, victim.called_against = _CALLS_A_PERIOD, NOBODY
    if victim.calls_left == 0 or victim.called_against == attacker.slot:
        return victim.health <= 0
    victim.calls_left, victim.called_against = victim.calls_left - 1, attacker.slot
    return True


@rule
def _provoke(world: World, unit: Unit, attacker: Unit, may_switch: bool) -> None:
    if unit.passive or not _is_fair_game(unit, attacker):
        return
    unit.attacker, unit.provoked_at = attacker.slot, world.loop
    order = unit.orders[0].kind
    if unit.target != NOBODY:
        if may_switch and order != ATTACK and unit.windup <= 0:
            _consider(world, unit, attacker)
    elif order == ATTACK_MOVE:
        unit.target = attacker.slot
    elif order == IDLE:
        unit.target = attacker.slot
        reaction = uniform(world, 0.0, world.guesses[guess.REACTION])
        unit.standstill = max(unit.standstill, reaction)
