"""An actor trained by an action-value critic, after Bahdanau et al. (2017)."""

import dataclasses
from functools import partial

import torch
from torch import Tensor

from sc2a2c.agents import losses
from sc2a2c.agents.action_values import assess
from sc2a2c.agents.algorithms.base import Estimates, Objective, PolicyOutput, Schedule
from sc2a2c.agents.batch import Batch
from sc2a2c.agents.distributed import Ranks
from sc2a2c.agents.distribution import heads_used
from sc2a2c.agents.returns import lambda_returns
from sc2a2c.agents.rollout import Rollout


@dataclasses.dataclass(frozen=True, kw_only=True)
class QCritic(Objective):
    needs_action_values = True

    trace_decay: float  # GAE's lambda
    target_rate: float
    value_weight: float
    estimator: str
    critic_target: str
    value_penalty: float
    cross_entropy: float
    critic_sharpness: float
    detach_critic: bool
    freeze_actor: int
    freeze_critic: int

    @property
    def needs_whole_episodes(self) -> bool:
        return self.critic_target == "monte_carlo"

    @property
    def target_network_rate(self) -> float:
        return self.target_rate

    def estimate(self, rollout: Rollout, ranks: Ranks) -> Estimates:
        returns_for = partial(
            lambda_returns, rollout.rewards, rollout.next_values, rollout.ends, self.discount
        )
        targets = returns = returns_for(1.0)
        if self.critic_target == "expected_sarsa":
            targets = returns_for(self.trace_decay)
        elif self.critic_target == "reward":
            targets = rollout.rewards
        return Estimates(targets, returns, rollout.values)

    def loss(
        self, output: PolicyOutput, batch: Batch, schedule: Schedule
    ) -> tuple[Tensor, dict[str, Tensor]]:
        samples, used = batch.samples, heads_used(batch.samples.action)
        log_prob = output.distribution.log_prob(samples.action)
        entropy = output.distribution.entropy(samples.action, per_head=True)
        actor_learns = schedule.updates >= self.freeze_actor
        critic_learns = schedule.updates >= self.freeze_critic
        # A frozen actor must not move with the features that it shares with the critic.
        critic = output.policy.action_values(output.network, self.detach_critic or not actor_learns)
        choices = output.distribution.choices(samples.action)
        judged = assess(choices, used, critic, self.critic_sharpness)
        action_value = critic.value + judged.advantage
        value_loss = losses.value_loss(action_value, samples.targets)

        if self.estimator == "all_actions":
            policy_loss = -judged.expected * batch.advantage_scale
        else:
            from_critic = judged.advantage * batch.advantage_scale
            advantages = from_critic if self.estimator == "one_action" else samples.advantages
            policy_loss = losses.policy_gradient_loss(log_prob, advantages)

        logged = {
            "loss/policy": policy_loss,
            "loss/value": value_loss,
            "loss/value_penalty": judged.variance,
            "loss/cross_entropy": judged.cross_entropy,
            "critic/monte_carlo_error": losses.value_loss(action_value, samples.returns),
            "critic/output_rms": judged.mean_square / used.sum(-1),
            "critic/output_max": judged.largest,
        }
        actor = policy_loss + self.cross_entropy * judged.cross_entropy
        critic_loss = self.value_weight * value_loss + self.value_penalty * judged.variance
        loss = critic_loss if critic_learns else torch.zeros_like(critic_loss)
        if actor_learns:
            loss = loss + actor - schedule.annealing * self.entropy_bonus(entropy, output, batch)
        return loss, logged
