"""What a map module provides."""

import dataclasses
from collections.abc import Callable

from sc2a2c.envs.sim.state import World

MapRule = Callable[[World], None]


@dataclasses.dataclass(frozen=True)
class MiniGame:
    name: str
    summary: str
    start: MapRule  # places the units of a new episode
    update: MapRule  # runs after every loop: score, respawns, defeat
    seconds: int = 120
    playable: tuple[float, float, float, float] = (22, 44, 20, 36)  # left, right, bottom, top
    fog: bool = False  # and a free camera
    stripped_cards: bool = False
