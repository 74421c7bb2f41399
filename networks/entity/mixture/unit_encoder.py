"""Encodes each row of the unit list, relative to the selection. M is T * B, N units."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN, SCREEN_WIDTH, UNIT, EnvSpec
from sc2a2c.networks.encoders import IdEmbedding
from sc2a2c.networks.entity.attention import NeighbourAttention
from sc2a2c.networks.entity.vitals import VITALS, has_vitals, vitals
from sc2a2c.networks.heads import in_float32

_LENGTH_SCALE = 6.0  # world units that make an input of 1
_COOLDOWN_SCALE = 15.0
_RANGES = (1.0, 2.0, 4.0, 6.0)
_INPUTS = 24 + len(_RANGES)


class EncodedUnits(NamedTuple):
    features: Tensor  # [M, N, width], not negative, and 0 in the padding
    present: Tensor  # [M, N] bool
    points: Tensor  # [M, N, 2]: (x, y) in world units on the screen
    focus: Tensor  # [M, 2]: the selection's centre, or the screen's
    outward: Tensor  # [M, N, 2]: the direction from the focus to each unit


class UnitEncoder(nn.Module):
    """Gives each unit `width` features, from its type, its state and where it stands."""

    sides: Tensor
    ranges: Tensor

    def __init__(self, spec: EnvSpec, width: int, attention_layers: int = 0) -> None:
        super().__init__()
        self.register_buffer("sides", torch.tensor([OWN, NEUTRAL, ENEMY]), persistent=False)
        self.register_buffer("ranges", torch.tensor(_RANGES), persistent=False)
        self.unit_type = IdEmbedding(spec.unit_types, width)
        self.order = IdEmbedding(spec.function_ids, width)
        for embedding in (self.unit_type, self.order):
            nn.init.normal_(embedding.table.weight, std=0.3)
        self._has_vitals = has_vitals(spec)
        self.first = nn.Linear(_INPUTS + VITALS * self._has_vitals, width)
        self.second = nn.Linear(width, width)
        self.attention = nn.ModuleList(NeighbourAttention(width) for _ in range(attention_layers))

    def forward(self, units: Tensor, count: Tensor) -> EncodedUnits:
        """`units[M, N, features]` and `count[M]`."""
        present = torch.arange(units.shape[1], device=units.device) < count[:, None]
        points = _columns(units, UNIT.x, 2)
        selected = _columns(units, UNIT.selected) * present[..., None]
        total = selected.sum(1)
        focus = torch.where(total > 0, (points * selected).sum(1) / total, SCREEN_WIDTH / 2)
        offset = (points - focus[:, None]) / _LENGTH_SCALE
        distance = offset.norm(dim=-1, keepdim=True)
        outward = offset / distance.clamp(min=0.05)
        sides = ((_columns(units, UNIT.alliance) == self.sides) & present[..., None]).float()
        with in_float32(points):
            side_centres = sides.mT @ points / sides.sum(1).clamp(min=1)[..., None]
            from_side = (points - sides @ side_centres) / _LENGTH_SCALE
        inputs = [
            sides,
            from_side,
            2 * from_side.norm(dim=-1, keepdim=True),
            # Steps at several distances, to tell "in reach" from "nearly" at a glance.
            (self.ranges - _to_nearest_selected(points, selected)).clamp(-1, 1),
            (points - SCREEN_WIDTH / 2) / _LENGTH_SCALE,
            offset,
            outward,
            distance,
            1 / (0.5 + distance),
            (_columns(units, UNIT.order_x, 2) - points) / _LENGTH_SCALE,
            _columns(units, UNIT.health) / _columns(units, UNIT.health_max).clamp(min=1),
            _columns(units, UNIT.cooldown) / _COOLDOWN_SCALE,
            _columns(units, UNIT.order_count).log1p(),
            _columns(units, UNIT.order_progress),
            _columns(units, UNIT.build_progress),
            _columns(units, UNIT.radius),
            selected,
            selected / total[:, None].clamp(min=1),
        ]
        if self._has_vitals:
            inputs.append(vitals(units))
        hidden = (
            self.first(torch.cat(inputs, -1))
            + self.unit_type(units[..., UNIT.unit_type])
            + self.order(units[..., UNIT.order_function])
        )
        features = self.second(hidden.relu()).relu() * present[..., None]
        for layer in self.attention:
            features = layer(features, points, present)
        return EncodedUnits(features, present, points, focus, outward)


def _columns(units: Tensor, first: int, count: int = 1) -> Tensor:
    return units.narrow(-1, first, count)


def _to_nearest_selected(points: Tensor, selected: Tensor) -> Tensor:
    """`[M, N, 1]` distances, from `points[M, N, 2]` and `selected[M, N, 1]`; far if none is."""
    origins = points + (1 - selected) * 4 * SCREEN_WIDTH
    if points.is_cpu and not torch.compiler.is_compiling():  # elsewhere, counting means waiting
        rows = selected.topk(max(1, int(selected.sum(1).max())), 1).indices
        origins = origins.gather(1, rows.expand(-1, -1, 2))
    across, down = (points[:, None] - origins[:, :, None]).unbind(-1)
    return (across.square() + down.square()).amin(1).sqrt()[..., None]
