"""A trained policy, read from a run or a checkpoint."""

import dataclasses
from pathlib import Path

from sc2a2c.agents.policy import Policy
from sc2a2c.storage.checkpoint import Checkpoint, read_checkpoint
from sc2a2c.storage.run_folder import find_checkpoint
from sc2a2c.training import factories
from sc2a2c.training.adaptation import Adaptation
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
    adaptation = Adaptation(checkpoint.config, checkpoint.spec, checkpoint.adaptation)
    adaptation.prepare_to_play(policy, checkpoint.counters.steps - 1)
    return Trained(path, checkpoint, policy)
