"""Brings rewards of any size to one scale."""

import math

import numpy as np
import torch

from sc2a2c.agents.adapters.base import Adapter, Saved
from sc2a2c.agents.distributed import Workers
from sc2a2c.agents.experience.rollout import Rollout
from sc2a2c.agents.policy.policy import Policy

_MEMORY = 200  # updates
RETURN_SIZE = 8  # large enough that the value loss keeps its say in the shared layers


class RewardNormaliser(Adapter):
    """Scales rewards so that their recent mean and variance would give returns of `RETURN_SIZE`."""

    name = "reward_normaliser"

    def __init__(self, discount: float) -> None:
        self._horizon = 1 / max(1 - discount, 1e-3)
        self.sums = np.zeros(3)  # the count, the sum and the sum of squares, which all fade

    @property
    def scale(self) -> float:
        """For independent rewards, E[G^2] is about (H mean)^2 + H variance / 2."""
        mean, mean_square = self.sums[1:] / max(self.sums[0], 1)
        size = (self._horizon * mean) ** 2 + self._horizon * (mean_square - mean**2) / 2
        return RETURN_SIZE / math.sqrt(size) if size > 0 else 1.0

    def prepare(self, rollout: Rollout, workers: Workers) -> Rollout:
        """Counts every worker's rewards toward the scale, and then applies it."""
        self.add(workers.sum(torch.from_numpy(rollout.reward_sums)).numpy())
        return rollout._replace(rewards=rollout.rewards * self.scale)

    def ready(self, policy: Policy) -> None:
        policy.reward_scale = self.scale

    def metrics(self) -> dict[str, float]:
        return {"rl/reward_scale": self.scale}

    def state_dict(self) -> Saved:
        return {"reward_sums": torch.tensor(self.sums)}

    def load_state_dict(self, saved: Saved) -> None:
        self.sums[:] = saved["reward_sums"].numpy()

    def add(self, sums: np.ndarray) -> None:
        """Takes the `power_sums` of a rollout's rewards. Without a reward, the scale stays."""
        if sums[2] > 0 or not self.sums[2]:
            self.sums = self.sums * (1 - 1 / _MEMORY) + sums
