"""Lets each unit read its neighbours. M is T * B, N units."""

import torch
from torch import Tensor, nn

from sc2a2c.networks.heads import ABSENT, in_float32

_LENGTH_SCALE = 3.0  # world units


class NeighbourAttention(nn.Module):
    """One head, whose scores fall with distance. It also reports where what it read lies."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.falloff = nn.Parameter(torch.ones(()))
        self.out = nn.Linear(width + 3, width)

    def forward(self, features: Tensor, points: Tensor, present: Tensor) -> Tensor:
        """`features[M, N, width]`, `points[M, N, 2]`, `present[M, N]` -> `[M, N, width]`."""
        points = points / _LENGTH_SCALE
        x, y = points.unbind(-1)
        squared = (x[:, None] - x[..., None]).square() + (y[:, None] - y[..., None]).square()
        bias = (~present * ABSENT)[:, None] - self.falloff * squared.sqrt() * 2
        scale = features.shape[-1] ** -0.5
        scores = torch.baddbmm(bias, self.query(features), features.mT, alpha=scale)
        weights = scores.softmax(-1)
        crowding = 1 - weights.diagonal(dim1=1, dim2=2)[..., None]
        with in_float32(points):
            toward = weights.float() @ points - points
        read = torch.cat([weights @ features, toward, crowding], -1)
        return (features + self.out(read)).relu() * present[..., None]
