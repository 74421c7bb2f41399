"""The minimap's directions in plain torch, as the released weights were trained on them."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from sc2a2c.envs.interface import Observation
from sc2a2c.envs.spec import ARGUMENT, ENEMY, OWN, EnvSpec
from sc2a2c.networks.base import State
from tests.networks.reference import fog_memory

_DIRECTIONS = 16
_STRIDE = 0.125  # of the minimap, from the units to a candidate
# The minimap is sampled on rays, at these 32nds of its width. Each tuple is averaged.
_BANDS = ((1, 2), (3, 4), (5, 6), (8, 11, 15))
_RAYS = 2 * _DIRECTIONS
_GEOMETRY, _OF_A_PLANE = 10, 5 + len(_BANDS)  # inputs
_LEANING = 6.0  # toward the nearest enemy, in logits, before any learning
_SPREAD = 4.0  # brings a place on the minimap to about -1 to 1


class DirectionFeatures(NamedTuple):
    inputs: Tensor  # [M, directions, inputs]
    pixels: Tensor  # [M, directions]
    priors: Tensor  # [M, directions] logits


class MinimapDirections(nn.Module):
    """It has no weights. Its state is that of `fog_memory`, if the spec has the layers for it."""

    directions: Tensor
    rays: Tensor
    nearness: Tensor
    bands: Tensor
    sectors: Tensor
    line: Tensor
    moments: Tensor

    def __init__(self, spec: EnvSpec) -> None:
        super().__init__()
        self.size, self.layers = spec.resolution, [layer.name for layer in spec.minimap_layers]
        self._step_loops = spec.step_loops
        self._remembers = set(fog_memory.LAYERS) <= set(self.layers)
        planes = len(self.layers) + self._remembers - ("pathable" in self.layers)
        self.input_count = _GEOMETRY + planes * _OF_A_PLANE
        angles = torch.arange(_RAYS) * 2 * math.pi / _RAYS
        rays = torch.stack([angles.cos(), angles.sin()], -1)
        radii = torch.tensor([radius / 32 for band in _BANDS for radius in band])
        around = (rays @ rays[::2].T - math.cos(4 * math.pi / _RAYS)).clamp(min=0)
        line = (torch.arange(self.size) + 0.5) / self.size
        y, x = torch.cartesian_prod(line, line).T
        for name, table in {
            "directions": rays[::2],
            "rays": (rays.T[:, None] * radii[:, None]).flatten(1),
            "nearness": (1 - radii).repeat_interleave(_RAYS),
            "bands": torch.block_diag(*(torch.ones(1, len(band)) / len(band) for band in _BANDS)),
            "sectors": around / around.sum(0),
            "line": line,
            "moments": torch.stack([x, y, torch.ones_like(x)]),
        }.items():
            self.register_buffer(name, table, persistent=False)

    def initial_state(self, count: int) -> State:
        return fog_memory.nothing_seen(count, self.size) if self._remembers else ()

    def forward(
        self, flat: Observation[Tensor], starts: Tensor, state: State
    ) -> tuple[DirectionFeatures, State]:
        """From `[T * B]` observations and `starts[T, B]`."""
        layers = {name: flat.minimap[:, k].float() for k, name in enumerate(self.layers)}
        centre = flat.camera[:, :2] + flat.camera[:, 2:] / 2
        if "player_relative" in layers:
            centre = self._mass(layers["player_relative"].clone().eq_(OWN), centre)[0]
        ground, planes = layers.pop("pathable", 1), {}
        if self._remembers:
            seen, sides = (layers[name].unflatten(0, starts.shape) for name in fog_memory.LAYERS)
            stale, enemies = fog_memory.remember(seen, sides, starts, state, self._step_loops)
            state = stale[-1], enemies[-1]
            planes["stale"] = stale.flatten(0, 1).square().mul_(ground)
            planes["player_relative"] = enemies.flatten(0, 1)
        planes |= {n: _of_interest(n, layers[n], ground) for n in layers if n not in planes}

        inputs = self._geometry(centre, flat.last_action[:, 1 + ARGUMENT.minimap])
        on_rays = self._pixels(centre.T[..., None] + self.rays[:, None]).long()
        candidates = self._pixels(centre.T[..., None] + _STRIDE * self.directions.T[:, None])
        priors = torch.zeros_like(candidates)
        for name, plane in planes.items():
            samples = plane.flatten(1).gather(1, on_rays)
            toward_nearest = self._toward_nearest(samples)
            inputs += [toward_nearest, *self._in_bands(samples), *self._as_a_whole(plane, centre)]
            if name == "player_relative":
                priors = _LEANING * toward_nearest
        stacked = torch.stack(torch.broadcast_tensors(*inputs)).permute(1, 2, 0)
        return DirectionFeatures(stacked, candidates, priors), state

    def _pixels(self, points: Tensor) -> Tensor:
        """`[2, ...]` fractions of the minimap -> `[...]`."""
        x, y = (points * self.size).floor_().clamp_(0, self.size - 1)
        return x.add_(y, alpha=self.size)

    def _mass(self, plane: Tensor, otherwise: Tensor) -> tuple[Tensor, Tensor]:
        """The centre `[M, 2]` of what `plane[M, y, x]` marks, and its amount `[M, 1]`."""
        sums, amount = (self.moments @ plane.flatten(1).T).T.split(2, -1)
        return torch.where(amount > 0, sums / amount, otherwise), amount

    def _against_directions(self, offset: Tensor) -> list[Tensor]:
        """`[M, 2]` -> the cosine and sine `[M, directions]` of its angle to each."""
        x, y = nn.functional.normalize(offset)[..., None].unbind(1)
        cos, sin = self.directions.unbind(-1)
        return [x * cos + y * sin, x * sin - y * cos]

    def _geometry(self, centre: Tensor, last_click: Tensor) -> list[Tensor]:
        """Each direction against the units' place on the map, and the way they were last sent."""
        last = self.line[torch.stack([last_click % self.size, last_click // self.size], -1)]
        cos, sin = self.directions.unbind(-1)
        x, y = (_SPREAD * (centre - 0.5))[..., None].unbind(1)
        inputs = [cos, sin, x, y, x * cos, y * sin, x * sin - y * cos, (x * x + y * y).sqrt()]
        return inputs + self._against_directions((last - centre) * (last_click >= 0)[:, None])

    def _toward_nearest(self, samples: Tensor) -> Tensor:
        """`[M, directions]`: 1 toward the nearest of the marked `samples[M, radii * rays]`."""
        marked, first = (samples * self.nearness).max(1)
        cos = self.directions @ nn.functional.normalize(self.rays[:, first], dim=0)
        return cos.T.clamp(min=0) ** 3 * (marked > 0)[:, None]

    def _in_bands(self, samples: Tensor) -> list[Tensor]:
        """How much lies in each direction: `[M, directions]` for each band."""
        sectors = samples.view(-1, _RAYS) @ self.sectors
        by_radius = sectors.view(len(samples), -1, _DIRECTIONS).transpose(0, 1).flatten(1)
        bands = (self.bands @ by_radius).sqrt_()  # a lone enemy is little of a sector
        return list(bands.view(len(_BANDS), -1, _DIRECTIONS))

    def _as_a_whole(self, plane: Tensor, centre: Tensor) -> list[Tensor]:
        """The way to the middle of all that `plane[M, y, x]` marks, and its amount."""
        middle, amount = self._mass(plane, centre)
        distance = _SPREAD * (middle - centre).norm(dim=-1, keepdim=True)
        return [*self._against_directions(middle - centre), distance, amount.log1p() / _SPREAD]


def _of_interest(name: str, layer: Tensor, ground: Tensor | int) -> Tensor:
    """`[M, y, x]`: enemies, ground that is yet to be explored, or wherever another layer is set."""
    if name == "player_relative":
        return layer.clone().eq_(ENEMY)
    if name == "visibility_map":
        return layer.clone().eq_(0).mul_(ground)
    return layer.clone().gt_(0)
