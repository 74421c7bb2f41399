"""Mineral shards and beacons, on the mini-games and in scenarios alike."""

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import distance_to
from sc2a2c.envs.sim.rng import uniform
from sc2a2c.envs.sim.state import NOBODY, Unit, World
from sc2a2c.envs.sim.units.kinds import SHARD
from sc2a2c.envs.sim.units.population import remove
from sc2a2c.envs.sim.units.traits import AIR

BEACON_REACH = 1.25
BEACON_APART, SHARD_APART = 5.0, 2.0  # a new one is at least this far from the agent's units
_REMOVAL_LOOPS = 2
_LYING, _TAKEN = range(2)  # a shard's phases


@rule
def lay_shard(world: World, shard: Unit) -> None:
    shard.phase, shard.timer = _LYING, uniform(world, 0.0, world.guesses[guess.SHARD_POLL])


@rule
def collect_shards(world: World) -> None:
    """Each shard looks now and then for a unit of the agent's, and is gone a moment later."""
    for slot in range(world.slots_used):
        shard = world.units[slot]
        if not (shard.alive and shard.kind == SHARD):
            continue
        shard.timer -= 1
        if shard.timer <= 0 and shard.phase == _TAKEN:
            remove(world, shard)
            world.pickups += 1
        elif shard.timer <= 0:
            shard.timer += world.guesses[guess.SHARD_POLL]
            if finder(world, shard, world.guesses[guess.SHARD_REACH]) != NOBODY:
                shard.phase, shard.timer = _TAKEN, _REMOVAL_LOOPS


@rule
def finder(world: World, pickup: Unit, reach: float) -> int:
    """The slot of one of the agent's walking units that is within reach; NOBODY for none."""
    for index in range(world.own.count):
        unit = world.units[world.own.slots[index]]
        walks = unit.top_speed > 0 and unit.layer != AIR
        if walks and distance_to(unit, pickup.x, pickup.y) <= reach:
            return unit.slot
    return NOBODY
