"""An actor trained by an action-value critic, after Bahdanau et al. (2017)."""

import dataclasses
from functools import partial

from agents import losses
from agents.action_values import assess
from agents.batch import Batch
from agents.objectives.base import Estimates, Objective, Progress, Reading, Terms
from agents.ranks import Ranks
from agents.returns import lambda_returns
from agents.rollout import Rollout


@dataclasses.dataclass(frozen=True, kw_only=True)
class QCritic(Objective):
    trace_decay: float
    value_weight: float
    estimator: str
    critic_target: str
    value_penalty: float
    cross_entropy: float
    critic_sharpness: float
    detach_critic: bool
    freeze_actor: int
    freeze_critic: int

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

    def terms(self, reading: Reading, batch: Batch, progress: Progress) -> Terms:
        samples, heads = batch.samples, reading.heads
        actor_learns = progress.updates >= self.freeze_actor
        critic_learns = progress.updates >= self.freeze_critic
        # A frozen actor must not move with the features that it shares with the critic.
        critic = reading.policy.action_values(
            reading.output, self.detach_critic or not actor_learns
        )
        judged = assess(reading.choices, heads.used, critic, self.critic_sharpness)
        action_value = critic.value + judged.advantage
        value_loss = losses.value_loss(action_value, samples.targets)

        if self.estimator == "all_actions":
            policy_loss = -judged.expected * batch.advantage_scale
        else:
            from_critic = judged.advantage * batch.advantage_scale
            advantages = from_critic if self.estimator == "one_action" else samples.advantages
            policy_loss = losses.policy_gradient_loss(heads.log_prob.sum(-1), advantages)

        logged = {
            "loss/policy": policy_loss,
            "loss/value": value_loss,
            "loss/value_penalty": judged.variance,
            "loss/cross_entropy": judged.cross_entropy,
            "critic/monte_carlo_error": losses.value_loss(action_value, samples.returns),
            "critic/output_rms": judged.mean_square / heads.used.sum(-1),
            "critic/output_max": judged.largest,
        }
        actor = policy_loss + self.cross_entropy * judged.cross_entropy
        critic_loss = self.value_weight * value_loss + self.value_penalty * judged.variance
        return Terms(
            actor if actor_learns else None, critic_loss if critic_learns else None, logged
        )
