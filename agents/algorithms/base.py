"""What every algorithm shares. T is time, B environments, K argument types."""

import abc
import dataclasses
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

from sc2a2c.agents.batch import Batch, Samples
from sc2a2c.agents.distributed import ALONE, Ranks
from sc2a2c.agents.distribution import ActionDistribution, Heads, heads_used
from sc2a2c.agents.policy import Policy
from sc2a2c.agents.returns import moments, power_sums
from sc2a2c.agents.rollout import Rollout
from sc2a2c.agents.shapes import check_same_shape
from sc2a2c.networks.base import Output, State


class Schedule(NamedTuple):
    """How far training has come."""

    updates: int = 0  # made before this one
    annealing: float = 1.0  # multiplies the learning rate and the entropy weights
    exploration: float = 1.0  # also multiplies the weight of the function's entropy


class Estimates(NamedTuple):
    """Each `[T, B]`. The advantage is the return less the baseline."""

    targets: Tensor  # for the critic
    returns: Tensor
    baseline: Tensor


class PolicyOutput(NamedTuple):
    """What the policy, with its present weights, gives for a batch."""

    policy: Policy
    distribution: ActionDistribution  # with the unavailable functions masked
    network: Output


class Loss(NamedTuple):
    total: Tensor  # this batch's share of the mean over all valid steps
    logged: dict[str, Tensor]  # [T, B], by TensorBoard tag
    heads: Heads
    state: State  # after the last step


@dataclasses.dataclass(frozen=True, kw_only=True)
class Objective(abc.ABC):
    """An algorithm's returns and loss. A field takes the value of the setting of the same name."""

    # What the algorithm needs from the rest of training. A subclass overrides what differs.
    needs_log_probs: ClassVar[bool] = False  # of each action, stored when it was taken
    needs_action_values: ClassVar[bool] = False  # a network with Q heads
    has_critic: ClassVar[bool] = True  # it trains the network's value
    min_envs: ClassVar[int] = 1

    discount: float
    reward_scale: float
    normalize_advantages: bool
    burn_in: int
    entropy_form: str
    function_entropy: float
    argument_entropy: float
    normalize_entropy: bool
    function_barrier: float = 0.0
    advantage_floor: float = 0.0

    @property
    def needs_whole_episodes(self) -> bool:
        return False

    @property
    def target_network_rate(self) -> float | None:
        """How far a target network follows at each update; None for no target network."""
        return None

    @abc.abstractmethod
    def estimate(self, rollout: Rollout, ranks: Ranks) -> Estimates:
        """Called once for each rollout, whose rewards are already scaled."""

    @abc.abstractmethod
    def loss(
        self, output: PolicyOutput, batch: Batch, schedule: Schedule
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss of each step, and what to log by TensorBoard tag. All `[T, B]`."""

    def entropy_bonus(self, entropy: Tensor, output: PolicyOutput, batch: Batch) -> Tensor:
        """Weights each head's `entropy[T, B, 1 + K]`, and sums with the barrier to `[T, B]`."""
        entropy = self._in_entropy_form(entropy, batch)
        if self.normalize_entropy:
            entropy = entropy / output.distribution.log_sizes(batch.samples.action)
        function, arguments = batch.exploration * entropy[..., 0], entropy[..., 1:].sum(-1)
        bonus = self.function_entropy * function + self.argument_entropy * arguments
        if self.function_barrier:
            bonus = bonus + self.function_barrier * output.distribution.function_barrier()
        return bonus

    def prepare(self, rollout: Rollout, ranks: Ranks = ALONE) -> Batch:
        """Fixes the targets, and every count and statistic, over all ranks."""
        scaled = rollout._replace(rewards=rollout.rewards * self.reward_scale)
        targets, returns, baseline = self.estimate(scaled, ranks)
        check_same_shape(
            rewards=scaled.rewards, targets=targets, returns=returns, baseline=baseline
        )
        valid = rollout.valid.clone()
        valid[: self.burn_in].zero_()
        advantages, scale = returns - baseline, returns.new_ones(())
        uses = (heads_used(rollout.action) & valid[..., None]).sum((0, 1))
        # In one sum, as the ranks must wait for one another at each.
        totals = ranks.sum(torch.cat([power_sums(advantages, valid), uses]))
        uses = totals[-len(uses) :].to(returns.dtype).clamp(min=1)
        if self.normalize_advantages:
            mean, deviation = moments(totals[: -len(uses)])
            deviation = deviation.clamp(min=self.advantage_floor)
            advantages, scale = (advantages - mean) / deviation, (1 / deviation).to(scale.dtype)
        played = rollout.observation, rollout.action, rollout.starts, rollout.log_probs
        samples = Samples(*played, valid / uses[0], targets, returns, advantages * valid)
        return Batch(samples, rollout.state, uses[0] / uses, scale)

    def __call__(self, policy: Policy, batch: Batch, schedule: Schedule) -> Loss:
        """Runs the network on the batch, and averages `loss` over its valid steps."""
        samples = batch.samples
        distribution, network, state = policy(samples.observation, samples.starts, batch.state)
        loss, logged = self.loss(PolicyOutput(policy, distribution, network), batch, schedule)
        check_same_shape(loss=loss, steps=samples.weights)
        heads = distribution.heads(samples.action)
        entropy = self._in_entropy_form(heads.entropy.detach(), batch).sum(-1)
        logged = logged | {"loss": loss, "entropy": entropy}
        return Loss((loss * samples.weights).sum(), logged, heads, state)

    def _in_entropy_form(self, entropy: Tensor, batch: Batch) -> Tensor:
        """`per_use` averages a head over the steps that used it, and `sampled` over all steps."""
        return entropy * batch.head_scales if self.entropy_form == "per_use" else entropy
