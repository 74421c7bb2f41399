from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.maps.mini_game import MiniGame
from sc2a2c.envs.sim.movement.geometry import distance_to
from sc2a2c.envs.sim.rng import random_point, uniform
from sc2a2c.envs.sim.state import Unit, World
from sc2a2c.envs.sim.units.kinds import MARINE, SHARD
from sc2a2c.envs.sim.units.population import distance_to_nearest, remove, spawn
from sc2a2c.envs.spec import NEUTRAL, OWN

_SHARDS = 20
_EDGE_MARGIN = 1.0
_LEAST_FROM_MARINE = 2.0
_MINERALS_EACH = 100
_REMOVAL_LOOPS = 2
_LYING, _TAKEN = range(2)  # a shard's phases


@rule
def start(world: World) -> None:
    for _ in range(2):
        x, y = random_point(world, 0.0)
        spawn(world, MARINE, OWN, x, y)
    _scatter(world)


@rule
def update(world: World) -> None:
    for slot in range(world.slots_used):
        shard = world.units[slot]
        if shard.alive and shard.kind == SHARD:
            shard.timer -= 1
            if shard.timer <= 0:
                _wake(world, shard)
    if world.living[SHARD] == 0:
        _scatter(world)
    world.defeated = world.living[MARINE] == 0


@rule
def _wake(world: World, shard: Unit) -> None:
    if shard.phase == _TAKEN:
        remove(world, shard)
        world.score += 1
        world.minerals += _MINERALS_EACH
        return
    shard.timer += world.guesses[guess.SHARD_POLL]
    for index in range(world.own.count):
        marine = world.units[world.own.slots[index]]
        if distance_to(marine, shard.x, shard.y) <= world.guesses[guess.SHARD_REACH]:
            shard.phase, shard.timer = _TAKEN, _REMOVAL_LOOPS


@rule
def _scatter(world: World) -> None:
    while world.living[SHARD] < _SHARDS:
        x, y = random_point(world, _EDGE_MARGIN)
        if distance_to_nearest(world, MARINE, x, y) >= _LEAST_FROM_MARINE:
            shard = spawn(world, SHARD, NEUTRAL, x, y)
            shard.phase, shard.timer = _LYING, uniform(world, 0.0, world.guesses[guess.SHARD_POLL])


MAP = MiniGame("CollectMineralShards", "Two marines pick up shards: +1 each.", start, update)
