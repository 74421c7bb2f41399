"""All that `CandidateNetwork` works out from M observations of U units, without its weights."""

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
    def slots(self) -> np.ndarray:
        """`[M, N]`: the unit in each row of a padded list. The padding is U, one past the last."""
        counts = self.units.counts[:, None]
        rows, ends = np.arange(max(1, counts.max())), counts.cumsum(0)
        return np.where(rows < counts, ends - counts + rows, ends[-1])

    def padded(self, by_unit: np.ndarray) -> np.ndarray:
        """`[U, width]` -> `[M, N, width]`."""
        last = np.zeros((1, by_unit.shape[1]), by_unit.dtype)
        return np.concatenate([by_unit, last]).take(self.slots, 0)

    def take(self, rows: np.ndarray) -> Self:
        counts, totals, *by_unit = self.units
        slots = self.slots[rows]
        listed = slots[slots < len(self.units.inputs)]
        units = UnitFeatures(counts[rows], totals[rows], *(p.take(listed, 0) for p in by_unit))
        directions = self.directions and DirectionFeatures(*(p[rows] for p in self.directions))
        return type(self)(units, directions)

    def followed_by(self, later: Sequence[Self]) -> Self:
        steps = self, *later
        units = UnitFeatures(*_joined([step.units for step in steps]))
        rings = _joined([step.directions or () for step in steps])
        return type(self)(units, self.directions and DirectionFeatures(*rings))


def _joined(steps: Sequence[Sequence[np.ndarray]]) -> list[np.ndarray]:
    return [np.concatenate(parts) for parts in zip(*steps, strict=True)]
