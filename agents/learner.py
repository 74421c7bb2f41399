"""Takes a gradient step on an objective."""

from typing import NamedTuple

import torch
from torch import Tensor

from agents.objectives import Loss, Objective
from agents.policy import Policy
from agents.rollout import Rollout


class NonFiniteError(ArithmeticError):
    """Training has diverged."""


class Update(NamedTuple):
    loss: Loss
    gradient_norm: Tensor  # before clipping
    learning_rate: float


class Learner:
    def __init__(
        self,
        policy: Policy,
        objective: Objective,
        optimizer: torch.optim.Optimizer,
        max_gradient_norm: float,
    ) -> None:
        self.policy, self.optimizer = policy, optimizer
        self._objective = objective
        self._max_gradient_norm = max_gradient_norm or torch.inf
        self._parameters = list(policy.network.parameters())

    def update(self, rollout: Rollout, learning_rate: float, entropy_scale: float = 1.0) -> Update:
        """Raises `NonFiniteError`, with the weights untouched, rather than take a bad step."""
        self.optimizer.zero_grad()
        loss = self._objective(self.policy, rollout, entropy_scale)
        loss.total.backward()
        norm = torch.nn.utils.clip_grad_norm_(
            self._parameters, self._max_gradient_norm, foreach=True
        )
        if not (loss.total + norm).isfinite():
            raise NonFiniteError(
                f"the loss is {loss.total.item():g} and its gradient's norm {norm.item():g}"
            )
        for group in self.optimizer.param_groups:
            group["lr"] = learning_rate
        self.optimizer.step()
        return Update(loss, norm, learning_rate)

    def check_weights(self) -> None:
        if not all(parameter.isfinite().all() for parameter in self._parameters):
            raise NonFiniteError("some weights are not finite")
