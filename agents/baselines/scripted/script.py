"""Runs a script on each game of a batch. A script sees and does just what a network can."""

import abc
import functools
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sc2a2c.envs.interface import Action, Observation
from sc2a2c.envs.spec import ARGUMENT, SCREEN_WIDTH, EnvSpec, Player, point_to_index


@functools.cache
def _unit_record(features: tuple[str, ...]) -> np.dtype:
    return np.dtype([(name, np.float32) for name in features])


class Call(NamedTuple):
    function: str
    arguments: dict[str, int]  # one that is left out is 0


def call(function: str, **arguments: int) -> Call:
    return Call(function, arguments)


NO_OP = call("no_op")
SELECT_ARMY = call("select_army")
SELECT_IDLE_WORKERS = call("select_idle_worker", select_worker=2)  # all of them


class View:
    """One game's observation. Points are (x, y) in world units on the screen."""

    def __init__(self, spec: EnvSpec, batch: Observation[np.ndarray], game: int) -> None:
        self.spec, self._batch, self._game = spec, batch, game

    @property
    def units(self) -> np.ndarray:
        """`[N]` records, with the unit features as fields."""
        rows = self._batch.units[self._game, : self._batch.unit_count[self._game]]
        return rows.view(_unit_record(self.spec.unit_features))[:, 0]

    @property
    def player(self) -> Player:
        return Player(*self._batch.player[self._game].tolist())

    @property
    def clock(self) -> float:
        return float(self._batch.clock[self._game])

    @property
    def camera(self) -> np.ndarray:
        return self._batch.camera[self._game]

    @property
    def last_function(self) -> str:
        """Empty at an episode's start."""
        function = self._batch.last_action[self._game, 0]
        return self.spec.function_names[function] if function >= 0 else ""

    def screen(self, layer: str) -> np.ndarray:
        return self._batch.screen[self._game, _place(layer, self.spec.screen_layers)]

    def minimap(self, layer: str) -> np.ndarray:
        return self._batch.minimap[self._game, _place(layer, self.spec.minimap_layers)]

    def can(self, function: str) -> bool:
        return bool(self._batch.available[self._game, self.spec.function_names.index(function)])

    def pixel(self, point: Any) -> int:
        """The screen argument nearest to a point."""
        size = self.spec.resolution
        x, y = (min(max(int(value * size / SCREEN_WIDTH), 0), size - 1) for value in point)
        return point_to_index(x, y, size)

    def at(self, unit: Any) -> int:
        return self.pixel((unit["x"], unit["y"]))


def _place(name: str, layers: tuple[Any, ...]) -> int:
    return [layer.name for layer in layers].index(name)


def points(units: np.ndarray) -> np.ndarray:
    """`[N, 2]`."""
    return np.stack([units["x"], units["y"]], -1)


def distances(from_points: np.ndarray, to_points: np.ndarray) -> np.ndarray:
    """`[N, 2]` and `[M, 2]` -> `[N, M]`."""
    return np.sqrt(np.square(from_points[:, None] - to_points).sum(-1))


class Script(abc.ABC):
    """Plays one episode. The class names the layers that it reads."""

    screen_layers: ClassVar[tuple[str, ...]] = ()
    minimap_layers: ClassVar[tuple[str, ...]] = ()

    @abc.abstractmethod
    def act(self, view: View) -> Call: ...


class ScriptedAgent:
    def __init__(self, script: type[Script], spec: EnvSpec) -> None:
        self._script, self._spec = script, spec
        self._games: dict[int, Script] = {}
        self._index = {name: index for index, name in enumerate(spec.function_names)}
        self._defaults = np.where(spec.uses, 0, -1)

    def act(self, observation: Observation[np.ndarray], starts: np.ndarray) -> Action[np.ndarray]:
        self._games |= {game: self._script() for game in np.flatnonzero(starts).tolist()}
        calls = [
            self._games[game].act(View(self._spec, observation, game))
            for game in range(len(starts))
        ]
        functions = np.array([self._index[chosen.function] for chosen in calls])
        arguments = self._defaults[functions]
        for game, chosen in enumerate(calls):
            for name, value in chosen.arguments.items():
                arguments[game, getattr(ARGUMENT, name)] = value
        return Action(functions, arguments)
