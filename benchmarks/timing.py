"""Times the simulator and the learner, each case in a process of its own."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.experience.rollout import Collector, Rollout
from sc2a2c.agents.learner import Learner
from sc2a2c.config.settings import Config
from sc2a2c.envs.interface import Action, Step
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.factories.learning import make_collector, make_learner
from sc2a2c.factories.networks import device_for, make_network, make_policy, spec_of
from sc2a2c.system.allocator import keep_freed_memory
from sc2a2c.system.devices import use_threads


class TimedEnv(SimEnv):
    seconds, steps = 0.0, 0

    def step(self, action: Action[np.ndarray]) -> Step:
        began = time.perf_counter()
        result = super().step(action)
        self.seconds += time.perf_counter() - began
        self.steps += self.count
        return result


def assemble(config: Config) -> tuple[Collector, Learner]:
    hardware = config.hardware
    use_threads(hardware.threads)
    env = SimEnv(config.game.game_map, spec_of(config), config.experience.envs)
    network = make_network(config, env.spec)
    learner = make_learner(config, make_policy(network, device_for(config), hardware.precision))
    return make_collector(config.experience, env, learner, 0), learner


def update(collector: Collector, learner: Learner) -> Rollout:
    rollout = collector.collect()
    learner.update(learner.objective.prepare(rollout), Schedule())
    return rollout


def steps_per_second(config: Config, seconds: float) -> float:
    return speed_and_share_of_games(config, seconds)[0]


def speed_and_share_of_games(config: Config, seconds: float) -> tuple[float, float]:
    """In steps a second, and of the time."""
    collector, learner = assemble(config)
    for duration in (seconds / 10, seconds / 10, seconds):  # two compile, and grow the heap
        began, steps = time.perf_counter(), 0
        collector.stopwatch.restart()
        while time.perf_counter() - began < duration:
            steps += update(collector, learner).steps
        learner.check()  # waits for a GPU
    elapsed = time.perf_counter() - began
    return steps / elapsed, collector.stopwatch.seconds["environments"] / elapsed


def with_peak_memory(work: Callable[[], float]) -> tuple[float, float]:
    """The result, and the gigabytes that it took in a new process that keeps freed memory."""
    with ProcessPoolExecutor(1, get_context("spawn"), keep_freed_memory) as fresh_process:
        return fresh_process.submit(_measure, work).result()


def _measure(work: Callable[[], float]) -> tuple[float, float]:
    result, bytes_in_unit = work(), 1 if sys.platform == "darwin" else 1024
    return result, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_in_unit / 1e9
