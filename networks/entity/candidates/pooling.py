"""The mean of each group of units, from a list without padding. M is observations, U units."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from sc2a2c.envs.jit import rule
from sc2a2c.networks.entity.candidates.features import CandidateFeatures
from sc2a2c.networks.entity.candidates.jit import kernel
from sc2a2c.networks.transfer import share


def pad(units: Tensor, features: CandidateFeatures) -> Tensor:
    """`[U, width]` -> `[M, N, width]`, with zeros in the padding."""
    index = features.padding[0]
    rows = torch.nn.functional.pad(units, (0, 0, 0, 1))
    return rows.index_select(0, share(index.ravel(), units.device)).unflatten(0, index.shape)


def pool(units: Tensor, features: CandidateFeatures) -> Tensor:
    """`[U, width]` -> `[M, groups * width]`."""
    shares = features.units.shares
    if units.is_cpu and units.dtype == torch.float32:
        return _Pool.apply(units, features, False)
    return (pad(share(shares, units.device), features).mT @ pad(units, features)).flatten(1)


def pool_arrays(units: np.ndarray, features: CandidateFeatures) -> np.ndarray:
    shares, offsets = features.units.shares, features.offsets
    pooled = np.zeros((len(offsets) - 1, shares.shape[1] * units.shape[1]), np.float32)
    _multiply(units, pooled, shares, offsets, False)
    return pooled


class _Pool(torch.autograd.Function):
    """A product with a sparse matrix. Its gradient is the product with the transpose."""

    @staticmethod
    def forward(ctx: Any, given: Tensor, features: CandidateFeatures, back: bool) -> Tensor:
        ctx.arguments, array = (features, not back), given.contiguous().numpy(force=True)
        if not back:
            return torch.from_numpy(pool_arrays(array, features))
        count, groups = features.units.shares.shape
        units = np.zeros((count, array.shape[1] // groups), np.float32)
        _multiply(units, array, features.units.shares, features.offsets, True)
        return torch.from_numpy(units)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _Pool.apply(gradients[0], *ctx.arguments), None, None


@kernel
def _multiply(
    units: np.ndarray, pooled: np.ndarray, shares: np.ndarray, offsets: np.ndarray, back: bool
) -> None:
    """Adds the units to their groups' means, or if `back` the other way."""
    width = units.shape[1]
    for row in range(len(pooled)):
        for unit in range(offsets[row], offsets[row + 1]):
            for group in range(shares.shape[1]):
                weight, mean = shares[unit, group], pooled[row, group * width :]
                if weight != 0 and back:
                    _add(units[unit], weight, mean, width)
                elif weight != 0:
                    _add(mean, weight, units[unit], width)


@rule
def _add(target: np.ndarray, weight: float, source: np.ndarray, width: int) -> None:
    for column in range(width):
        target[column] += weight * source[column]
