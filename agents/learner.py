"""Takes gradient steps on an objective. A2C is one epoch of one minibatch."""

import copy
import dataclasses
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from sc2a2c.agents.algorithms.base import Objective, Schedule
from sc2a2c.agents.batch import Batch, chunks, minibatches
from sc2a2c.agents.distributed import ALONE, Ranks
from sc2a2c.agents.distribution import Heads
from sc2a2c.agents.policy import Policy
from sc2a2c.agents.rollout import Rollout


class NonFiniteError(ArithmeticError):
    """Training has diverged."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class LearnerConfig:
    """How the learner goes through a rollout."""

    learning_rate: float
    max_gradient_norm: float = 0.0  # 0 for no clipping
    epochs: int = 1
    minibatches: int = 1
    chunk: int = 2**31  # the most steps in one pass; a recurrent gradient stops between passes
    seed: int = 0


class Report(NamedTuple):
    """One pass through the network, detached."""

    weights: Tensor  # [T, B]
    logged: dict[str, Tensor]  # [T, B]
    heads: Heads


class Update(NamedTuple):
    batch: Batch
    reports: list[Report]  # of the last epoch
    gradient_norm: Tensor  # of the last step, before clipping
    learning_rate: float


class Learner:
    def __init__(
        self,
        policy: Policy,
        objective: Objective,
        optimizer: torch.optim.Optimizer,
        config: LearnerConfig,
        ranks: Ranks = ALONE,
    ) -> None:
        self.policy, self.optimizer = policy, optimizer
        self.objective, self._config, self._ranks = objective, config, ranks
        self._parameters = list(policy.network.parameters())
        self._diverged = torch.zeros((), dtype=torch.bool, device=policy.device)
        self.target = None
        if objective.target_network_rate is not None:
            network = copy.deepcopy(policy.network).requires_grad_(False)
            self.target = Policy(network, policy.device, bfloat16=policy.bfloat16)

    def update(self, rollout: Rollout, schedule: Schedule) -> Update:
        """Never waits for a GPU. A gradient that is not finite is never applied: see `check`."""
        config = self._config
        rate = config.learning_rate * schedule.annealing
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        batch = self.objective.prepare(rollout, self._ranks)
        batch = batch._replace(exploration=schedule.exploration)
        random = np.random.default_rng([config.seed, schedule.updates])
        whole_sequences = bool(rollout.state) or len(rollout.starts) > config.chunk
        for _ in range(config.epochs):
            reports: list[Report] = []
            for share in minibatches(batch, config.minibatches, random, whole_sequences):
                norm = self._step(self._backpropagate(share, schedule, reports))
        if self.target:
            with torch.no_grad():
                slow = list(self.target.network.parameters())
                weight = self.objective.target_network_rate
                torch._foreach_lerp_(slow, self._parameters, weight)  # type: ignore[arg-type]
        return Update(batch, reports, norm, rate)

    def check(self) -> None:
        """Raises `NonFiniteError` if any update has diverged. On the CPU, `update` does at once."""
        if self._diverged:
            raise NonFiniteError("a loss or its gradient was not finite")
        if not torch.stack([parameter.isfinite().all() for parameter in self._parameters]).all():
            raise NonFiniteError("some weights are not finite")

    def restore(self, optimizer: dict[str, Any], target: dict[str, Tensor]) -> None:
        settings = self.optimizer.state_dict()["param_groups"]  # today's, not the saved ones
        self.optimizer.load_state_dict(optimizer | {"param_groups": settings})
        if self.target:
            self.target.network.load_state_dict(target)

    def _backpropagate(self, batch: Batch, schedule: Schedule, reports: list[Report]) -> Tensor:
        """Leaves this rank's gradient in the parameters, and returns its loss."""
        self.optimizer.zero_grad()
        total, state = batch.advantage_scale.new_zeros(()), batch.state
        for samples in chunks(batch.samples, self._config.chunk):
            chunk = batch._replace(samples=samples, state=state)
            loss = self.objective(self.policy, chunk, schedule)
            if loss.total.requires_grad:  # not while both the actor and the critic are frozen
                loss.total.backward()
            total, state = total + loss.total.detach(), tuple(p.detach() for p in loss.state)
            logged = {tag: value.detach() for tag, value in loss.logged.items()}
            reports.append(Report(samples.weights, logged, Heads(*map(Tensor.detach, loss.heads))))
        return total

    def _step(self, loss: Tensor) -> Tensor:
        """Returns the gradient's norm."""
        loss = self._ranks.sum_gradients(self._parameters, loss)
        gradients = [p.grad for p in self._parameters if p.grad is not None]
        norm = _clip(gradients, self._config.max_gradient_norm) if gradients else loss.new_zeros(())
        failed = ~(loss + norm).isfinite()
        if loss.is_cpu and failed:
            raise NonFiniteError(f"the loss is {loss:g} and its gradient's norm {norm:g}")
        if not loss.is_cpu:
            self._diverged |= failed
            for gradient in gradients:
                gradient.masked_fill_(failed, 0)
        self.optimizer.step()
        return norm


def _clip(gradients: list[Tensor], limit: float) -> Tensor:
    """As `clip_grad_norm_` does, whose sorting of tensors by device takes longer than the work."""
    norm = torch.linalg.vector_norm(torch.stack(torch._foreach_norm(gradients)))
    if limit:
        torch._foreach_mul_(gradients, (limit / (norm + 1e-6)).clamp(max=1))
    return norm
