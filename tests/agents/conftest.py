import pytest
import torch

from envs.sim.env import SimEnv
from sc2a2c import assembly
from sc2a2c.config import resolve

SMALL = {"map": "DefeatRoaches", "envs": 4, "res": 8, "width": 8, "step_loops": 48}


def build(device="cpu", **settings):
    """A learner and a rollout of its own play. The same settings give the same of both."""
    config = resolve(SMALL, {"algo": "a2c", "rollout": 8, "precision": "float32"}, settings)
    spec = assembly.spec_of(config)
    policy = assembly.make_policy(config, assembly.make_network(config, spec), torch.device(device))
    learner = assembly.make_learner(config, policy)
    collector = assembly.make_collector(config, SimEnv(config.map, spec, config.envs), learner, 0)
    return learner, assembly.collect(config, collector)


@pytest.fixture
def learning():
    return build
