"""Prints compilation time, speed on one core, and memory; or, with --device cuda, a GPU's speed."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
import torch

from agents.objectives.base import Progress
from agents.random_agent import RandomAgent
from envs.interface import Action, Step
from envs.sim.cards import MODELLED_FUNCTIONS
from envs.sim.env import SimEnv
from envs.tables import make_spec
from sc2a2c import assembly
from sc2a2c.config import MAP_NAMES, Config, resolve
from table import print_table

_GAMES = 128
_TRAINING_SECONDS, _DEVICE_SECONDS = 5.0, 3.0
_START = (
    "from envs.sim.env import SimEnv; from envs.tables import make_spec;"
    " SimEnv('MoveToBeacon', make_spec(), 1).reset(0)"
)


class _TimedEnv(SimEnv):
    seconds = 0.0

    def step(self, action: Action[np.ndarray]) -> Step:
        began = time.perf_counter()
        result = super().step(action)
        self.seconds += time.perf_counter() - began
        return result


def start_up_rows() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as cache:
        for title in ("First, compiling", "Later, from the cache"):
            began = time.perf_counter()
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run([sys.executable, "-c", _START], env=environment, check=True)
            yield title, f"{time.perf_counter() - began:.1f}"


def _simulator_rate(map_name: str) -> float:
    """Over one whole episode of random play, with the unit list."""
    env = _TimedEnv(map_name, make_spec(functions=MODELLED_FUNCTIONS), _GAMES)
    agent, observation, steps = RandomAgent(env.spec, 0), env.reset(0), 2 * env.map.seconds
    for _ in range(steps):
        observation = env.step(agent.act(observation, np.zeros(_GAMES, bool))).observation
    return steps * _GAMES / env.seconds


def _train(config: Config, seconds: float) -> tuple[float, float]:
    """Steps a second, and the simulator's share of the time."""
    assembly.use_threads(config.threads)
    env = _TimedEnv(config.map, assembly.spec_of(config), config.envs)
    device = assembly.pick_device(config.device)
    policy = assembly.make_policy(config, assembly.make_network(config, env.spec), device)
    learner = assembly.make_learner(config, policy)
    collector = assembly.make_collector(config, env, learner, 0)
    for duration in (seconds / 5, seconds):  # the first warms up, and compiles
        began, steps, env.seconds = time.perf_counter(), 0, 0.0
        while time.perf_counter() - began < duration:
            learner.update(rollout := assembly.collect(config, collector), Progress())
            steps += rollout.steps
        learner.check()  # waits for a GPU
        elapsed = time.perf_counter() - began
    return steps / elapsed, env.seconds / elapsed


def device_rows(device: str) -> Iterator[tuple[str, ...]]:
    """Each beside the CPU, in the same run. A GPU needs more games than the presets have."""
    for network, games in (("units", 1024), ("fullyconv", 128), ("atari", 256)):
        base: dict[str, Any] = {"map": "DefeatRoaches", "network": network, "envs": games}
        variants: list[dict[str, Any]] = [
            {"device": "cpu", "threads": 0},
            {"device": device, "precision": "float32"},
            {"device": device, "precision": "bfloat16"},
            {"device": device, "compile": True},
        ]
        cpu, *others = (_train(resolve(base, variant), _DEVICE_SECONDS)[0] for variant in variants)
        cells = (f"{rate:,.0f} ({rate / cpu:.1f}x)" for rate in others)
        yield f"`{network}`, {games} games", f"{cpu:,.0f}", *cells


def map_rows() -> Iterator[tuple[str, ...]]:
    for name in MAP_NAMES:
        alone = _simulator_rate(name)
        rate, share = _train(resolve({"map": name, "device": "cpu"}), _TRAINING_SECONDS)
        yield name, f"{round(alone, -3):,.0f}", f"{round(rate, -2):,.0f}", f"{share:.0%}"


def _peak_gigabytes(settings: dict[str, Any]) -> float:
    _train(resolve(settings), 3 * _TRAINING_SECONDS)
    bytes_in_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_in_unit / 1e9


def memory_rows() -> Iterator[tuple[str, str]]:
    for network in ("units", "fullyconv"):
        settings: dict[str, Any] = {
            "map": "MoveToBeacon",
            "network": network,
            "functions": ("all",),
        }
        settings |= {"res": 32, "envs": 32, "rollout": 16, "device": "cpu"}
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
            yield f"`{network}`", f"{fresh_process.submit(_peak_gigabytes, settings).result():.2f}"


def print_cpu_tables() -> None:
    print_table(("Start of the simulator", "Seconds"), start_up_rows())
    print_table(("512 samples at 32 px, all functions", "Peak of the process, GB"), memory_rows())
    header = "Map", "Simulator, steps/s", "Training, steps/s", "Simulator's share of training"
    print_table(header, map_rows())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    if parser.parse_args().device == "cpu":
        print_cpu_tables()
    elif torch.cuda.is_available():
        gpu = torch.cuda.get_device_name()
        titles = "DefeatRoaches, steps/s", "CPU", f"{gpu}, float32", "bfloat16", "and `--compile`"
        print_table(titles, device_rows("cuda"))
    else:
        parser.error("torch finds no usable GPU")
