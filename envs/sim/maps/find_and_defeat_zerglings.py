import math

from sc2a2c.envs.scenario.schema import Points, Score
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.maps.mini_game import MiniGame
from sc2a2c.envs.sim.movement.geometry import length
from sc2a2c.envs.sim.rng import random_point, uniform
from sc2a2c.envs.sim.state import World
from sc2a2c.envs.sim.units.kinds import MARINE, ZERGLING
from sc2a2c.envs.sim.units.population import distance_to_nearest, spawn
from sc2a2c.envs.spec import ENEMY, OWN

_CENTRE_X, _CENTRE_Y = 32.0, 28.0
_ZERGLINGS = 25
_SPACING = 5.0
_CLEARING = 10.5  # round the centre, but for the first two
_LEAST_FROM_MARINE = 9.0  # in later waves
# The area can fill up before the last zergling has a place, which then takes any.
_MOST_TRIES = 2000


@rule
def start(world: World) -> None:
    for degrees in (90.0, 210.0, 330.0):
        angle = math.radians(degrees)
        x, y = _CENTRE_X + math.cos(angle), _CENTRE_Y + math.sin(angle)
        spawn(world, MARINE, OWN, x, y).selected = True
    _add_nearby(world, 8.0, 9.0)
    _add_nearby(world, 7.5, 9.5)
    _fill(world, True)


@rule
def update(world: World) -> None:
    world.score = world.deaths[ZERGLING] - world.deaths[MARINE]
    world.defeated = world.living[MARINE] == 0
    if world.living[ZERGLING] == 0:
        _fill(world, False)


@rule
def _add_nearby(world: World, nearest: float, farthest: float) -> None:
    while True:
        angle, distance = uniform(world, 0.0, 2 * math.pi), uniform(world, nearest, farthest)
        x, y = _CENTRE_X + distance * math.cos(angle), _CENTRE_Y + distance * math.sin(angle)
        if distance_to_nearest(world, ZERGLING, x, y) >= _SPACING:
            spawn(world, ZERGLING, ENEMY, x, y)
            return


@rule
def _fill(world: World, first_wave: bool) -> None:
    tries = 0
    while world.living[ZERGLING] < _ZERGLINGS:
        tries += 1
        x, y = random_point(world, 1.0 if first_wave else 0.0)
        if first_wave:
            allowed = length(x - _CENTRE_X, y - _CENTRE_Y) >= _CLEARING
        else:
            allowed = distance_to_nearest(world, MARINE, x, y) >= _LEAST_FROM_MARINE
        if allowed and (
            tries > _MOST_TRIES or distance_to_nearest(world, ZERGLING, x, y) >= _SPACING
        ):
            spawn(world, ZERGLING, ENEMY, x, y)
            tries = 0


MAP = MiniGame(
    "FindAndDefeatZerglings",
    "Three marines hunt zerglings in fog: +1 a kill, -1 a loss.",
    start,
    update,
    score=Score(kill=Points(1), loss=Points(-1)),
    seconds=180,
    playable=(10, 54, 12, 44),
    fog=True,
    cast=(
        {"side": "own", "type": "Marine", "count": 3},
        {"side": "enemy", "type": "Zergling", "count": _ZERGLINGS},
    ),
)
