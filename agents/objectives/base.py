"""What every objective shares. T is time, B environments, K argument types."""

import abc
import dataclasses
from typing import NamedTuple

import torch
from torch import Tensor

from agents.batch import Batch, Samples
from agents.distribution import Choice, Heads, describe_heads, heads_used
from agents.policy import Policy
from agents.ranks import ALONE, Ranks
from agents.returns import moments, power_sums
from agents.rollout import Rollout
from networks.base import Output, State


class Progress(NamedTuple):
    updates: int = 0  # made before this one
    annealing: float = 1.0  # multiplies whatever follows the schedule


class Estimates(NamedTuple):
    """Each `[T, B]`."""

    targets: Tensor  # for the critic
    returns: Tensor
    baseline: Tensor


class Reading(NamedTuple):
    """What the policy, as it is now, makes of a batch."""

    policy: Policy
    output: Output
    choices: list[Choice]
    heads: Heads


class Terms(NamedTuple):
    """Each `[T, B]`; None for a part that is absent or frozen."""

    actor: Tensor | None
    critic: Tensor | None
    logged: dict[str, Tensor]  # by summary tag


class Loss(NamedTuple):
    total: Tensor  # this batch's share of the mean over all valid steps
    logged: dict[str, Tensor]  # [T, B], by summary tag
    heads: Heads
    state: State  # after the last step


@dataclasses.dataclass(frozen=True, kw_only=True)
class Objective(abc.ABC):
    """Its fields are settings of the same names, which docs/algorithms.md explains."""

    discount: float
    reward_scale: float
    normalize_advantages: bool
    burn_in: int
    entropy_form: str
    function_entropy: float
    argument_entropy: float
    normalize_entropy: bool

    @abc.abstractmethod
    def estimate(self, rollout: Rollout, ranks: Ranks) -> Estimates:
        """From a rollout whose rewards are already scaled."""

    @abc.abstractmethod
    def terms(self, reading: Reading, batch: Batch, progress: Progress) -> Terms:
        """All but the entropy bonus."""

    def prepare(self, rollout: Rollout, ranks: Ranks = ALONE) -> Batch:
        """Fixes the targets, and every count and statistic, over all ranks."""
        scaled = rollout._replace(rewards=rollout.rewards * self.reward_scale)
        targets, returns, baseline = self.estimate(scaled, ranks)
        valid = rollout.valid.clone()
        valid[: self.burn_in].zero_()
        advantages, scale = returns - baseline, returns.new_ones(())
        uses = (heads_used(rollout.action) & valid[..., None]).sum((0, 1))
        # In one sum, as the ranks must wait for one another at each.
        totals = ranks.sum(torch.cat([power_sums(advantages, valid), uses]))
        uses = totals[-len(uses) :].to(returns.dtype).clamp(min=1)
        if self.normalize_advantages:
            mean, deviation = moments(totals[: -len(uses)])
            advantages, scale = (advantages - mean) / deviation, (1 / deviation).to(scale.dtype)
        played = rollout.observation, rollout.action, rollout.starts, rollout.log_probs
        samples = Samples(*played, valid / uses[0], targets, returns, advantages * valid)
        return Batch(samples, rollout.state, uses[0] / uses, scale)

    def __call__(self, policy: Policy, batch: Batch, progress: Progress) -> Loss:
        samples = batch.samples
        distribution, output, state = policy(samples.observation, samples.starts, batch.state)
        choices = distribution.choices(samples.action)
        heads = describe_heads(choices, heads_used(samples.action))
        actor, critic, logged = self.terms(Reading(policy, output, choices, heads), batch, progress)

        entropies = heads.entropy
        if self.entropy_form == "per_use":
            entropies = entropies * batch.head_scales
        loss = torch.zeros_like(samples.weights) if critic is None else critic
        if actor is not None:
            loss = loss + actor - progress.annealing * self._entropy_bonus(entropies, policy)
        logged |= {"loss": loss, "entropy": entropies.sum(-1)}
        return Loss((loss * samples.weights).sum(), logged, heads, state)

    def _entropy_bonus(self, entropies: Tensor, policy: Policy) -> Tensor:
        """`[T, B, 1 + K]` -> `[T, B]`."""
        if self.normalize_entropy:
            entropies = entropies / policy.log_sizes
        function, arguments = entropies[..., 0], entropies[..., 1:].sum(-1)
        return self.function_entropy * function + self.argument_entropy * arguments
