"""Reads an additive critic: Q(s, f, a) = V(s) + A_0(f) + sum_k uses[f, k] A_k(a_k).

Each head is centred under the detached policy, so the policy's mean of Q is V.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from sc2a2c.agents.distribution import Choice, by_head
from sc2a2c.networks.base import ActionValues


class Assessment(NamedTuple):
    """Each `[T, B]`, summed over the heads that a step used."""

    advantage: Tensor  # Q - V of the action taken; its gradient reaches the critic
    expected: Tensor  # sum_x pi(x) sg(A(x)): 0, but its gradient is that of all actions at once
    variance: Tensor  # of A over the allowed choices; its gradient reaches the critic
    cross_entropy: Tensor  # from softmax(sharpness * sg(A)) to the policy
    mean_square: Tensor  # of A over the allowed choices
    largest: Tensor  # |A|: the largest of any head, not the sum


def assess(
    choices: Sequence[Choice], used: Tensor, critic: ActionValues, sharpness: float
) -> Assessment:
    """`used` is `[T, B, 1 + K]`, and the first choice is the function's."""
    functions, parts = choices[0].picked, []
    for choice in choices:
        if choice.head == 0:
            raw = critic.function.flatten(0, -2)
        else:
            raw = critic.argument(choice.head - 1, choice.rows, functions[choice.rows])
        parts.append(_assess_head(choice.without_masked_candidates(), raw.float(), sharpness))
    *summed, largest = (by_head(choices, values, used) for values in zip(*parts, strict=True))
    return Assessment._make([*(part.sum(-1) for part in summed), largest.amax(-1)])


def _assess_head(choice: Choice, raw: Tensor, sharpness: float) -> Assessment:
    """`raw[R, size]` -> `[R]`."""
    centred = raw - (choice.probs.detach() * raw).sum(-1, keepdim=True)
    logits = sharpness * centred.detach()
    size: Tensor | int = raw.shape[-1]
    if choice.allowed is not None:
        centred, size = centred * choice.allowed, choice.allowed.sum(-1)
        logits = logits.masked_fill(~choice.allowed, -torch.inf)
    mean_square = centred.square().sum(-1) / size
    return Assessment(
        advantage=choice.at_picked(centred),
        expected=(choice.probs * centred.detach()).sum(-1),
        variance=mean_square - (centred.sum(-1) / size).square(),
        cross_entropy=-(logits.softmax(-1) * choice.log_probs).sum(-1),
        mean_square=mean_square,
        largest=centred.detach().abs().amax(-1),
    )
