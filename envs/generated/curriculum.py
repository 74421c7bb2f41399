"""Chooses each episode's scenario, and favours those on which the agent is learning.

An agent learns most where it sometimes wins and sometimes loses (Rutherford et al. 2024). So each
family's difficulty follows the agent's results, and one that it still always wins, or always loses,
is drawn less often. B is games.
"""

import math
from random import Random
from typing import Any

import numpy as np

from sc2a2c.envs.generated.families import GENERATED, Family, Request, families
from sc2a2c.envs.scenario import Scenario, parse_scenario
from sc2a2c.envs.sim.maps import find_map
from sc2a2c.envs.sim.maps.loading import load_map

_PLAIN = 8  # one game in so many draws as an evaluation does
# In logs of the difficulty.
_FIRST, _LIMIT, _SPREAD, _PLAIN_SPREAD = -0.7, 2.0, 0.15, 0.6
_AFTER_A_WIN, _AFTER_A_LOSS = 0.04, -0.06  # so it settles where three in five are won
_MEMORY = 30  # episodes of a family
_LEAST_FAVOUR = 0.03  # beside 0.25 for an even chance
_OF_THE_GROUND = ("regions", "levels", "high_cells", "has_high_ground")
_DRAW = np.dtype([("family", "i8"), ("difficulty", "f8"), ("seed", "u8")])


class Curriculum:
    def __init__(self, count: int, *, by_units: bool, adapts: bool) -> None:
        """Unless it `adapts`, a game's scenario depends on its seed alone."""
        self._families, self._by_units = families(by_units), by_units
        self._shares = np.array([family.share for family in self._families])
        self.is_adapted = adapts & (np.arange(count) % _PLAIN > 0)  # [B]
        self.log_difficulties, self.win_rates = np.zeros((2, len(self._families)))
        self.draws = np.zeros(count, _DRAW)
        self.reset()

    def reset(self) -> None:
        self.log_difficulties[:], self.win_rates[:] = _FIRST, 0.5

    def draw(self, game: int, seed: int) -> Scenario:
        random, weights = Random(f"family {seed}"), self._shares
        if self.is_adapted[game]:
            weights = weights * (self.win_rates * (1 - self.win_rates) + _LEAST_FAVOUR)
        [number] = random.choices(range(len(weights)), cum_weights=weights.cumsum().tolist())
        log_difficulty = random.uniform(-_PLAIN_SPREAD, _PLAIN_SPREAD)
        if self.is_adapted[game]:
            log_difficulty = random.gauss(self.log_difficulties[number], _SPREAD)
        self.draws[game] = number, math.exp(log_difficulty), seed
        family, request = self._drawn(game)
        return family.scenario(request)

    def load_new(self, worlds: Any, chosen: np.ndarray) -> list[Scenario]:
        """Into the `chosen[B]` worlds, which are about to start."""
        scenarios = []
        for game in chosen.nonzero()[0].tolist():
            world = worlds[game : game + 1]
            scenarios.append(self.draw(game, int(world["random_state"][0])))
            for name in _OF_THE_GROUND:
                world[name] = 0
            world["script"]["home"] = 0
            load_map(world, find_map(scenarios[-1]))
        return scenarios

    def scenario_of(self, game: int) -> Scenario:
        """The one that it is playing, with the text of a file."""
        family, request = self._drawn(game)
        return parse_scenario(family.text(request), GENERATED, is_stored=True)

    def learn(self, ended: np.ndarray, won: np.ndarray) -> None:
        """Both are `[B]`."""
        for game in (ended & self.is_adapted).nonzero()[0]:
            number = self.draws["family"][game]
            moved = self.log_difficulties[number] + (_AFTER_A_WIN if won[game] else _AFTER_A_LOSS)
            self.log_difficulties[number] = min(max(moved, -_LIMIT), _LIMIT)
            self.win_rates[number] += (won[game] - self.win_rates[number]) / _MEMORY

    def state(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in ("log_difficulties", "win_rates", "draws")}

    def _drawn(self, game: int) -> tuple[Family, Request]:
        number, difficulty, seed = self.draws[game].tolist()
        return self._families[number], Request(Random(seed), difficulty, self._by_units)
