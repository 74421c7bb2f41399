"""Training queues."""

import math

from sc2a2c.envs.sim.interface import results
from sc2a2c.envs.sim.jit import rare_rule, rule
from sc2a2c.envs.sim.movement.collisions import find_space
from sc2a2c.envs.sim.movement.orientation import south_of
from sc2a2c.envs.sim.state import IDLE, QUEUE_SIZE, Unit, World
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.sim.units.orders import can_afford, give_order, pay_for, refund, work_of_a_loop
from sc2a2c.envs.sim.units.population import count_as_made, has_room, spawn, take_census
from sc2a2c.envs.spec import OWN


@rule
def enqueue(world: World, building: Unit, kind: int) -> int:
    """Returns the result."""
    if building.queue_length == QUEUE_SIZE:
        return results.QUEUE_IS_FULL
    if not can_afford(world, kind):
        return results.NOT_ENOUGH_MINERALS
    building.queue[building.queue_length] = kind
    building.queue_length += 1
    pay_for(world, kind)
    return results.SUCCESS


@rule
def cancel_training(world: World, building: Unit, index: int) -> None:
    if index < building.queue_length:
        refund(world, building.side, building.queue[index], 1.0)
        _dequeue(world, building, index)


@rule
def _dequeue(world: World, building: Unit, index: int) -> None:
    building.queue_length -= 1
    for later in range(index, building.queue_length):
        building.queue[later] = building.queue[later + 1]
    if index == 0:
        building.training, building.progress = False, 0
        world.census_due = True


@rule
def produce(world: World, building: Unit) -> None:
    _work_on_queue(world, building)
    if building.progress >= KINDS[building.queue[0]].build_loops and has_room(world):
        _release(world, building)
        _work_on_queue(world, building)  # the next starts in the same loop


@rule
def _work_on_queue(world: World, building: Unit) -> None:
    used = world.army_supply + world.worker_supply
    has_supply = used + KINDS[building.queue[0]].supply <= world.supply_cap or world.cheats.food
    if building.queue_length > 0 and not building.training and has_supply:
        building.training = world.census_due = True
        take_census(world)
    if building.training:
        progress = building.progress + work_of_a_loop(world)
        building.progress = min(progress, KINDS[building.queue[0]].build_loops)


@rare_rule
def _release(world: World, building: Unit) -> None:
    kind, rally = building.queue[0], building.rally
    angle = south_of(building.orientation)
    if rally.kind != IDLE:
        angle = math.atan2(rally.y - building.y, rally.x - building.x)
    radius = KINDS[kind].radius
    ring = KINDS[building.kind].radius + radius
    x, y = find_space(world, building, ring, angle, radius)
    unit = spawn(world, kind, OWN, x, y)
    if rally.kind != IDLE:
        give_order(world, unit, rally.kind, rally.target, rally.x, rally.y, False)
    _dequeue(world, building, 0)
    count_as_made(world, kind)
    take_census(world)
