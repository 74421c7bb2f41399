"""Hits that also hurt those round the target: splash, flames, cleaving, and bouncing glaives."""

from sc2a2c.envs.sim.combat.damage import hit
from sc2a2c.envs.sim.jit import rare_rule, rule
from sc2a2c.envs.sim.movement.geometry import clamp, distance_to, distance_to_edge
from sc2a2c.envs.sim.state import NOBODY, Unit, Weapon, World
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.sim.units.traits import AIR
from sc2a2c.envs.spec import ENEMY, OWN

_FLAME_RADIUS = 0.15
_CLEAVE_SHARE = 0.33
_BOUNCE_RADIUS, _BOUNCE_SHARE = 3.0, 1 / 3


@rule
def strike(world: World, target: Unit, weapon: Weapon, attacker: int) -> None:
    """One hit lands. The `attacker` is NOBODY if it has died since it fired."""
    hit(world, target, weapon, 1.0, attacker)
    data = KINDS[weapon.kind]
    if data.bounces > 0:
        _bounce(world, target, weapon, attacker)
    elif data.quarter_splash + data.flame_length + data.cleave_radius > 0 and attacker != NOBODY:
        _splash(world, target, world.units[attacker])


@rare_rule
def _splash(world: World, target: Unit, attacker: Unit) -> None:
    for slot in range(world.slots_used):
        victim = world.units[slot]
        if slot != target.slot and slot != attacker.slot and _is_exposed(victim, attacker.weapon):
            share = _share_of(victim, attacker, target)
            if share > 0:
                hit(world, victim, attacker.weapon, share, attacker.slot)


@rule
def _is_exposed(victim: Unit, weapon: Weapon) -> bool:
    data = KINDS[weapon.kind]
    if not victim.alive or victim.health <= 0 or victim.hidden or KINDS[victim.kind].invulnerable:
        return False
    is_foe = victim.side + weapon.side == OWN + ENEMY
    return (is_foe or data.hurts_friends) and (victim.layer != AIR or data.hits_air)


@rule
def _share_of(victim: Unit, attacker: Unit, target: Unit) -> float:
    """Of the damage, for a bystander."""
    data, apart = KINDS[attacker.kind], distance_to_edge(victim, target.x, target.y)
    if data.quarter_splash > 0:
        if apart <= data.half_splash:
            return 1.0 if apart <= data.full_splash else 0.5
        return 0.25 * (apart <= data.quarter_splash)
    distance = max(distance_to(attacker, target.x, target.y), 1e-6)
    dx, dy = (target.x - attacker.x) / distance, (target.y - attacker.y) / distance
    ahead = (victim.x - attacker.x) * dx + (victim.y - attacker.y) * dy
    if data.cleave_radius > 0:
        return _CLEAVE_SHARE * (ahead > 0 and apart <= data.cleave_radius)
    along = clamp(ahead, attacker.radius, data.flame_length)
    aside = distance_to_edge(victim, attacker.x + along * dx, attacker.y + along * dy)
    return 1.0 * (aside <= _FLAME_RADIUS)


@rare_rule
def _bounce(world: World, target: Unit, weapon: Weapon, attacker: int) -> None:
    """Each time to the nearest foe that it has not just hit, with less force."""
    share, before, last = 1.0, target.slot, target.slot
    for _ in range(KINDS[weapon.kind].bounces):
        x, y, found, nearest = world.units[last].x, world.units[last].y, NOBODY, _BOUNCE_RADIUS
        for slot in range(world.slots_used):
            victim = world.units[slot]
            is_new = slot != last and slot != before and _is_exposed(victim, weapon)
            if is_new and distance_to_edge(victim, x, y) <= nearest:
                found, nearest = slot, distance_to_edge(victim, x, y)
        if found == NOBODY:
            return
        share, before, last = share * _BOUNCE_SHARE, last, found
        hit(world, world.units[found], weapon, share, attacker)
