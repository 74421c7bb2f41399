"""Objectives: each composes returns, a baseline, a policy term and regularisers."""

import dataclasses
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from agents import losses
from agents.distribution import Heads
from agents.policy import Policy
from agents.returns import lambda_returns
from agents.rollout import Rollout


class Loss(NamedTuple):
    total: Tensor
    heads: Heads
    values: Tensor  # [T, B]
    returns: Tensor  # [T, B]
    terms: dict[str, Tensor]  # by summary tag


class Objective(Protocol):
    def __call__(self, policy: Policy, rollout: Rollout, entropy_scale: float) -> Loss: ...


@dataclasses.dataclass(frozen=True)
class A2C:
    """-sg(G - V) log pi(a) + value_weight (G - V)^2 - entropy weights * H."""

    discount: float
    trace_decay: float
    reward_scale: float
    value_weight: float
    normalize_advantages: bool
    entropy_form: str
    function_entropy: float
    argument_entropy: float
    normalize_entropy: bool  # divide each head's by the log of its size

    def __call__(self, policy: Policy, rollout: Rollout, entropy_scale: float) -> Loss:
        distribution, values, _ = policy(rollout.observation, rollout.starts, rollout.state)
        heads = distribution.heads(rollout.action)
        rewards = rollout.rewards * self.reward_scale
        returns = lambda_returns(
            rewards, rollout.next_values, rollout.ends, self.discount, self.trace_decay
        )
        advantages = returns - values.detach()
        if self.normalize_advantages:
            advantages = losses.standardize(advantages)

        policy_loss = losses.policy_gradient_loss(heads.log_prob.sum(-1), advantages)
        value_loss = losses.value_loss(values, returns)
        entropies = losses.entropy_terms(heads, self.entropy_form)
        bonus = entropy_scale * (self._entropy_weights(policy) * entropies).sum()
        total = policy_loss + self.value_weight * value_loss - bonus
        terms = {"loss/policy": policy_loss, "loss/value": value_loss, "entropy": entropies.sum()}
        return Loss(total, heads, values, returns, terms)

    def _entropy_weights(self, policy: Policy) -> Tensor:
        """`[1 + K]`."""
        spec = policy.network.spec
        weights = [self.function_entropy] + [self.argument_entropy] * len(spec.argument_sizes)
        result = torch.tensor(weights, device=policy.device)
        if self.normalize_entropy:
            sizes = result.new_tensor([len(spec.function_ids), *spec.argument_sizes])
            result /= sizes.clamp(min=2).log()
        return result
