"""A spatial argument as a mixture of Gaussians: one on each unit, and a few that are free."""

import torch
from torch import Tensor, nn

from sc2a2c.envs.spec import SCREEN_WIDTH
from sc2a2c.networks.heads import ABSENT, SlowLinear, mixture_logits, near_zero, relief

_FREE_STARTS = ((0.25, 0.25), (0.75, 0.25), (0.25, 0.75), (0.75, 0.75))
_OUTPUTS = 4  # a Gaussian's weight, its offset in x and y, and its sharpness
# In fractions of the layer: how far an output of 1 moves a Gaussian, and its width at the start.
_UNIT_OFFSET, _UNIT_WIDTH = 1 / SCREEN_WIDTH, 2 / SCREEN_WIDTH
_FREE_OFFSET, _FREE_WIDTH = 0.2, 0.25
_LOG_SHARPNESS_RANGE = 3.0


class Pointer(nn.Module):
    """The click head of `MixtureNetwork`, for a layer of `size` pixels across."""

    starts: Tensor

    def __init__(self, unit_width: int, context_width: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.register_buffer("starts", torch.tensor(_FREE_STARTS), persistent=False)
        self.from_unit = nn.Linear(unit_width, unit_width)
        self.from_context = nn.Linear(context_width, unit_width)
        # At full steps a Gaussian jumps by many of its widths, and what was learned is lost.
        self.anchored = near_zero(SlowLinear(unit_width, _OUTPUTS + 1), 0.1)
        self.free = near_zero(SlowLinear(context_width, len(_FREE_STARTS) * _OUTPUTS))

    def forward(
        self, context: Tensor, features: Tensor, present: Tensor, anchors: Tensor, outward: Tensor
    ) -> Tensor:
        """Logits `[R, size * size]` from `context[R, width]`, `features[R, N, width]` and
        `present[R, N]`. `anchors[R, N, 2]` are the units' places, as fractions of the layer.
        One output moves a Gaussian along `outward[R, N, 2]`: past its unit, or short of it.
        """
        hidden = (self.from_unit(features) + self.from_context(context)[:, None]).relu()
        anchored, beyond = self.anchored(hidden).float().split([_OUTPUTS, 1], -1)
        free = self.free(context).float().unflatten(1, (-1, _OUTPUTS))
        gaussians = (
            _gaussians(
                anchored, anchors + beyond * outward * _UNIT_OFFSET, _UNIT_OFFSET, _UNIT_WIDTH
            ),
            _gaussians(free, self.starts, _FREE_OFFSET, _FREE_WIDTH),
        )
        weights, centres, sharpness = (torch.cat(pair, 1) for pair in zip(*gaussians, strict=True))
        absent = nn.functional.pad(~present, (0, len(_FREE_STARTS)))
        return self._draw(weights, absent, centres, sharpness)

    def _draw(self, weights: Tensor, absent: Tensor, centres: Tensor, sharpness: Tensor) -> Tensor:
        shares = weights.masked_fill(absent, ABSENT).softmax(-1)
        return mixture_logits(shares, centres, sharpness, self.size)


class Relief(Pointer):
    """The same Gaussians for a critic: they add up, and may point down."""

    def _draw(self, weights: Tensor, absent: Tensor, centres: Tensor, sharpness: Tensor) -> Tensor:
        return relief(weights * ~absent, centres, sharpness, self.size)


def _gaussians(outputs: Tensor, origins: Tensor, offset: float, width: float) -> tuple[Tensor, ...]:
    weight, shift, narrowing = outputs.split([1, 2, 1], -1)
    log_sharpness = _LOG_SHARPNESS_RANGE * (narrowing / _LOG_SHARPNESS_RANGE).tanh()
    return weight.squeeze(-1), origins + shift * offset, log_sharpness.exp().squeeze(-1) / width
