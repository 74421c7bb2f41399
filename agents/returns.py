"""Discounted returns. T is time, B environments."""

import torch
from torch import Tensor


def lambda_returns(
    rewards: Tensor, next_values: Tensor, ends: Tensor, discount: float, trace_decay: float
) -> Tensor:
    """G_t = r_t + discount * [(1 - trace_decay) V_{t+1} + trace_decay * G_{t+1}]. All `[T, B]`.

    `next_values[t]` is the value of what step t led to: 0 at a terminal, and that of the final
    observation at a truncation. Where `ends[t]`, and at the last step, G_{t+1} is that value too,
    so no return crosses an episode's end. A `trace_decay` of 1 gives n-step returns.
    """
    carried = discount * trace_decay * ~ends
    immediate = rewards + (discount - carried) * next_values
    returns = torch.empty_like(immediate)
    later = next_values[-1]
    for t in reversed(range(len(rewards))):
        returns[t] = later = immediate[t] + carried[t] * later
    return returns
