"""A dense layer of tens of thousands of inputs, arranged for a CPU."""

import math
from typing import Any

import torch
from torch import Tensor, nn

_MOST_SLICES = 32


class WideDense(nn.Linear):
    """Gives what `nn.Linear` gives on the flattened input. It is meant to go before a ReLU."""

    def forward(self, input: Tensor) -> Tensor:
        """`[N, ...]` -> `[N, out_features]`."""
        if not input.is_cpu or torch.is_autocast_enabled("cpu"):
            return super().forward(input.flatten(1))
        return _Product.apply(input, self.weight) + self.bias


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(inputs, weight)
        # With few rows, the library shares out slices of the inputs better than one long product.
        slices = math.gcd(weight.shape[1], _MOST_SLICES)
        rows = inputs.reshape(len(inputs), slices, -1).permute(1, 2, 0)
        return (weight.unflatten(1, (slices, -1)).transpose(0, 1) @ rows).sum(0).T.contiguous()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        inputs, weight = context.saved_tensors
        # Frames are alike, so the ReLU shuts many outputs for a whole batch.
        live = gradient.any(0).nonzero()[:, 0]
        gradient = gradient[:, live]
        # Not a view, so that autograd may add the input's other gradients to it in place.
        to_inputs = inputs.new_empty(inputs.shape)
        torch.mm(gradient, weight.index_select(0, live), out=to_inputs.flatten(1))
        to_live = gradient.T @ inputs.flatten(1)
        return to_inputs, torch.zeros_like(weight).index_copy_(0, live, to_live)
