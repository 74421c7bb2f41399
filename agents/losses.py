"""Terms of an objective, as pure functions. T is time, B environments, K argument types."""

from torch import Tensor

from agents import ENTROPY_FORMS
from agents.distribution import Heads

_EPSILON = 1e-8


def policy_gradient_loss(log_probs: Tensor, advantages: Tensor) -> Tensor:
    """-mean(sg(A) log pi(a)), both `[T, B]`."""
    return -(advantages.detach() * log_probs).mean()


def value_loss(values: Tensor, returns: Tensor) -> Tensor:
    """mean((sg(G) - V)^2), both `[T, B]`."""
    return (returns.detach() - values).square().mean()


def mean_where_used(per_head: Tensor, used: Tensor) -> Tensor:
    """`[T, B, 1 + K]` -> `[1 + K]`: the mean over the rows that used a head; 0 if none did."""
    return per_head.sum((0, 1)) / used.sum((0, 1)).clamp(min=1)


def entropy_terms(heads: Heads, form: str) -> Tensor:
    """Each head's part `[1 + K]` of the entropy bonus.

    `sampled` averages over all rows, so a head counts as often as it is used. `per_use` averages
    over the rows that used the head, so a rare head counts as much as a common one.
    """
    if form == "per_use":
        return mean_where_used(heads.entropy, heads.used)
    if form == "sampled":
        return heads.entropy.mean((0, 1))
    raise ValueError(f"the entropy form must be one of {ENTROPY_FORMS}, not {form!r}")


def standardize(values: Tensor) -> Tensor:
    return (values - values.mean()) / (values.std(correction=0) + _EPSILON)


def explained_variance(values: Tensor, returns: Tensor) -> Tensor:
    """1 - Var(G - V) / Var(G): 1 for a perfect critic, 0 for a constant one or constant returns."""
    total = returns.var(correction=0)
    return (1 - (returns - values).var(correction=0) / total).where(total > _EPSILON, 0.0)
