"""Output layers that networks share."""

import contextlib
from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor, nn

from sc2a2c.envs.spec import SPATIAL_ARGUMENTS, EnvSpec
from sc2a2c.networks.base import MIN_PROBABILITY

_Layer = TypeVar("_Layer", nn.Linear, nn.Conv2d)

ABSENT = -1e9  # the logit of padding: finite, so that a row of padding alone gives no NaN

# Far tails are cut off, since products of them would be denormal numbers, which are slow.
_LOWEST_EXPONENT = -20.0


class SlowLinear(nn.Linear):
    """A layer whose outputs are so sensitive that SOAP must take shorter steps on it."""


def near_zero(layer: _Layer, gain: float = 0.01) -> _Layer:
    """Shrink a policy layer, so that training starts from an even choice."""
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter.mul_(gain)
    return layer


def keeping_scale(layer: _Layer) -> _Layer:
    """For use before a ReLU. With torch's smaller default, a unit barely shows in the logits."""
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return layer


def before_relu(inputs: int, outputs: int) -> nn.Linear:
    return keeping_scale(nn.Linear(inputs, outputs))


def in_float32(like: Tensor) -> contextlib.AbstractContextManager[object]:
    """Suspends autocast. bfloat16 is too coarse for positions and values."""
    device = like.device.type
    if torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device):
        return torch.autocast(device, enabled=False)
    return contextlib.nullcontext()


def estimate_value(head: nn.Module, features: Tensor, shape: torch.Size) -> Tensor:
    """`features[T * B, width]` -> float32 `[T, B]`."""
    with in_float32(features):
        return head(features.float()).view(shape)


def spatial_heads(spec: EnvSpec, make: Callable[[], nn.Module]) -> nn.ModuleDict:
    """A module, by name, for each spatial argument that some function takes."""
    return nn.ModuleDict(
        {spec.argument_names[k]: make() for k in spec.used_arguments if k in SPATIAL_ARGUMENTS}
    )


def flat_heads(spec: EnvSpec, width: int) -> nn.ModuleDict:
    """A linear layer, by name, for each non-spatial argument that some function takes."""
    return nn.ModuleDict(
        {
            spec.argument_names[k]: near_zero(nn.Linear(width, spec.argument_sizes[k]))
            for k in spec.used_arguments
            if k not in SPATIAL_ARGUMENTS
        }
    )


def mixture_logits(weights: Tensor, centres: Tensor, sharpness: Tensor, size: int) -> Tensor:
    """Log-probabilities `[R, size * size]` of the pixels under a mixture of N round Gaussians.

    p[y, x] = sum_n w_n p_n(y) p_n(x), where p_n(x) is a softmax of -(s_n (x - c_n))^2 over the
    pixels' centres. `weights[R, N]` sum to 1; `centres[R, N, 2]` are (x, y) and, like
    1 / `sharpness[R, N]`, are fractions of the layer's width.
    """
    along = _exponents(centres, sharpness, size).log_softmax(-1)
    return (_sum_of_gaussians(weights, along) + MIN_PROBABILITY).log()


def relief(heights: Tensor, centres: Tensor, sharpness: Tensor, size: int) -> Tensor:
    """`[R, size * size]`: the sum of N round Gaussians, whose peaks are `heights[R, N]`."""
    return _sum_of_gaussians(heights, _exponents(centres, sharpness, size))


def _exponents(centres: Tensor, sharpness: Tensor, size: int) -> Tensor:
    pixels = (torch.arange(size, device=centres.device) + 0.5) / size
    return -((pixels - centres[..., None]) * sharpness[..., None, None]).square()


def _sum_of_gaussians(weights: Tensor, exponents: Tensor) -> Tensor:
    along_x, along_y = exponents.clamp(min=_LOWEST_EXPONENT).exp().unbind(2)
    with in_float32(weights):
        return torch.bmm((along_y * weights[..., None]).transpose(1, 2), along_x).flatten(1)
