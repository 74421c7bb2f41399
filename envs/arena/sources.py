"""Where an arena's episodes come from: a fixed map, or SMACv2's draw. B is games.

The third source is in envs/generated.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from sc2a2c.envs.jit import specialised
from sc2a2c.envs.scenario import Scenario
from sc2a2c.envs.sim import kernels
from sc2a2c.envs.sim.maps import find_map
from sc2a2c.envs.sim.units.traits import SECOND
from sc2a2c.envs.sim.worlds import make_worlds
from sc2a2c.envs.smac.draws import Recruit
from sc2a2c.envs.smac.maps import Fight
from sc2a2c.envs.smac.members import create_teams


class Source:
    """A mini-game or a scenario, the same in every episode. It serves one arena."""

    is_generated = False

    def __init__(self, game_map: str | Scenario, fight: Fight | None = None) -> None:
        self.map, self._fight = find_map(game_map), fight
        self.time_limit = round(self.map.seconds * SECOND)
        self.adapted: Any = False  # or [B]: where a curriculum chooses the episodes
        self.state: dict[str, np.ndarray] = {}  # what a snapshot needs beside the worlds

    @functools.cached_property
    def fight(self) -> Fight:
        """The rows that units have there. Raises `ScenarioError` if they cannot play it."""
        return self._fight or Fight.of_map(self.map)

    def make_worlds(self, count: int, **rules: Any) -> Any:
        worlds = make_worlds(self.map, count, **rules)
        specialised(kernels.start_episodes, worlds, np.ones(1, np.bool_))  # not in a timed step
        return worlds

    def start(self, worlds: Any, chosen: np.ndarray) -> None:
        """Starts the `chosen[B]` games from their random states."""
        kernels.start_episodes(worlds, chosen)

    def note(self, ended: np.ndarray, won: np.ndarray) -> None:
        """Both are `[B]`. `won` is for the army that the map gives its first player."""

    def scenario_of(self, game: int) -> Scenario | None:
        """What that game is playing, with the text of its file."""
        return self.map.scenario

    def line_up_of(self, game: int) -> Sequence[Recruit]:
        """The units that take the place of the scenario's."""
        return ()


class DrawnSource(Source):
    """New teams and places for each episode, on one ground."""

    def __init__(self, fight: Fight) -> None:
        super().__init__(fight.scenario, fight)
        assert fight.draw
        self.draw = fight.draw
        self.given: Sequence[Recruit] = ()  # takes the place of the draw
        self._line_ups: dict[int, Sequence[Recruit]] = {}

    def make_worlds(self, count: int, **rules: Any) -> Any:
        worlds = super().make_worlds(count, **rules)
        worlds["script"]["groups"]["count"] = 0
        specialised(create_teams, worlds, np.zeros((1, 3), np.float32), 1)
        return worlds

    def start(self, worlds: Any, chosen: np.ndarray) -> None:
        super().start(worlds, chosen)
        for game in chosen.nonzero()[0].tolist():
            world = worlds[game : game + 1]
            self._line_ups[game] = self.given or self.draw.line_up(int(world["episode_seed"][0]))
            create_teams(world, np.array(self._line_ups[game], np.float32), self.draw.allies)

    def line_up_of(self, game: int) -> Sequence[Recruit]:
        return self._line_ups[game]
