"""What every adapter shares. Each worker has one for each map, and all workers' stay alike."""

import abc
from typing import Any, ClassVar

from sc2a2c.agents.distributed import Workers
from sc2a2c.agents.experience.rollout import Rollout
from sc2a2c.agents.policy.policy import Policy

Saved = dict[str, Any]  # tensors and plain data


class Adapter(abc.ABC):
    name: ClassVar[str]  # under which a checkpoint stores it

    def prepare(self, rollout: Rollout, workers: Workers) -> Rollout:
        """The rollout to learn from."""
        return rollout

    def learn(self, workers: Workers) -> None:  # noqa: B027
        """After the gradient steps, from what every worker's games did in the rollout."""

    def ready(self, policy: Policy) -> None:  # noqa: B027
        """Gives a policy what it needs in order to play outside training."""

    @abc.abstractmethod
    def metrics(self) -> dict[str, float]:
        """By TensorBoard tag."""

    @abc.abstractmethod
    def state_dict(self) -> Saved: ...

    @abc.abstractmethod
    def load_state_dict(self, saved: Saved) -> None: ...
