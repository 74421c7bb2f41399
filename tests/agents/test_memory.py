import numpy as np
import pytest
import torch

from sc2a2c.config.preset import resolve
from sc2a2c.envs.interface import allocate_step
from sc2a2c.envs.spec import PLAYER
from sc2a2c.factories.learning import make_collector, make_learner
from sc2a2c.factories.networks import make_network, make_policy, spec_of
from tests.agents.conftest import learn


class Recall:
    """The first of four steps shows one of two cues. The last pays for the function it names."""

    def __init__(self, spec, count):
        self.spec, self.count, self.result = spec, count, allocate_step(spec, count)
        self.result.observation.available[:] = True

    def reset(self, seed):
        self.random = np.random.default_rng(seed)
        self.start()
        return self.result.observation

    def start(self):
        self.time, self.cue = 0, self.random.integers(2, size=self.count)
        self.result.observation.player[:, PLAYER.minerals] = 5000 * self.cue
        self.result.observation.player[:, PLAYER.vespene] = 5000 * (1 - self.cue)

    def step(self, action):
        self.time += 1
        self.result.observation.player[:] = 0
        self.result.terminated[:] = over = self.time == 4
        self.result.reward[:] = self.result.score[:] = over * (action.function == self.cue)
        if over:
            self.start()
        return self.result


@pytest.mark.parametrize(("recurrent", "expected"), [(True, 1.0), (False, 0.5)])
def test_only_a_recurrent_network_recalls_a_cue(recurrent, expected):
    settings = {"functions": ("Stop_quick",), "width": 16, "rollout": 4, "learning_rate": 5e-3}
    config = resolve({"map": "MoveToBeacon", "recurrent": recurrent, **settings})
    spec = spec_of(config)
    policy = make_policy(make_network(config, spec), torch.device("cpu"), "float32")
    learner = make_learner(config, policy)
    collector = make_collector(config.experience, Recall(spec, 64), learner, 0)
    for _ in range(80):
        learn(learner, collector.collect())
    scores = [episode.score for _ in range(10) for episode in collector.collect().episodes]
    assert np.mean(scores) == pytest.approx(expected, abs=0.07)
