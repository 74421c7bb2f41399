"""What a scenario's units do unbidden: their first orders, hunting, and the enemy's abilities."""

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.combat.targeting import can_hit, can_target, foes_of, in_range
from sc2a2c.envs.sim.jit import rare_rule, rule
from sc2a2c.envs.sim.movement.geometry import FAR, distance_to, gap
from sc2a2c.envs.sim.rng import point_in
from sc2a2c.envs.sim.state import ATTACK, ATTACK_MOVE, CHARGE, ENTER, NOBODY, SPREAD, Unit, World
from sc2a2c.envs.sim.units import kinds
from sc2a2c.envs.sim.units.abilities import can_use_ability, use_ability
from sc2a2c.envs.sim.units.bunkers import nearest_bunker
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.sim.units.orders import give_order
from sc2a2c.envs.sim.units.population import distance_to_nearest, take_census
from sc2a2c.envs.sim.units.traits import AIR, BLINK, FORCE_FIELD, MASSIVE, SECOND, SIEGE, STIM

_BUNKER_DISTANCE = 6.0
_RETREAT = 5.0  # by Blink
_SIEGE_GAPS = (5.0, 12.0)  # nearer, it would be caught while it changes mode
_FIELD_GAPS = (2.0, 7.0)


@rule
def give_first_orders(world: World, first_serial: int) -> None:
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
    kind, target = (ATTACK, foe.slot) if can_target(unit, foe) else (ATTACK_MOVE, NOBODY)
    give_order(world, unit, kind, target, foe.x, foe.y, False)


@rule
def hunt(world: World) -> None:
    for index in range(world.mobile_units.count):
        unit = world.units[world.mobile_units.slots[index]]
        if not unit.hunts or unit.order_count > 0 or unit.target != NOBODY:
            continue
        is_smacv2s = unit.origin == NOBODY  # a scenario's hunters belong to a group
        can_fail = is_smacv2s and world.guesses[guess.HUNT_CAN_FAIL] > guess.YES
        foes, prey, nearest = foes_of(world, unit), NOBODY, FAR
        for member in range(foes.count):
            foe = world.units[foes.slots[member]]
            distance = distance_to(unit, foe.x, foe.y)
            is_prey = can_fail or can_hit(unit, foe) or KINDS[unit.kind].damage == 0
            if distance < nearest and is_prey and foe.carrier == NOBODY:
                prey, nearest = foe.slot, distance
        if prey != NOBODY and (can_hit(unit, world.units[prey]) or not can_fail):
            _send_against(world, unit, world.units[prey])


@rule
def use_enemy_abilities(world: World) -> None:
    """Idle infantry also takes to a bunker that is near."""
    for index in range(world.enemies.count):
        unit = world.units[world.enemies.slots[index]]
        if unit.passive:
            continue
        is_idle = world.living[kinds.BUNKER] > 0 and unit.order_count == 0 and not unit.hunts
        bunker = nearest_bunker(world, unit, _BUNKER_DISTANCE) if is_idle else NOBODY
        if bunker != NOBODY:
            give_order(world, unit, ENTER, bunker, unit.x, unit.y, False)
        if can_use_ability(world, unit):
            _consider_ability(world, unit)


@rare_rule
def _consider_ability(world: World, unit: Unit) -> None:
    data, slot = KINDS[unit.kind], _nearest_foe_on_foot(world, unit)
    foe = unit if slot == NOBODY else world.units[slot]
    apart = FAR if slot == NOBODY else gap(unit, foe)
    is_firing = unit.target != NOBODY and in_range(world, unit, unit.target)
    toward = 0.0  # how far toward that foe it aims
    if data.ability == STIM:
        is_wanted = is_firing and unit.haste == 1 and unit.health > 2 * data.life_cost
    elif data.ability == BLINK:
        is_wanted = unit.shield < 1 and world.loop - unit.last_hit < SECOND and slot != NOBODY
        toward = -_RETREAT
    elif data.ability == FORCE_FIELD:
        radius = KINDS[kinds.FORCE_FIELD].radius
        is_stoppable = foe.weapon_range < unit.weapon_range and foe.walking
        is_stoppable &= KINDS[foe.kind].attributes & MASSIVE == 0
        is_open = distance_to_nearest(world, kinds.FORCE_FIELD, foe.x, foe.y) > 2 * radius
        is_wanted = is_stoppable and is_open and _FIELD_GAPS[0] < apart < _FIELD_GAPS[1]
        toward = unit.radius + apart - radius / 2
    elif data.ability == SIEGE:
        is_wanted = _SIEGE_GAPS[0] < apart < _SIEGE_GAPS[1]
    else:
        has_errand = unit.order_count > 0 or unit.hunts
        is_wanted = not is_firing and (
            apart < data.least_range or (has_errand and apart > unit.weapon_range)
        )
    if is_wanted:
        scale = toward / max(distance_to(unit, foe.x, foe.y), 1e-6)
        use_ability(
            world, unit, unit.x + (foe.x - unit.x) * scale, unit.y + (foe.y - unit.y) * scale
        )


@rule
def _nearest_foe_on_foot(world: World, unit: Unit) -> int:
    """Of those that it can see, or NOBODY."""
    foes, found, nearest = (
        foes_of(world, unit),
        NOBODY,
        KINDS[unit.kind].sight if world.fog else FAR,
    )
    for index in range(foes.count):
        foe = world.units[foes.slots[index]]
        if foe.layer != AIR and not foe.concealed and gap(unit, foe) < nearest:
            found, nearest = foe.slot, gap(unit, foe)
    return found
