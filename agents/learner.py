"""Takes gradient steps on an objective. A2C is one epoch of one minibatch."""

import copy
import dataclasses
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from agents.batch import Batch, chunks, minibatches
from agents.distribution import Heads
from agents.objectives.base import Objective, Progress
from agents.policy import Policy
from agents.ranks import ALONE, Ranks
from agents.rollout import Rollout


class NonFiniteError(ArithmeticError):
    """Training has diverged."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Regimen:
    """How the learner goes through a rollout."""

    learning_rate: float
    max_gradient_norm: float = 0.0  # 0 for no clipping
    epochs: int = 1
    minibatches: int = 1
    chunk: int = 2**31  # the most steps in one pass; a recurrent gradient stops between passes
    target_rate: float | None = None  # how far a slow copy follows at each update, if there is one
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
        regimen: Regimen,
        ranks: Ranks = ALONE,
    ) -> None:
        self.policy, self.optimizer = policy, optimizer
        self._objective, self._regimen, self._ranks = objective, regimen, ranks
        self._parameters = list(policy.network.parameters())
        self._diverged = torch.zeros((), dtype=torch.bool, device=policy.device)
        self.target = None
        if regimen.target_rate is not None:
            network = copy.deepcopy(policy.network).requires_grad_(False)
            self.target = Policy(network, policy.device, bfloat16=policy.bfloat16)

    def update(self, rollout: Rollout, progress: Progress) -> Update:
        """Never waits for a GPU. A gradient that is not finite is never applied: see `check`."""
        regimen = self._regimen
        rate = regimen.learning_rate * progress.annealing
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        batch = self._objective.prepare(rollout, self._ranks)
        random = np.random.default_rng([regimen.seed, progress.updates])
        whole_sequences = bool(rollout.state) or len(rollout.starts) > regimen.chunk
        for _ in range(regimen.epochs):
            reports: list[Report] = []
            for share in minibatches(batch, regimen.minibatches, random, whole_sequences):
                norm = self._step(self._backpropagate(share, progress, reports))
        if self.target:
            with torch.no_grad():
                slow = list(self.target.network.parameters())
                torch._foreach_lerp_(slow, self._parameters, regimen.target_rate)  # type: ignore[arg-type]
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

    def _backpropagate(self, batch: Batch, progress: Progress, reports: list[Report]) -> Tensor:
        """Leaves this rank's gradient in the parameters, and returns its loss."""
        self.optimizer.zero_grad()
        total, state = batch.advantage_scale.new_zeros(()), batch.state
        for samples in chunks(batch.samples, self._regimen.chunk):
            chunk = batch._replace(samples=samples, state=state)
            loss = self._objective(self.policy, chunk, progress)
            if loss.total.requires_grad:  # not while both the actor and the critic are frozen
                loss.total.backward()
            total, state = total + loss.total.detach(), tuple(p.detach() for p in loss.state)
            logged = {tag: value.detach() for tag, value in loss.logged.items()}
            reports.append(Report(samples.weights, logged, Heads(*map(Tensor.detach, loss.heads))))
        return total

    def _step(self, loss: Tensor) -> Tensor:
        """Returns the gradient's norm."""
        loss = self._ranks.sum_gradients(self._parameters, loss)
        limit = self._regimen.max_gradient_norm or torch.inf
        norm = torch.nn.utils.clip_grad_norm_(self._parameters, limit, foreach=loss.is_cpu or None)
        failed = ~(loss + norm).isfinite()
        if loss.is_cpu and failed:
            raise NonFiniteError(f"the loss is {loss:g} and its gradient's norm {norm:g}")
        if not loss.is_cpu:
            self._diverged |= failed
            for parameter in self._parameters:
                if parameter.grad is not None:
                    parameter.grad.masked_fill_(failed, 0)
        self.optimizer.step()
        return norm
