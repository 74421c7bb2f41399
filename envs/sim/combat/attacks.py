"""Closing in on a target, firing at it, and shots on their way."""

import math

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.combat.splash import strike
from sc2a2c.envs.sim.combat.targeting import (
    foes_of,
    has_clear_shot,
    in_range,
    is_melee,
    reach,
    scan_for_target,
)
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import clamp, distance_to, distance_to_edge, gap
from sc2a2c.envs.sim.movement.walking import turn_toward, walk_to_unit
from sc2a2c.envs.sim.rng import uniform
from sc2a2c.envs.sim.state import MAX_MISSILES, NOBODY, Unit, World
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.sim.units.population import kill
from sc2a2c.envs.sim.units.traits import AIR, SECOND

_COOLDOWN_JITTER = (-1.0, 2.0)
_FIRING_ARC = math.cos(math.radians(11.25))
_LAUNCH_DELAY = 1.0
_MELEE_GAP = 0.5  # within it, a hit needs no missile
_BEAM_RADIUS, _BEAM_SWEEP, _BEAM_DELAY = 0.15, 0.227 * SECOND, 0.25 * SECOND


@rule
def fight(world: World, unit: Unit) -> None:
    """Close in on `unit.target`, face it, and attack when the weapon is ready."""
    target, data = world.units[unit.target], KINDS[unit.kind]
    is_reloading = unit.engaged == target.slot and unit.cooldown > 0
    slop = data.range_slop * world.guesses[guess.MELEE_SLOP] if is_melee(unit) else data.range_slop
    if gap(unit, target) > reach(world, unit) + slop * is_reloading:
        unit.engaged = NOBODY
        if unit.standstill <= 0 and unit.top_speed > 0:
            walk_to_unit(world, unit, target, max(0.0, reach(world, unit) - 0.05))
        return
    if unit.is_artillery and not has_clear_shot(world, unit, target):
        if unit.top_speed > 0:  # until it sees for itself
            walk_to_unit(world, unit, target, 0.0)
        return
    unit.planted, unit.engaged = True, target.slot
    is_facing = turn_toward(unit, target.x, target.y) >= _FIRING_ARC or data.turret
    if is_facing and unit.cooldown <= 0 and target.health > 0:
        _start_attack(world, unit)


@rule
def fire_turret(world: World, unit: Unit) -> None:
    """A halted turret needs no order, even on a passive unit."""
    scan_for_target(world, unit, reach(world, unit))
    if unit.target != NOBODY and in_range(world, unit, unit.target):
        _start_attack(world, unit)


@rule
def _start_attack(world: World, unit: Unit) -> None:
    data = KINDS[unit.kind]
    unit.windup, unit.hits_left = data.damage_point / unit.haste, data.hits
    if unit.windup == 0:
        _release_attack(world, unit)


@rule
def wind_up(world: World, unit: Unit) -> None:
    """Go on with an attack that has started, unless another has just killed its target."""
    unit.planted = True
    unit.windup -= 1
    if world.units[unit.target].health <= 0:
        unit.windup = 0.0
    elif unit.windup <= 0:
        _release_attack(world, unit)


@rule
def _release_attack(world: World, unit: Unit) -> None:
    data, target = KINDS[unit.kind], world.units[unit.target]
    distance = gap(unit, target)
    if unit.hits_left == data.hits:  # only now, so that a cancelled wind-up costs nothing
        period = data.melee_period if distance <= _MELEE_GAP else data.period
        unit.cooldown += period / unit.haste + uniform(world, *_COOLDOWN_JITTER)
        pause = world.guesses[guess.MELEE_PAUSE] if is_melee(unit) else 1.0
        unit.standstill = data.backswing * pause + 1
    unit.hits_left -= 1
    unit.windup = data.hit_interval if unit.hits_left > 0 else 0.0
    if data.blast_radius > 0:
        kill(world, unit, unit.kind)
    elif distance > reach(world, unit) + data.range_slop and data.beam_length == 0:
        return
    elif data.beam_length > 0:
        _sweep(world, unit, target)
    elif data.missile_speed > 0 and distance > _MELEE_GAP:
        _launch(world, unit, target, _LAUNCH_DELAY)
    else:
        strike(world, target, unit.weapon, unit.slot)


@rule
def _sweep(world: World, unit: Unit, target: Unit) -> None:
    """Beams cross the line of fire at the target, from either end. Each hurts an enemy once."""
    data, distance = KINDS[unit.kind], max(distance_to(unit, target.x, target.y), 1e-6)
    across_x, across_y = (unit.y - target.y) / distance, (target.x - unit.x) / distance
    half, foes = data.beam_length / 2, foes_of(world, unit)
    for index in range(-1, foes.count):
        victim = target if index < 0 else world.units[foes.slots[index]]  # it may be a friend
        if victim.layer == AIR or (index >= 0 and victim.slot == target.slot):
            continue
        along = (victim.x - target.x) * across_x + (victim.y - target.y) * across_y
        along = clamp(along, -half, half)
        x, y = target.x + along * across_x, target.y + along * across_y
        if distance_to_edge(victim, x, y) <= _BEAM_RADIUS + world.guesses[guess.BEAM_EXTRA]:
            for beam in range(data.hits):
                travel = max(0.0, half + (along if beam % 2 else -along) - victim.radius)
                _launch(world, unit, victim, _BEAM_DELAY + _BEAM_SWEEP * travel / data.beam_length)


@rule
def _launch(world: World, unit: Unit, target: Unit, delay: float) -> None:
    """After the `delay`, a missile flies to its target, and a beam does its damage."""
    if world.missile_count == MAX_MISSILES:
        strike(world, target, unit.weapon, unit.slot)
        return
    missile = world.missiles[world.missile_count]
    missile.target, missile.shooter, missile.weapon = target.slot, unit.slot, unit.weapon
    missile.x, missile.y, missile.delay = unit.x, unit.y, delay
    world.missile_count += 1


@rule
def fly_missiles(world: World) -> None:
    for index in range(world.missile_count - 1, -1, -1):
        missile = world.missiles[index]
        if missile.target != NOBODY:
            target = world.units[missile.target]
            speed = KINDS[missile.weapon.kind].missile_speed
            distance = distance_to(target, missile.x, missile.y)
            missile.delay -= 1
            if missile.delay >= 0:
                continue
            if distance > speed > 0:
                missile.x += (target.x - missile.x) * speed / distance
                missile.y += (target.y - missile.y) * speed / distance
                continue
            strike(world, target, missile.weapon, missile.shooter)
        world.missile_count -= 1
        world.missiles[index] = world.missiles[world.missile_count]
