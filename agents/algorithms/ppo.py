"""Proximal policy optimisation (Schulman et al. 2017), with the options of Tensorforce's."""

import dataclasses

import torch
from torch import Tensor

from sc2a2c.agents import losses
from sc2a2c.agents.algorithms.a2c import A2C
from sc2a2c.agents.algorithms.base import PolicyOutput, Schedule
from sc2a2c.agents.batch import Batch, Samples
from sc2a2c.agents.distribution import heads_used

_MAX_LOG_RATIO = 20.0  # far past any clip; keeps exp, and so the gradient, finite


@dataclasses.dataclass(frozen=True, kw_only=True)
class PPO(A2C):
    """A2C's returns and critic, with the policy term -min(x A, clip(x) A)."""

    needs_log_probs = True

    likelihood: str
    clip: float
    log_clip: float
    clip_bounds: str
    clip_reduce: str
    anneal_clip: bool

    def loss(
        self, output: PolicyOutput, batch: Batch, schedule: Schedule
    ) -> tuple[Tensor, dict[str, Tensor]]:
        samples = batch.samples
        log_probs = output.distribution.log_prob(samples.action, per_head=True)
        entropy = output.distribution.entropy(samples.action, per_head=True)
        policy_loss, logged = self._clipped_loss(log_probs, samples, schedule)
        value_loss = losses.value_loss(output.network.value, samples.targets)
        bonus = schedule.annealing * self.entropy_bonus(entropy, output, batch)
        loss = self.value_weight * value_loss + policy_loss - bonus
        return loss, logged | {"loss/policy": policy_loss, "loss/value": value_loss}

    def _clipped_loss(
        self, now: Tensor, samples: Samples, schedule: Schedule
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """From each head's log-probability under the present weights, `now[T, B, 1 + K]`."""
        before, used = samples.log_probs, heads_used(samples.action)
        joint_change = (now - before).detach().sum(-1)
        if self.clip_reduce == "early":
            now, before, used = now.sum(-1, True), before.sum(-1, True), used[..., :1]
        annealing = schedule.annealing if self.anneal_clip else 1.0
        if self.likelihood == "ratio":
            x = (now - before).clamp(max=_MAX_LOG_RATIO).exp()
            low, high = losses.ratio_bounds(self.clip, self.clip_bounds, annealing)
        else:
            x, high = now, torch.inf
            low = -self.log_clip * annealing if self.log_clip else -torch.inf
        loss = losses.clipped_loss(x, samples.advantages[..., None].expand_as(x), low, high)
        logged = {
            "ppo/clipped": (((x < low) | (x > high)) & used).any(-1).float(),
            "ppo/divergence": joint_change.clamp(max=_MAX_LOG_RATIO).expm1() - joint_change,
        }
        return (loss * used).sum(-1), logged
