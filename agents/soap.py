"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of each weight matrix's gradients.

Most of a policy gradient is noise along a few directions that all samples share. Adam divides
every weight's step by that noise, and so learns the rest slowly. In this basis it stands apart.
"""

from collections.abc import Container, Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.9, 0.99
_STEPS_BETWEEN_BASES = 20
_SLOW_SHARE = 0.2
_LONGEST_SIDE = 256  # a larger matrix gets plain Adam, as its bases would cost too much


class Soap(torch.optim.Optimizer):
    def __init__(
        self,
        parameters: Iterable[Tensor],
        rate: float,
        epsilon: float,
        slow: Container[Tensor] = (),
    ) -> None:
        super().__init__(parameters, {"lr": rate, "eps": epsilon})
        self._slow = slow

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    state = self.state[weights]
                    state |= {} if state else _first_state(weights)
                    rate = group["lr"] * (_SLOW_SHARE if weights in self._slow else 1)
                    weights.sub_(_direction(weights.grad, state, group["eps"]), alpha=rate)


def _first_state(weights: Tensor) -> dict[str, Any]:
    """`exp_avg_sq` is kept in the bases, and `exp_avg` as the weights are."""
    state: dict[str, Any] = {"step": 0}
    state |= {name: torch.zeros_like(weights) for name in ("exp_avg", "exp_avg_sq")}
    if weights.ndim == 2 and max(weights.shape) <= _LONGEST_SIDE:
        for side, size in zip(("left", "right"), weights.shape, strict=True):
            state[f"{side}_covariance"] = weights.new_zeros(size, size)
            state[side] = torch.eye(size, device=weights.device)
    return state


def _direction(gradient: Tensor, state: dict[str, Any], epsilon: float) -> Tensor:
    state["step"] = step = state["step"] + 1
    mean = state["exp_avg"].lerp_(gradient, 1 - _MOMENTUM) / (1 - _MOMENTUM**step)

    def divided(mean: Tensor, gradient: Tensor) -> Tensor:
        mean_square = state["exp_avg_sq"].lerp_(gradient.square(), 1 - _MEMORY)
        return mean / (mean_square / (1 - _MEMORY**step)).sqrt_().add_(epsilon)

    if "left" not in state:
        return divided(mean, gradient)
    left, right = state["left"], state["right"]
    direction = left @ divided(left.T @ mean @ right, left.T @ gradient @ right) @ right.T
    state["left_covariance"].addmm_(gradient, gradient.T, beta=_MEMORY, alpha=1 - _MEMORY)
    state["right_covariance"].addmm_(gradient.T, gradient, beta=_MEMORY, alpha=1 - _MEMORY)
    if step % _STEPS_BETWEEN_BASES == 0:
        _renew_bases(state)
    return direction


def _renew_bases(state: dict[str, Any]) -> None:
    """Each old direction's mean square is shared out among the new ones that it overlaps."""
    overlaps = []
    for side in ("left", "right"):
        # In single precision it can fail to converge where many eigenvalues are 0.
        basis = torch.linalg.eigh(state[f"{side}_covariance"].double())[1].float().contiguous()
        overlaps.append((basis.T @ state[side]).square())
        state[side] = basis
    state["exp_avg_sq"] = overlaps[0] @ state["exp_avg_sq"] @ overlaps[1].T
