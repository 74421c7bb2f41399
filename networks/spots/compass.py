"""The spots on the minimap: a ring round the agent's units, and what lies in each direction."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from envs.interface import Observation
from envs.spec import ARGUMENT, ENEMY, OWN, EnvSpec
from networks.heads import near_zero

_DIRECTIONS = 16
_STRIDE = 0.125  # of the minimap, from the units to a spot
# The minimap is sampled on rays, at these 32nds of its width. Each tuple is averaged.
_BANDS = ((1, 2), (3, 4), (5, 6), (8, 10), (12, 15, 18))
_RAYS = 2 * _DIRECTIONS
_GEOMETRY = 10
_SPREAD = 4.0  # brings a place on the minimap to about -1 to 1


class Bearings(NamedTuple):
    inputs: Tensor  # [M, directions, inputs]
    pixels: Tensor  # [M, directions]


class Compass(nn.Module):
    """It has no weights."""

    directions: Tensor
    rays: Tensor
    sectors: Tensor
    line: Tensor

    def __init__(self, spec: EnvSpec) -> None:
        super().__init__()
        self.size, self.layers = spec.resolution, [layer.name for layer in spec.minimap_layers]
        self.input_count = _GEOMETRY + len(self.layers) * len(_BANDS)
        angles = torch.arange(_RAYS) * 2 * math.pi / _RAYS
        rays = torch.stack([angles.cos(), angles.sin()], -1)
        radii = torch.tensor([radius / 32 for band in _BANDS for radius in band])
        around = (rays[::2] @ rays.T - math.cos(4 * math.pi / _RAYS)).clamp(min=0)
        bands = torch.block_diag(*(torch.ones(1, len(band)) / len(band) for band in _BANDS))
        for name, table in {
            "directions": rays[::2],
            "rays": rays[:, None] * radii[:, None],
            "sectors": torch.kron(around / around.sum(1, True), bands).T.contiguous(),
            "line": (torch.arange(self.size) + 0.5) / self.size,
        }.items():
            self.register_buffer(name, table, persistent=False)

    def forward(self, flat: Observation[Tensor]) -> Bearings:
        layers = dict(zip(self.layers, flat.minimap.float().unbind(1), strict=True))
        centre = self._centre(layers, flat.camera)
        inputs = self._geometry(centre, flat.last_action[:, 1 + ARGUMENT.minimap])
        if layers:
            inputs = torch.cat([inputs, self._look_around(layers, centre)], -1)
        spots = centre[:, None] + _STRIDE * self.directions
        x, y = (spots * self.size).floor().clamp(0, self.size - 1).unbind(-1)
        return Bearings(inputs, y * self.size + x)

    def _centre(self, layers: dict[str, Tensor], camera: Tensor) -> Tensor:
        """`[M, 2]`: of the agent's units, or else of the camera."""
        view = camera[:, :2] + camera[:, 2:] / 2
        if "player_relative" not in layers:
            return view
        own = layers["player_relative"].clone().eq_(OWN)
        profiles = torch.stack([own.sum(1), own.sum(2)], 1)
        count = profiles.sum(-1)
        return torch.where(count > 0, (profiles * self.line).sum(-1) / count, view)

    def _geometry(self, centre: Tensor, last_click: Tensor) -> Tensor:
        """Each direction against the units' place on the map, and the way they were last sent."""
        last = self.line[torch.stack([last_click % self.size, last_click // self.size], -1)]
        heading = nn.functional.normalize(last - centre) * (last_click >= 0)[:, None]
        cos, sin = self.directions.unbind(-1)
        (x, y), (ahead_x, ahead_y) = (
            pair[..., None].unbind(1) for pair in (_SPREAD * (centre - 0.5), heading)
        )
        inputs = [cos, sin, x, y, x * cos, y * sin, x * sin - y * cos, (x * x + y * y).sqrt()]
        inputs += [ahead_x * cos + ahead_y * sin, ahead_x * sin - ahead_y * cos]
        return torch.stack(torch.broadcast_tensors(*inputs), -1)

    def _look_around(self, layers: dict[str, Tensor], centre: Tensor) -> Tensor:
        """`[M, directions, layers * bands]`."""
        planes = torch.stack([_of_interest(name, layers) for name in layers], 1)
        grid = (2 * centre - 1)[:, None, None] + 2 * self.rays
        samples = nn.functional.grid_sample(planes, grid, align_corners=False)
        means = (samples.flatten(2) @ self.sectors).unflatten(2, (_DIRECTIONS, -1))
        return means.transpose(1, 2).flatten(2).sqrt()  # a lone enemy is a small share of a sector


def _of_interest(name: str, layers: dict[str, Tensor]) -> Tensor:
    """`[M, y, x]`: enemies, ground that is yet to be explored, or wherever another layer is set."""
    plane = layers[name].clone()
    if name == "player_relative":
        return plane.eq_(ENEMY)
    if name == "visibility_map":
        return plane.eq_(0).mul_(layers.get("pathable", 1))
    return plane.gt_(0)


class CompassScorer(nn.Module):
    def __init__(self, width: int, context_width: int) -> None:
        super().__init__()
        self.from_direction = nn.Linear(width, width, bias=False)
        self.from_context = nn.Linear(context_width, width)
        self.out = near_zero(nn.Linear(width, 1), 0.1)

    def forward(self, context: Tensor, features: Tensor) -> Tensor:
        """`context[R, width]` and `features[R, directions, width]` -> `[R, directions]`."""
        hidden = (self.from_direction(features) + self.from_context(context)[:, None]).relu_()
        return self.out(hidden).squeeze(-1)
