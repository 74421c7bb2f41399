"""Training queues. Each building makes one kind, so a queue is a count."""

import math

from sc2a2c.envs.sim.interface import results
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.collisions import find_space
from sc2a2c.envs.sim.state import IDLE, Unit, World
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.sim.units.orders import give_order
from sc2a2c.envs.sim.units.population import has_room, product_of, spawn, take_census
from sc2a2c.envs.spec import OWN

QUEUE_SIZE = 5
_SOUTH = -math.pi / 2


@rule
def enqueue(world: World, building: Unit) -> int:
    """Returns the result."""
    cost = KINDS[product_of(building)].cost
    if building.queue_length == QUEUE_SIZE:
        return results.QUEUE_IS_FULL
    if world.minerals < cost:
        return results.NOT_ENOUGH_MINERALS
    building.queue_length += 1
    world.minerals -= cost
    return results.SUCCESS


@rule
def dequeue(world: World, building: Unit, index: int) -> None:
    if index >= building.queue_length:
        return
    building.queue_length -= 1
    world.minerals += KINDS[product_of(building)].cost
    if index == 0:
        building.training, building.progress = False, 0
        world.census_due = True


@rule
def produce(world: World, building: Unit) -> None:
    _work_on_queue(world, building)
    if building.progress >= KINDS[product_of(building)].build_loops and has_room(world):
        _release(world, building)
        _work_on_queue(world, building)  # the next starts in the same loop


@rule
def _work_on_queue(world: World, building: Unit) -> None:
    used = world.army_supply + world.worker_supply
    has_supply = used + KINDS[product_of(building)].supply <= world.supply_cap
    if building.queue_length > 0 and not building.training and has_supply:
        building.training = world.census_due = True
        take_census(world)
    if building.training:
        building.progress = min(building.progress + 1, KINDS[product_of(building)].build_loops)


@rule
def _release(world: World, building: Unit) -> None:
    kind, rally = product_of(building), building.rally
    angle = _SOUTH
    if rally.kind != IDLE:
        angle = math.atan2(rally.y - building.y, rally.x - building.x)
    radius = KINDS[kind].radius
    ring = KINDS[building.kind].radius + radius
    x, y = find_space(world, building.x, building.y, ring, angle, radius)
    unit = spawn(world, kind, OWN, x, y)
    if rally.kind != IDLE:
        give_order(world, unit, rally.kind, rally.target, rally.x, rally.y, False)
    building.queue_length -= 1
    building.training, building.progress = False, 0
    world.produced[kind] += 1
    take_census(world)
