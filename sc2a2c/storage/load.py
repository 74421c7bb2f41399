"""A trained policy, read from a run or a checkpoint."""

import dataclasses
from pathlib import Path

from sc2a2c.agents.policy import Policy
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
