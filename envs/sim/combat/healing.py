"""Healing friends, on an order or unbidden."""

from sc2a2c.envs.sim.combat.targeting import in_range, reach, scans_now
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import FAR, gap
from sc2a2c.envs.sim.movement.neighbours import side_of, units_near
from sc2a2c.envs.sim.movement.walking import walk_to_unit
from sc2a2c.envs.sim.state import NOBODY, Unit, World
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.sim.units.population import set_vitals
from sc2a2c.envs.sim.units.traits import BIOLOGICAL

_ENERGY_A_POINT = 0.33
_ENERGY_TO_START = 5.0
_DISTANCE_WEIGHT = 1e-4  # so that distance only breaks a tie between two fractions of life


@rule
def can_heal(healer: Unit, patient: Unit) -> bool:
    body = KINDS[patient.kind]
    is_flesh = body.attributes & BIOLOGICAL != 0 and not body.building
    is_flesh &= patient.carrier == NOBODY
    return is_flesh and patient.side == healer.side and 0 < patient.health < patient.max_health


@rule
def find_patient(world: World, healer: Unit) -> None:
    """Stay with a patient until it is whole; then take the most hurt one in scan range."""
    if healer.target != NOBODY and not can_heal(healer, world.units[healer.target]):
        healer.target = NOBODY
    if healer.target != NOBODY or healer.energy < _ENERGY_TO_START or not scans_now(world, healer):
        return
    radius, best = healer.scan_range, FAR
    friends = units_near(world, side_of(healer), healer.x, healer.y, healer.radius + radius)
    for index in range(friends.count):
        friend = world.units[friends.slots[index]]
        distance = gap(healer, friend)
        if distance <= radius and can_heal(healer, friend):
            rank = friend.health / friend.max_health + _DISTANCE_WEIGHT * distance
            if rank < best and friend.last_healed < world.loop - 1:
                best, healer.target = rank, friend.slot


@rule
def heal(world: World, healer: Unit, patient: Unit) -> bool:
    """Close in on the patient, and heal it. False once it is whole, or the energy has run out."""
    if not can_heal(healer, patient):
        return False
    if not in_range(world, healer, patient.slot):
        walk_to_unit(world, healer, patient, reach(world, healer) - 0.05)
        return True
    life = min(KINDS[healer.kind].heal_rate, patient.max_health - patient.health)
    if healer.energy < life * _ENERGY_A_POINT:
        return False
    if patient.last_healed < world.loop:  # a patient takes one healer at a time
        patient.last_healed = world.loop
        set_vitals(world, patient, min(patient.max_health, patient.health + life), patient.shield)
        healer.energy = max(0.0, healer.energy - life * _ENERGY_A_POINT)
        world.tallies[patient.side].life_healed += life
    return True
