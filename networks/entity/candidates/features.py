"""All that `CandidateNetwork` works out from M observations without its weights."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Self

import numpy as np

from sc2a2c.networks.base import State
from sc2a2c.networks.entity.candidates.minimap_directions import DirectionFeatures
from sc2a2c.networks.entity.candidates.unit_features import UnitFeatures


@dataclasses.dataclass(eq=False)
class CandidateFeatures:
    """It stays on the host, so a GPU is never asked how many units there are."""

    units: UnitFeatures
    directions: DirectionFeatures | None
    fog_memory: State | None = None  # after these observations; None once they are rearranged

    @functools.cached_property
    def offsets(self) -> np.ndarray:
        """`[M + 1]`: observation m has the units from `offsets[m]` to `offsets[m + 1]`."""
        offsets = np.zeros(len(self.units.counts) + 1, np.int64)
        self.units.counts.cumsum(out=offsets[1:])
        return offsets

    @functools.cached_property
    def padding(self) -> tuple[np.ndarray, np.ndarray]:
        """Each `[M, N]`: the unit in each row of a padded list, and whether it is a real one.

        The padding names unit U, one past the last.
        """
        rows = np.arange(max(1, self.units.counts.max()))
        present = rows < self.units.counts[:, None]
        return np.where(present, self.offsets[:-1, None] + rows, self.offsets[-1]), present

    def take(self, rows: np.ndarray) -> Self:
        counts, totals, *by_unit = self.units
        counts = counts[rows]
        listed = np.repeat(self.offsets[rows + 1] - counts.cumsum(), counts)
        listed += np.arange(len(listed))
        units = UnitFeatures(counts, totals[rows], *(part.take(listed, 0) for part in by_unit))
        directions = self.directions and DirectionFeatures(*(p[rows] for p in self.directions))
        return type(self)(units, directions)

    def followed_by(self, later: Sequence[Self]) -> Self:
        steps = self, *later
        units = map(np.concatenate, zip(*(step.units for step in steps), strict=True))
        rings = zip(*(step.directions or () for step in steps), strict=True)
        directions = self.directions and DirectionFeatures(*map(np.concatenate, rings))
        return type(self)(UnitFeatures(*units), directions)
