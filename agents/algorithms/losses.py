"""Terms of an objective, as pure functions. Each gives a loss for every step, `[T, B]`."""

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
