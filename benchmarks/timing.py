"""Times the simulator and the learner, each case in a process of its own."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple, TypeVar

import numpy as np

from agents.learner import Learner
from agents.objectives.base import Progress
from agents.rollout import Collector
from envs.interface import Action, Step
from envs.sim.env import SimEnv
from sc2a2c import assembly
from sc2a2c.config import Config

_Result = TypeVar("_Result")


class TimedEnv(SimEnv):
    seconds, steps = 0.0, 0

    def step(self, action: Action[np.ndarray]) -> Step:
        began = time.perf_counter()
        result = super().step(action)
        self.seconds += time.perf_counter() - began
        self.steps += self.count
        return result


class Pace(NamedTuple):
    steps_per_second: float
    simulator_share: float  # of the time


def assemble(config: Config) -> tuple[TimedEnv, Collector, Learner]:
    assembly.use_threads(config.threads)
    env = TimedEnv(config.map, assembly.spec_of(config), config.envs)
    device = assembly.pick_device(config.device)
    policy = assembly.make_policy(config, assembly.make_network(config, env.spec), device)
    learner = assembly.make_learner(config, policy)
    return env, assembly.make_collector(config, env, learner, 0), learner


def train(config: Config, seconds: float) -> Pace:
    env, collector, learner = assemble(config)
    for duration in (seconds / 5, seconds):  # the first warms up, and compiles
        began, steps, env.seconds = time.perf_counter(), 0, 0.0
        while time.perf_counter() - began < duration:
            learner.update(rollout := assembly.collect(config, collector), Progress())
            steps += rollout.steps
        learner.check()  # waits for a GPU
        elapsed = time.perf_counter() - began
    return Pace(steps / elapsed, env.seconds / elapsed)


def with_peak_memory(work: Callable[..., _Result], *arguments: Any) -> tuple[_Result, str]:
    """The result, and the gigabytes that a fresh process needed for it."""
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
        return fresh_process.submit(_measure, work, *arguments).result()


def _measure(work: Callable[..., _Result], *arguments: Any) -> tuple[_Result, str]:
    result, bytes_in_unit = work(*arguments), 1 if sys.platform == "darwin" else 1024
    return result, f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_in_unit / 1e9:.2f}"
