"""Prints how long we, and sb3-contrib's MaskablePPO, train on one core to score 25 on the beacon.

Both stop when the mean of their last 100 training episodes reaches it.
"""

import argparse
import collections
import statistics
import time
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnv

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.config.schema import resolve
from sc2a2c.envs.spec import SCREEN_WIDTH, UNIT
from sc2a2c.training import factories
from table import print_table
from timing import assemble

_GOAL, _EPISODES, _MOST_SECONDS = 25, 100, 120
_RES = 32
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
        self.scores: collections.deque[int] = collections.deque(maxlen=_EPISODES)
        self.steps, self._began = 0, time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began

    def goes_on(self, *_: object) -> bool:
        has_won = len(self.scores) == _EPISODES and statistics.fmean(self.scores) >= _GOAL
        return not has_won and self.seconds < _MOST_SECONDS


class _BeaconGames(VecEnv):
    """Our Gymnasium vector environment, showing each unit's column and row as smooth bumps."""

    def __init__(self, count: int, seed: int, race: _Race) -> None:
        name = "sc2a2c.gym:sc2a2c/MoveToBeacon-v0"
        self._games = gymnasium.make_vec(name, count, res=_RES, max_units=2)
        self._seed, self._race = seed, race
        space = gymnasium.spaces.Box(0, 1, (4 * _RES,))
        super().__init__(count, space, self._games.single_action_space)

    def _bumps(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        places = observation["units"][..., [UNIT.x, UNIT.y], None] * _RES / SCREEN_WIDTH
        bumps = np.exp(-np.square(places - 0.5 - np.arange(_RES)) / 4)
        return bumps.reshape(self.num_envs, -1).astype(np.float32)

    def reset(self) -> np.ndarray:
        return self._bumps(self._games.reset(seed=self._seed)[0])

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, ...]:
        observation, rewards, lost, timed_out, info = self._games.step(self._actions)
        self._race.steps += self.num_envs
        self._race.scores.extend(info["final_info"]["score"] if timed_out.any() else ())
        return self._bumps(observation), rewards, lost | timed_out, [{} for _ in rewards]

    def env_method(self, method_name: str, *_: Any, **__: Any) -> list[Any]:
        return list(getattr(self._games, method_name)())

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._games, attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self._games, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        self._games.close()


def peer(seed: int, games: int = 64, **settings: Any) -> _Race:
    race = _Race()
    model = MaskablePPO("MlpPolicy", _BeaconGames(games, seed, race), seed=seed, **PEER | settings)
    model.learn(10**9, callback=race.goes_on)
    return race


def ours(seed: int) -> _Race:
    race = _Race()
    config = resolve({"map": "MoveToBeacon", "seed": seed, "device": "cpu", "envs": 64})
    _, collector, learner = assemble(config)
    while race.goes_on():
        learner.update(rollout := factories.collect(config, collector), Schedule())
        race.steps += rollout.steps
        race.scores.extend(rollout.scores)
    return race


def rows(seeds: list[int]) -> Iterator[tuple[object, ...]]:
    torch.set_num_threads(1)
    assemble(resolve({"map": "MoveToBeacon"}))  # so that neither pays for loading the simulator
    for seed in seeds:
        for title, learn in (("`units` with `a2c`", ours), ("MaskablePPO", peer)):
            race = learn(seed)
            score = statistics.fmean(race.scores)
            yield title, seed, f"{race.seconds:.1f}", f"{race.steps:,}", f"{score:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2])
    header = "MoveToBeacon", "Seed", "Seconds", "Steps", "Simulator score"
    print_table(header, rows(parser.parse_args().seeds))
