"""All that `PerUnitNetwork` works out from M observations, without its weights."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Self

import numpy as np

from sc2a2c.envs.interface import Observation
from sc2a2c.envs.team import STOP, TeamSpec
from sc2a2c.networks.per_unit.actors import BEARINGS, OWN_SIZE, Actors, Past, describe_actors
from sc2a2c.networks.per_unit.layout import layout_of
from sc2a2c.networks.per_unit.neighbours import NEIGHBOUR, ROW_SIZE
from sc2a2c.networks.per_unit.overview import OVERVIEW_SIZE, describe_states

_ENEMY_ROWS, _ALLY_ROWS = int(os.environ.get("K_E", 6)), int(os.environ.get("K_A", 3))


@dataclasses.dataclass(eq=False)
class TeamFeatures:
    counts: np.ndarray  # [M]: the living, who are all that the actors list
    actors: Actors
    overview: np.ndarray  # [M, units, OVERVIEW_SIZE]
    memory: np.ndarray | None = None  # after these observations; None once they are rearranged

    @property
    def games(self) -> np.ndarray:
        """`[N]`: the observation of each actor."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def take(self, rows: np.ndarray) -> Self:
        counts = self.counts[rows]
        shifts = self.counts.cumsum()[rows] - counts.cumsum()
        taken = np.arange(counts.sum()) + np.repeat(shifts, counts)
        return type(self)(
            counts, Actors(*(part[taken] for part in self.actors)), self.overview[rows]
        )

    def followed_by(self, later: Sequence[Self]) -> Self:
        steps = [(step.counts, step.overview, *step.actors) for step in (self, *later)]
        counts, overview, *actors = map(np.concatenate, zip(*steps, strict=True))
        return type(self)(counts, Actors(*actors), overview)


class TeamDescriber:
    def __init__(self, team: TeamSpec, step_loops: int) -> None:
        self._layout, self._units = (
            layout_of(team, step_loops),
            team.allies.size + team.enemies.size,
        )
        self._enemy_rows = min(_ENEMY_ROWS, team.enemies.size)
        self._rows = self._enemy_rows + min(_ALLY_ROWS, team.allies.size - 1)

    def __call__(
        self,
        observation: Observation[np.ndarray],
        starts: np.ndarray,
        before: np.ndarray,
        memory: np.ndarray,
    ) -> TeamFeatures:
        """`before` is the last step's observations `[B, A, size]`, and `memory` that step's."""
        before, memory = (_forgetting(part, starts) for part in (before, memory))
        seen, available, state, last_actions = map(
            np.ascontiguousarray,
            (
                observation.units,
                observation.available,
                observation.state,
                observation.last_action[..., 0],
            ),
        )
        counts = available[..., STOP].sum(1)
        living = counts.sum()
        actors = Actors(
            np.zeros(living, np.int64),
            np.zeros((living, OWN_SIZE), np.float32),
            np.zeros((living, 2, BEARINGS), np.float32),
            np.zeros((living, self._rows, ROW_SIZE), np.float32),
            np.zeros((living, self._rows), np.int64),
        )
        past, scratch = Past(before, last_actions, memory), np.zeros((2, self._units), NEIGHBOUR)
        describe_actors(self._layout, seen, available, past, self._enemy_rows, scratch, actors)
        overview = np.zeros((len(counts), self._units, OVERVIEW_SIZE), np.float32)
        describe_states(self._layout, state, overview)
        return TeamFeatures(counts, actors, overview, memory)


def _forgetting(remembered: np.ndarray, starts: np.ndarray) -> np.ndarray:
    kept = remembered.copy()
    kept[starts] = 0
    return kept
