"""Times the simulator and the learner, each case in a process of its own."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple, TypeVar

import numpy as np

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.learner import Learner
from sc2a2c.agents.rollout import Collector
from sc2a2c.config.schema import Config
from sc2a2c.envs.interface import Action, Step
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.system.allocator import keep_freed_memory
from sc2a2c.training import factories

_Result = TypeVar("_Result")


class TimedEnv(SimEnv):
    seconds, steps = 0.0, 0

    def step(self, action: Action[np.ndarray]) -> Step:
        began = time.perf_counter()
        result = super().step(action)
        self.seconds += time.perf_counter() - began
        self.steps += self.count
        return result


class Timing(NamedTuple):
    steps_per_second: float
    share: float


def assemble(config: Config) -> tuple[TimedEnv, Collector, Learner]:
    factories.use_threads(factories.torch_threads(config))
    env = TimedEnv(config.map, factories.spec_of(config), config.envs)
    device = factories.pick_device(config.device)
    policy = factories.make_policy(config, factories.make_network(config, env.spec), device)
    learner = factories.make_learner(config, policy)
    return env, factories.make_collector(config, env, learner, 0), learner


def train(config: Config, seconds: float) -> Timing:
    """The share is the simulator's, of the time."""
    return keep_training(config, assemble(config), seconds)


def keep_training(
    config: Config, parts: tuple[TimedEnv, Collector, Learner], seconds: float
) -> Timing:
    env, collector, learner = parts
    for duration in (seconds / 10, seconds / 10, seconds):  # two compile, and grow the heap
        began, steps, env.seconds = time.perf_counter(), 0, 0.0
        while time.perf_counter() - began < duration:
            learner.update(rollout := factories.collect(config, collector), Schedule())
            steps += rollout.steps
        learner.check()  # waits for a GPU
        elapsed = time.perf_counter() - began
    return Timing(steps / elapsed, env.seconds / elapsed)


def with_peak_memory(
    work: Callable[..., _Result], *arguments: Any, tuned: bool = True
) -> tuple[_Result, float]:
    """The result, and the gigabytes that a fresh process needed for it.

    If `tuned`, the process keeps freed memory, as `run.py train` does.
    """
    with ProcessPoolExecutor(
        1, get_context("spawn"), keep_freed_memory if tuned else None
    ) as fresh_process:
        return fresh_process.submit(_measure, work, *arguments).result()


def _measure(work: Callable[..., _Result], *arguments: Any) -> tuple[_Result, float]:
    result, bytes_in_unit = work(*arguments), 1 if sys.platform == "darwin" else 1024
    return result, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_in_unit / 1e9
