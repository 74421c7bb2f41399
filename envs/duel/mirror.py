"""The second player's screen, minimap and clicks, as if it had started where the first does."""

import numpy as np

from sc2a2c.envs.interface import Observation
from sc2a2c.envs.spec import ARGUMENT, SCREEN_WIDTH, EnvSpec

_POINTS = np.array([ARGUMENT.screen, ARGUMENT.minimap, ARGUMENT.screen2])


class Mirror:
    def __init__(self, spec: EnvSpec, axes: tuple[bool, bool]) -> None:
        """`axes` says whether x is mirrored, and whether y is."""
        self._axes = [axis for axis in (0, 1) if axes[axis]]
        self._layer_axes = tuple(-1 - axis for axis in self._axes)
        names = [f"{prefix}{'xy'[axis]}" for axis in self._axes for prefix in ("", "order_")]
        self._columns = np.flatnonzero([name in names for name in spec.unit_features])
        pixels = np.arange(spec.resolution**2).reshape(spec.resolution, -1)
        self._pixels = np.flip(pixels, self._layer_axes).ravel()

    def reflect_arguments(self, arguments: np.ndarray, games: np.ndarray) -> None:
        """In place, in those rows of `arguments[B, K]`. A point that is out of range stays so."""
        chosen = np.ix_(games, _POINTS)
        points = arguments[chosen]
        is_point = (points >= 0) & (points < len(self._pixels))
        arguments[chosen] = np.where(is_point, self._pixels[points * is_point], points)

    def reflect(self, seen: Observation[np.ndarray], games: np.ndarray) -> None:
        """In place, in those rows."""
        for layers in (seen.screen, seen.minimap):
            layers[games] = np.flip(layers[games], self._layer_axes)
        for axis in self._axes:
            seen.camera[games, axis] = 1 - seen.camera[games, axis] - seen.camera[games, 2 + axis]
        counts = seen.unit_count[games]
        places, rows = (np.arange(counts.max(initial=0)) < counts[:, None]).nonzero()
        points = games[places, None], rows[:, None], self._columns
        seen.units[points] = SCREEN_WIDTH - seen.units[points]
        self.reflect_arguments(seen.last_action[:, 1:], games)
