"""What a hit does, how units recover, and what follows a death."""

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.combat.targeting import foes_of, respond_to_hit
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import distance_to_edge
from sc2a2c.envs.sim.state import NOBODY, Unit, World
from sc2a2c.envs.sim.units.kinds import AIR, KINDS, SECOND
from sc2a2c.envs.sim.units.population import kill, remove

_LEAST_DAMAGE = 0.5
_SHIELD_DELAY, _SHIELD_RATE = 10 * SECOND, 2 / SECOND
_ENERGY_RATE = 0.5625 / SECOND


@rule
def hit(world: World, victim: Unit, weapon_kind: int, attacker: int) -> None:
    """Shields go first and have no armour. The rest of the hit meets the armour."""
    if victim.health <= 0:
        return
    weapon, body = KINDS[weapon_kind], KINDS[victim.kind]
    damage = weapon.damage + (weapon.bonus if body.attributes & weapon.bonus_against else 0.0)
    if body.building and weapon.building_damage > 0:
        damage = weapon.building_damage
    absorbed = min(victim.shield, damage)
    wound = max(_LEAST_DAMAGE, damage - absorbed - body.armour) if absorbed < damage else 0.0
    tally = world.tallies[victim.side]
    tally.shield_lost += absorbed
    tally.life_lost += min(wound, victim.health)
    victim.shield -= absorbed
    victim.health -= wound
    victim.last_hit = world.loop
    if victim.health <= 0:
        kill(world, victim, weapon_kind)
    if attacker != NOBODY and world.units[attacker].side != victim.side:
        respond_to_hit(world, victim, world.units[attacker])


@rule
def regenerate(world: World, unit: Unit) -> None:
    data = KINDS[unit.kind]
    unit.health = min(unit.max_health, unit.health + data.regeneration)
    if unit.shield < data.shield and world.loop - unit.last_hit >= _SHIELD_DELAY:
        unit.shield = min(data.shield, unit.shield + _SHIELD_RATE)
    if unit.energy < data.max_energy:
        unit.energy = min(data.max_energy, unit.energy + _ENERGY_RATE)


@rule
def bury_the_dead(world: World) -> None:
    """Those that burst do so however they died; then the dead are counted and removed."""
    if not world.deaths_due:
        return
    while world.deaths_due:  # a blast may set off another
        world.deaths_due = False
        for index in range(world.mobile_units.count):
            unit = world.units[world.mobile_units.slots[index]]
            if unit.health <= 0 and KINDS[unit.kind].blast_radius > 0 and not unit.has_burst:
                _burst(world, unit)
    for slot in range(world.slots_used):
        unit = world.units[slot]
        if unit.alive and unit.health <= 0:
            world.deaths[unit.kind] += 1
            world.kills[unit.killer_kind, unit.kind] += 1
            world.tallies[unit.side].lost[unit.kind] += 1
            world.tallies[unit.side].deaths += 1
            remove(world, unit)


@rule
def _burst(world: World, unit: Unit) -> None:
    unit.has_burst = True
    radius = KINDS[unit.kind].blast_radius + world.guesses[guess.RANGE_EXTRA]
    foes = foes_of(world, unit)
    for index in range(foes.count):
        victim = world.units[foes.slots[index]]
        if victim.layer != AIR and distance_to_edge(victim, unit.x, unit.y) <= radius:
            hit(world, victim, unit.kind, NOBODY)
