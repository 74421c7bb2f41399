from sc2a2c.envs.scenario.schema import Score
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.maps.mini_game import MiniGame
from sc2a2c.envs.sim.maps.pickups import BEACON_APART, BEACON_REACH
from sc2a2c.envs.sim.movement.geometry import distance_to, length
from sc2a2c.envs.sim.rng import random_point
from sc2a2c.envs.sim.state import Unit, World
from sc2a2c.envs.sim.units.kinds import BEACON, MARINE
from sc2a2c.envs.sim.units.population import spawn
from sc2a2c.envs.spec import NEUTRAL, OWN

_EDGE_MARGIN = 1.5
_CENTRE, _LEAST_FROM_CENTRE = (33.0, 28.0), 4.0


@rule
def start(world: World) -> None:
    x, y = random_point(world, 0.0)
    marine = spawn(world, MARINE, OWN, x, y)
    _place(world, spawn(world, BEACON, NEUTRAL, x, y), marine)


@rule
def update(world: World) -> None:
    marine, beacon = world.units[0], world.units[1]
    if distance_to(marine, beacon.x, beacon.y) <= BEACON_REACH:
        world.score = world.pickups = world.pickups + 1
        _place(world, beacon, marine)


@rule
def _place(world: World, beacon: Unit, marine: Unit) -> None:
    while True:
        x, y = random_point(world, _EDGE_MARGIN)
        off_centre = length(x - _CENTRE[0], y - _CENTRE[1]) >= _LEAST_FROM_CENTRE
        if off_centre and distance_to(marine, x, y) >= BEACON_APART:
            beacon.x, beacon.y = x, y
            return


MAP = MiniGame(
    "MoveToBeacon",
    "Walk a marine to a beacon: +1 each time.",
    start,
    update,
    score=Score(pickup=1),
    cast=(
        {"side": "own", "type": "Marine", "count": 1},
        {"type": "Beacon", "count": 1},
    ),
)
