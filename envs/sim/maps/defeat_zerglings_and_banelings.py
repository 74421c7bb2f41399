from sc2a2c.envs.scenario.schema import Points, Score
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.maps.mini_game import MiniGame
from sc2a2c.envs.sim.maps.waves import FIRST_MARINES, line_up
from sc2a2c.envs.sim.state import World
from sc2a2c.envs.sim.units.kinds import BANELING, MARINE, ZERGLING
from sc2a2c.envs.sim.units.population import spawn
from sc2a2c.envs.spec import ENEMY

_RECRUITS = 4
_POINTS = 5
_ZERGLINGS = 6
# Where the game puts ten units that are created on one point.
CLUMP = (
    (0.0, 0.0), (0.0, -0.75), (0.75, 0.0), (0.0, 0.75), (-0.75, 0.0),
    (0.75, -0.75), (0.75, 0.75), (-0.75, 0.75), (-0.75, -0.75), (0.0, -1.5),
)  # fmt: skip


@rule
def start(world: World) -> None:
    _new_wave(world, FIRST_MARINES)


@rule
def update(world: World) -> None:
    kills = world.deaths[ZERGLING] + world.deaths[BANELING]
    world.score = _POINTS * kills - world.deaths[MARINE]
    if world.living[ZERGLING] + world.living[BANELING] == 0:
        _new_wave(world, _RECRUITS)
    world.defeated = world.living[MARINE] == 0


@rule
def _new_wave(world: World, recruits: int) -> None:
    x, y = line_up(world, recruits)
    for index, (dx, dy) in enumerate(CLUMP):
        spawn(world, ZERGLING if index < _ZERGLINGS else BANELING, ENEMY, x + dx, y + dy)


MAP = MiniGame(
    "DefeatZerglingsAndBanelings",
    "Nine marines against zerglings and banelings: +5 a kill, -1 a loss.",
    start,
    update,
    score=Score(kill=Points(_POINTS), loss=Points(-1)),
    cast=(
        {"side": "own", "type": "Marine", "count": 24},
        {"side": "enemy", "type": "Zergling", "count": 6},
        {"side": "enemy", "type": "Baneling", "count": 4},
    ),
)
