"""Turns the game's integers into inputs."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sc2a2c.envs.spec import EnvSpec, Layer

_UNIT_TYPE_WIDTH = 8


class IdEmbedding(nn.Module):
    """Embeds a sparse set of ids. All others share one row."""

    rows: Tensor

    def __init__(self, ids: Sequence[int], width: int) -> None:
        super().__init__()
        rows = torch.zeros(max(ids) + 2, dtype=torch.long)
        rows[list(ids)] = torch.arange(1, len(ids) + 1)
        self.register_buffer("rows", rows, persistent=False)
        self.table = nn.Embedding(len(ids) + 1, width)

    def forward(self, ids: Tensor) -> Tensor:
        """`[...]` -> `[..., width]`."""
        return self.table(self.rows[ids.long().clamp(-1, len(self.rows) - 1)])


class LayerEncoder(nn.Module):
    """Categorical layers through embeddings, scalar layers as log(1 + x)."""

    def __init__(self, spec: EnvSpec, layers: Sequence[Layer]) -> None:
        super().__init__()
        self.layers = tuple(layers)
        self.embeddings = nn.ModuleDict()
        self.channels = 0
        for layer in layers:
            width = 1
            if layer.name == "unit_type":
                width = _UNIT_TYPE_WIDTH
                self.embeddings[layer.name] = IdEmbedding((0, *spec.unit_types), width)
            elif layer.categorical:
                width = math.ceil(math.log2(layer.scale))
                self.embeddings[layer.name] = IdEmbedding(range(layer.scale), width)
            self.channels += width

    def blank_the_background(self) -> None:
        """Start id 0 at zero, so that a dense layer sees the units and not the empty ground."""
        with torch.no_grad():
            for embedding in self.modules():
                if isinstance(embedding, IdEmbedding):
                    embedding.table.weight[embedding.rows[0]] = 0

    def forward(self, planes: Tensor) -> Tensor:
        """`[N, layers, y, x]` -> `[N, channels, y, x]`, channels last in memory."""
        parts = [
            self.embeddings[layer.name](plane) if layer.categorical else log_scale(plane)[..., None]
            for layer, plane in zip(self.layers, planes.unbind(1), strict=True)
        ]
        return torch.cat(parts, -1).permute(0, 3, 1, 2)


def log_scale(counts: Tensor) -> Tensor:
    return counts.float().clamp(min=0).log1p()
