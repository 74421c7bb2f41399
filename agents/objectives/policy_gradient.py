"""The objectives that weight log-probabilities by sampled returns."""

import dataclasses

import torch
from torch import Tensor

from agents import losses
from agents.batch import Batch, Samples
from agents.distribution import Heads
from agents.objectives.base import Estimates, Objective, Progress, Reading, Terms
from agents.ranks import Ranks
from agents.returns import lambda_returns, leave_one_out, returns_to_go
from agents.rollout import Rollout

_MOST_LOG_RATIO = 20.0  # far past any clip; keeps exp, and so the gradient, finite


@dataclasses.dataclass(frozen=True, kw_only=True)
class Reinforce(Objective):
    """-(G - b_t) log pi(a) on whole episodes, where b_t is the other episodes' mean return."""

    def estimate(self, rollout: Rollout, ranks: Ranks) -> Estimates:
        returns = returns_to_go(rollout.rewards, rollout.valid, self.discount)
        return Estimates(returns, returns, leave_one_out(returns, rollout.valid, ranks.sum_in_time))

    def terms(self, reading: Reading, batch: Batch, progress: Progress) -> Terms:
        log_probs = reading.heads.log_prob.sum(-1)
        actor = losses.policy_gradient_loss(log_probs, batch.samples.advantages)
        return Terms(actor, None, {"loss/policy": actor})


@dataclasses.dataclass(frozen=True, kw_only=True)
class A2C(Objective):
    """-sg(G - V) log pi(a) + value_weight (G - V)^2."""

    trace_decay: float
    value_weight: float

    def estimate(self, rollout: Rollout, ranks: Ranks) -> Estimates:
        returns = lambda_returns(
            rollout.rewards, rollout.next_values, rollout.ends, self.discount, self.trace_decay
        )
        return Estimates(returns, returns, rollout.values)

    def terms(self, reading: Reading, batch: Batch, progress: Progress) -> Terms:
        actor, logged = self._policy_loss(reading.heads, batch.samples, progress)
        critic = losses.value_loss(reading.output.value, batch.samples.targets)
        logged |= {"loss/policy": actor, "loss/value": critic}
        return Terms(actor, self.value_weight * critic, logged)

    def _policy_loss(
        self, heads: Heads, samples: Samples, progress: Progress
    ) -> tuple[Tensor, dict[str, Tensor]]:
        return losses.policy_gradient_loss(heads.log_prob.sum(-1), samples.advantages), {}


@dataclasses.dataclass(frozen=True, kw_only=True)
class PPO(A2C):
    """A2C with the policy term -min(x A, clip(x) A)."""

    likelihood: str
    clip: float
    log_clip: float
    clip_bounds: str
    clip_reduce: str
    anneal_clip: bool

    def _policy_loss(
        self, heads: Heads, samples: Samples, progress: Progress
    ) -> tuple[Tensor, dict[str, Tensor]]:
        now, before, used = heads.log_prob, samples.log_probs, heads.used
        joint_change = (now - before).detach().sum(-1)
        if self.clip_reduce == "early":
            now, before, used = now.sum(-1, True), before.sum(-1, True), used[..., :1]
        schedule = progress.annealing if self.anneal_clip else 1.0
        if self.likelihood == "ratio":
            x = (now - before).clamp(max=_MOST_LOG_RATIO).exp()
            low, high = losses.ratio_bounds(self.clip, self.clip_bounds, schedule)
        else:
            x, high = now, torch.inf
            low = -self.log_clip * schedule if self.log_clip else -torch.inf
        loss = losses.clipped_loss(x, samples.advantages[..., None], low, high)
        logged = {
            "ppo/clipped": (((x < low) | (x > high)) & used).any(-1).float(),
            "ppo/divergence": joint_change.clamp(max=_MOST_LOG_RATIO).expm1() - joint_change,
        }
        return (loss * used).sum(-1), logged
