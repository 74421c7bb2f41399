"""A trained policy, read from a run or a checkpoint."""

import dataclasses
from pathlib import Path

import numpy as np

from sc2a2c.agents.policy import Policy, PolicyAgent
from sc2a2c.envs.interface import Action, Observation
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.networks.base import Network
from sc2a2c.storage.checkpoint import Checkpoint, read_checkpoint
from sc2a2c.storage.run_folder import find_checkpoint
from sc2a2c.training import factories
from sc2a2c.training.factories import NetworkFactory


@dataclasses.dataclass(frozen=True)
class Trained:
    path: Path
    checkpoint: Checkpoint
    policy: Policy


def read_trained(source: Path, device: str = "auto", own: NetworkFactory | None = None) -> Trained:
    checkpoint = read_checkpoint(path := find_checkpoint(source))
    network = factories.make_network(checkpoint.config, checkpoint.spec, own)
    checkpoint.load_into(network)
    policy = Policy(network, factories.pick_device(device))
    # A function that training has not offered yet would be called at random.
    policy.withhold(checkpoint.config.withheld_at(checkpoint.counters.steps - 1))
    return Trained(path, checkpoint, policy)


class Agent:
    """What `sc2a2c.load` returns."""

    def __init__(self, trained: Trained, seed: int, greedy: bool) -> None:
        self.map: str = trained.checkpoint.config.map
        self.spec: EnvSpec = trained.checkpoint.spec
        self.network: Network = trained.policy.network
        self._policy, self._seed, self._greedy = trained.policy, seed, greedy
        self._players: dict[int, PolicyAgent] = {}

    def act(self, observation: Observation[np.ndarray], starts: np.ndarray) -> Action[np.ndarray]:
        """An action for each of B environments. `starts[B]` marks an episode's first step."""
        if (count := len(starts)) not in self._players:
            self._players[count] = PolicyAgent(self._policy, count, self._seed, greedy=self._greedy)
        return self._players[count].act(observation, np.asarray(starts, np.bool_))
