"""The tables of speed.py that tell where the processor's time and the memory go."""

import mmap
from collections.abc import Iterator
from typing import Any
from unittest import mock

import numpy as np
import psutil
import torch

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.policy import Policy, PolicyAgent
from sc2a2c.agents.stopwatch import Stopwatch
from sc2a2c.config.schema import Config, resolve
from sc2a2c.envs.interface import Action, Step
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.evaluation.evaluate import play
from sc2a2c.pretrained import pretrained_path
from sc2a2c.storage.load import read_trained
from sc2a2c.training import factories
from timing import TimedEnv, assemble, keep_training

_PRODUCTS = ("aten::mm", "aten::addmm", "aten::bmm")
_UPDATES, _GAMES = 40, 32


def time_shares(config: Config) -> dict[str, float]:
    """Of one shard of two. Profiling slows all but the products, so they are timed apart."""
    config = resolve(vars(config), {"envs": config.envs // 2, "threads": 1})
    _, collector, learner = parts = assemble(config)
    keep_training(config, parts, 3)

    def train() -> None:
        for _ in range(_UPDATES):
            learner.update(factories.collect(config, collector), Schedule())
            collector.stopwatch.lap("learning")

    in_numpy, dot = Stopwatch(), np.dot

    def timed_dot(*matrices: np.ndarray) -> np.ndarray:
        in_numpy.lap("waiting")
        product = dot(*matrices)
        in_numpy.lap("acting")
        return product

    collector.stopwatch = Stopwatch()
    with mock.patch.object(np, "dot", timed_dot):
        train()
    total, shares = sum(collector.stopwatch.seconds.values()), collector.stopwatch.take_shares()
    with torch.profiler.profile() as profile:
        train()
    in_torch = sum(op.self_cpu_time_total for op in profile.key_averages() if op.key in _PRODUCTS)
    return shares | {"products": (in_numpy.seconds["acting"] + in_torch / 1e6) / total}


def state_kilobytes(map_name: str) -> float:
    """The memory that a game's record holds after an episode of the shipped agent, on Linux."""
    trained = read_trained(pretrained_path(map_name), "cpu")
    env = SimEnv(map_name, trained.checkpoint.spec, 4 * _GAMES)
    play(env, PolicyAgent(trained.policy, env.count, 0), env.count, 1)
    worlds, process = env.worlds.base, psutil.Process()
    while isinstance(worlds, np.ndarray):
        worlds = worlds.base
    before = process.memory_full_info().uss
    worlds.obj.madvise(mmap.MADV_DONTNEED)  # hands back the pages that it has touched
    return (before - process.memory_full_info().uss) / env.count / 1000


class _CountingEnv(TimedEnv):
    worker_steps = 0

    def step(self, action: Action[np.ndarray]) -> Step:
        self.worker_steps += self.worlds["worker_count"].sum()
        return super().step(action)


def economy_rows() -> Iterator[tuple[Any, ...]]:
    """The simulator's cost on BuildMarines, over whole episodes."""
    factories.use_threads(1)
    trained = read_trained(pretrained_path("BuildMarines"), "cpu")
    config, spec = trained.checkpoint.config, trained.checkpoint.spec
    untrained = Policy(factories.make_network(config, spec), torch.device("cpu"))
    for title, policy in (("Untrained", untrained), ("Shipped", trained.policy)):
        env = _CountingEnv(config.map, spec, _GAMES)
        play(env, PolicyAgent(policy, _GAMES, 0), _GAMES, 1)
        microseconds, workers = env.seconds / env.steps * 1e6, env.worker_steps / env.steps
        yield title, f"{microseconds:.0f}", f"{workers:.0f}", f"{microseconds / workers:.1f}"
