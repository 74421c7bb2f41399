"""Output layers that networks share."""

from typing import TypeVar

import torch
from torch import Tensor, nn

from envs.spec import SPATIAL_ARGUMENTS, EnvSpec

_Layer = TypeVar("_Layer", nn.Linear, nn.Conv2d)

# Far tails are cut off, since products of them would be denormal numbers, which are slow.
_LOWEST_EXPONENT = -20.0
_FLOOR = 1e-12


def near_zero(layer: _Layer, gain: float = 0.01) -> _Layer:
    """Shrink a policy layer, so that training starts from an even choice."""
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter.mul_(gain)
    return layer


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
    """Log-probabilities `[R, size * size]` of the pixels under a mixture of N round bumps.

    p[y, x] = sum_n w_n p_n(y) p_n(x), where p_n(x) is a softmax of -(s_n (x - c_n))^2 over the
    pixels' centres. `weights[R, N]` sum to 1; `centres[R, N, 2]` are (x, y) and, like
    1 / `sharpness[R, N]`, are fractions of the layer's width.
    """
    pixels = (torch.arange(size, device=weights.device) + 0.5) / size
    exponent = -((pixels - centres[..., None]) * sharpness[..., None, None]).square()
    along = exponent.log_softmax(-1).clamp(min=_LOWEST_EXPONENT).exp()
    along_x, along_y = along.unbind(2)
    mixed = torch.bmm((along_y * weights[..., None]).transpose(1, 2), along_x)
    return (mixed.flatten(1) + _FLOOR).log()
