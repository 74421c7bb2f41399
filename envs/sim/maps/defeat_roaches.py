from sc2a2c.envs.scenario.schema import Points, Score
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.maps.mini_game import MiniGame
from sc2a2c.envs.sim.maps.waves import FIRST_MARINES, line_up
from sc2a2c.envs.sim.state import World
from sc2a2c.envs.sim.units.kinds import MARINE, ROACH
from sc2a2c.envs.sim.units.population import spawn
from sc2a2c.envs.spec import ENEMY

_RECRUITS = 5
_POINTS = 10


@rule
def start(world: World) -> None:
    _new_wave(world, FIRST_MARINES)


@rule
def update(world: World) -> None:
    world.score = _POINTS * world.deaths[ROACH] - world.deaths[MARINE]
    if world.living[ROACH] == 0:
        _new_wave(world, _RECRUITS)
    world.defeated = world.living[MARINE] == 0


@rule
def _new_wave(world: World, recruits: int) -> None:
    x, y = line_up(world, recruits)
    for offset in (0.5, 1.5, -0.5, -1.5):
        spawn(world, ROACH, ENEMY, x, y + offset)


MAP = MiniGame(
    "DefeatRoaches",
    "Nine marines against waves of roaches: +10 a kill, -1 a loss.",
    start,
    update,
    score=Score(kill=Points(_POINTS), loss=Points(-1)),
    cast=(
        {"side": "own", "type": "Marine", "count": 24},
        {"side": "enemy", "type": "Roach", "count": 4},
    ),
)
