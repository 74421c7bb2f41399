"""Prints how long we, and sb3-contrib's MaskablePPO, train on one core to score 25 on the beacon.

Both stop when the mean of their last 100 training episodes reaches it.
"""

import argparse
import collections
import statistics
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO

from results import print_table
from sc2a2c.config.preset import resolve
from sc2a2c.envs.spec import SCREEN_WIDTH, UNIT
from sc2a2c.gym.sb3 import SimVecEnv
from timing import assemble, update

_GOAL, _EPISODES, _MOST_SECONDS = 25, 100, 120
_RES = 32
_OURS = {"map": "MoveToBeacon", "device": "cpu", "threads": 1, "envs": 64, "learning_rate": 3e-3}
_OURS |= {"step_loops": 8, "discount": 0.9}  # the steps that the peer takes
# The best of three settings, each tried for a minute.
PEER: dict[str, Any] = {
    "n_steps": 32,
    "batch_size": 512,
    "n_epochs": 2,
    "gamma": 0.9,
    "gae_lambda": 0.9,
}
PEER |= {"learning_rate": 1e-2, "ent_coef": 0.003}


class _Race:
    def __init__(self) -> None:
        self.scores: collections.deque[float] = collections.deque(maxlen=_EPISODES)
        self.steps, self._began = 0, time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began

    def goes_on(self) -> bool:
        has_won = len(self.scores) == _EPISODES and statistics.fmean(self.scores) >= _GOAL
        return not has_won and self.seconds < _MOST_SECONDS


def _bumps(observation: dict[str, np.ndarray]) -> np.ndarray:
    """Each unit's column and row, as smooth bumps."""
    places = observation["units"][..., [UNIT.x, UNIT.y], None] * _RES / SCREEN_WIDTH
    return np.exp(-np.square(places - 0.5 - np.arange(_RES)) / 4).reshape(len(places), -1)


def peer(seed: int, games: int = 64, **settings: Any) -> _Race:
    race = _Race()

    def on_step(variables: dict[str, Any], _: object) -> bool:
        race.steps += games
        race.scores.extend(info["score"] for info in variables["infos"] if "episode" in info)
        return race.goes_on()

    envs = SimVecEnv("MoveToBeacon", games, scaled=False, features=_bumps, res=_RES, max_units=2)
    MaskablePPO("MlpPolicy", envs, seed=seed, **PEER | settings).learn(10**9, callback=on_step)
    return race


def ours(seed: int) -> _Race:
    race = _Race()
    config = resolve(_OURS, {"preset": "tuned", "seed": seed})
    collector, learner = assemble(config)
    while race.goes_on():
        rollout = update(collector, learner)
        race.steps += rollout.steps
        race.scores.extend(episode.score for episode in rollout.episodes)
    return race


def rows(seeds: list[int]) -> Iterator[tuple[object, ...]]:
    torch.set_num_threads(1)
    ours(0)  # so that neither pays for loading the compiled code
    for seed in seeds:
        for title, learn in (("`units` with `a2c`", ours), ("MaskablePPO", peer)):
            race = learn(seed)
            score = statistics.fmean(race.scores)
            yield title, seed, f"{race.seconds:.1f}", f"{race.steps:,}", f"{score:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2])
    header = "MoveToBeacon", "Seed", "Seconds", "Steps", "Simulator score"
    print_table(header, rows(parser.parse_args().seeds), "maskable-ppo")
