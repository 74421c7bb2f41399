"""Times acting and learning, in this process."""

import time

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.experience.rollout import Collector, Rollout
from sc2a2c.agents.learner import Learner
from sc2a2c.agents.stopwatch import Stopwatch
from sc2a2c.config.settings import Config
from sc2a2c.envs.arena.arena import Arena
from sc2a2c.factories.learning import make_collector, make_learner
from sc2a2c.factories.networks import device_for, make_network, make_policy, spec_of
from sc2a2c.system.devices import use_threads


def assemble(config: Config, stopwatch: Stopwatch) -> tuple[Collector, Learner]:
    hardware = config.hardware
    use_threads(hardware.threads)
    env = Arena(config.game.game_map, spec_of(config), config.experience.envs)
    network = make_network(config, env.spec)
    learner = make_learner(config, make_policy(network, device_for(config), hardware.precision))
    return make_collector(config.experience, env, learner, 0, None, stopwatch), learner


def update(collector: Collector, learner: Learner) -> Rollout:
    rollout = collector.collect()
    learner.update(learner.objective.prepare(rollout), Schedule())
    return rollout


def speed_and_share_of_games(config: Config, seconds: float) -> tuple[float, float]:
    """In steps a second, and of the time."""
    collector, learner = assemble(config, stopwatch := Stopwatch())
    for duration in (seconds / 10, seconds / 10, seconds):  # two compile, and grow the heap
        began, steps = time.perf_counter(), 0
        stopwatch.restart()
        while time.perf_counter() - began < duration:
            steps += update(collector, learner).steps
        learner.check()  # waits for a GPU
    elapsed = time.perf_counter() - began
    return steps / elapsed, stopwatch.seconds["environments"] / elapsed
