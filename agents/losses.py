"""Terms of an objective, as pure functions. Each gives a loss for every step, `[T, B]`."""

import torch
from torch import Tensor

from sc2a2c.agents.shapes import check_same_shape


def policy_gradient_loss(log_probs: Tensor, advantages: Tensor) -> Tensor:
    """-sg(A) log pi(a)."""
    check_same_shape(log_probs=log_probs, advantages=advantages)
    return -advantages.detach() * log_probs


def value_loss(values: Tensor, targets: Tensor) -> Tensor:
    """(sg(G) - V)^2."""
    check_same_shape(values=values, targets=targets)
    return (targets.detach() - values).square()


def clipped_loss(likelihood: Tensor, advantages: Tensor, low: float, high: float) -> Tensor:
    """-min(x A, clip(x, low, high) A), where x is a likelihood ratio or a log-likelihood."""
    check_same_shape(likelihood=likelihood, advantages=advantages)
    return -torch.minimum(likelihood * advantages, likelihood.clamp(low, high) * advantages)


def ratio_bounds(epsilon: float, form: str, annealing: float = 1.0) -> tuple[float, float]:
    """PPO's are `symmetric`, Tensorforce's `reciprocal`. An epsilon of 0 turns the clip off."""
    if epsilon == 0:
        return -torch.inf, torch.inf
    epsilon *= annealing
    return 1 - epsilon if form == "symmetric" else 1 / (1 + epsilon), 1 + epsilon
