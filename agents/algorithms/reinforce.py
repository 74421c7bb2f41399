"""REINFORCE (Williams 1992) on whole episodes, with a leave-one-out baseline and no critic."""

import dataclasses

from torch import Tensor

from sc2a2c.agents import losses
from sc2a2c.agents.algorithms.base import Estimates, Objective, PolicyOutput, Schedule
from sc2a2c.agents.batch import Batch
from sc2a2c.agents.distributed import Ranks
from sc2a2c.agents.returns import leave_one_out, returns_to_go
from sc2a2c.agents.rollout import Rollout


@dataclasses.dataclass(frozen=True, kw_only=True)
class Reinforce(Objective):
    """loss = -(G_t - b_t) log pi(a) - entropy bonus, where b_t is the other episodes' mean G_t."""

    has_critic = False
    min_envs = 2  # the baseline comes from the other environments

    @property
    def needs_whole_episodes(self) -> bool:
        return True

    def estimate(self, rollout: Rollout, ranks: Ranks) -> Estimates:
        returns = returns_to_go(rollout.rewards, rollout.valid, self.discount)
        return Estimates(returns, returns, leave_one_out(returns, rollout.valid, ranks.sum_in_time))

    def loss(
        self, output: PolicyOutput, batch: Batch, schedule: Schedule
    ) -> tuple[Tensor, dict[str, Tensor]]:
        samples = batch.samples
        log_prob = output.distribution.log_prob(samples.action)
        entropy = output.distribution.entropy(samples.action, per_head=True)
        policy_loss = losses.policy_gradient_loss(log_prob, samples.advantages)
        bonus = schedule.annealing * self.entropy_bonus(entropy, output, batch)
        return policy_loss - bonus, {"loss/policy": policy_loss}
