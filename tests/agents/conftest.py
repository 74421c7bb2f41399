import pytest
import torch

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.distributed import ALONE
from sc2a2c.agents.experience.teacher import Teacher
from sc2a2c.config.preset import resolve
from sc2a2c.factories.environments import open_env
from sc2a2c.factories.learning import make_collector, make_learner
from sc2a2c.factories.networks import make_network, make_policy, spec_of
from sc2a2c.training.other_agents import read_agents
from sc2a2c.training.teaching import teachers_policy

SMALL = {"map": "DefeatRoaches", "envs": 4, "res": 8, "width": 8, "step_loops": 48}
SMALL |= {"discount": 0.99, "value_weight": 0.15, "function_entropy": 0.04, "function_barrier": 0}


def build(device="cpu", **settings):
    """A learner and a rollout of its own play. The same settings give the same of both."""
    config = resolve(SMALL, {"algo": "a2c", "rollout": 8, "precision": "float32"}, settings)
    spec = spec_of(config)
    policy = make_policy(
        make_network(config, spec), torch.device(device), config.hardware.precision
    )
    learner, env = (
        make_learner(config, policy),
        open_env(config.game, spec, config.experience.envs).thing,
    )
    teacher = None
    if config.teaching.teacher:
        teacher = Teacher(
            teachers_policy(
                *read_agents(["teacher"], config.values, {})["teacher"], config, spec, None
            ),
            env,
        )
    collector = make_collector(config.experience, env, learner, 0, teacher)
    return learner, collector.collect(taught=bool(teacher))


def learn(learner, rollout, updates=0, annealing=1.0, workers=ALONE):
    schedule = Schedule(updates, annealing, imitation=0.5 * bool(rollout.advice))
    return learner.update(learner.objective.prepare(rollout, workers), schedule)


@pytest.fixture
def learning():
    return build
