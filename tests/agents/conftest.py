import pytest
import torch

from sc2a2c.config.schema import resolve
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.training import factories

SMALL = {"map": "DefeatRoaches", "envs": 4, "res": 8, "width": 8, "step_loops": 48}


def build(device="cpu", **settings):
    """A learner and a rollout of its own play. The same settings give the same of both."""
    config = resolve(SMALL, {"algo": "a2c", "rollout": 8, "precision": "float32"}, settings)
    spec = factories.spec_of(config)
    policy = factories.make_policy(
        config, factories.make_network(config, spec), torch.device(device)
    )
    learner = factories.make_learner(config, policy)
    collector = factories.make_collector(
        config, SimEnv(config.game_map, spec, config.envs), learner, 0
    )
    return learner, factories.collect(config, collector)


@pytest.fixture
def learning():
    return build
