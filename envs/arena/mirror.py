"""The second army's screen, minimap and clicks, as if it had started where the first does."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sc2a2c.envs.interface import Observation
from sc2a2c.envs.spec import SCREEN_WIDTH, SPATIAL_ARGUMENTS, EnvSpec


class Mirror:
    """Changes arrays in place, in the games that now serve that army. Axis 0 is x, and 1 is y."""

    def __init__(self, worlds: Any, spec: EnvSpec) -> None:
        self._turned, self._mirrors = worlds["turned"], (worlds["mirrors_x"], worlds["mirrors_y"])
        self._columns = [
            np.flatnonzero([name in (axis, f"order_{axis}") for name in spec.unit_features])
            for axis in "xy"
        ]
        pixels = np.arange(spec.resolution**2).reshape(spec.resolution, -1)
        self._pixels = [np.flip(pixels, -1 - axis).ravel() for axis in (0, 1)]

    def reflect_arguments(self, arguments: np.ndarray, chosen: Any = True) -> None:
        """`arguments[B, K]`. A point that is out of range stays so."""
        for axis, games in self.games_by_axis(chosen):
            places, pixels = (games[:, None], SPATIAL_ARGUMENTS), self._pixels[axis]
            points = arguments[places]
            is_point = (points >= 0) & (points < len(pixels))
            arguments[places] = np.where(is_point, pixels[points * is_point], points)

    def reflect(self, seen: Observation[np.ndarray], chosen: np.ndarray) -> None:
        for axis, games in self.games_by_axis(chosen):
            for layers in (seen.screen, seen.minimap):
                layers[games] = np.flip(layers[games], -1 - axis)
            seen.camera[games, axis] = 1 - seen.camera[games, axis] - seen.camera[games, 2 + axis]
            counts = seen.unit_count[games]
            places, rows = (np.arange(counts.max()) < counts[:, None]).nonzero()
            points = games[places, None], rows[:, None], self._columns[axis]
            seen.units[points] = SCREEN_WIDTH - seen.units[points]
        self.reflect_arguments(seen.last_action[:, 1:], chosen)

    def games_by_axis(self, chosen: Any = True) -> Iterator[tuple[int, np.ndarray]]:
        turned = self._turned & chosen
        for axis, mirrors in enumerate(self._mirrors):
            if len(games := (turned & mirrors).nonzero()[0]):
                yield axis, games
