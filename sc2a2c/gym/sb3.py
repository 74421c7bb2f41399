"""The batched simulator as a Stable-Baselines3 `VecEnv`. B is environments."""

import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from sc2a2c.gym.batch import Games
from sc2a2c.playing.gym_format import Arrays

try:
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import VecEnv
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}: pip install sb3-contrib", name=error.name) from None


class SimVecEnv(VecEnv):
    """Steps all its environments in one compiled call. Episodes are reported as by `Monitor`."""

    def __init__(
        self,
        map: str | os.PathLike[str],
        num_envs: int = 1,
        *,
        seed: int | None = None,
        scaled: bool = True,
        features: Callable[[Arrays], np.ndarray] | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        """`features` turns the dict of `[B, ...]` arrays into one array, for `MlpPolicy`."""
        self._batch = Games(os.fspath(map), num_envs, scaled=scaled, **settings)
        self._features, self.render_mode = features, render_mode
        self.function_names = self._batch.spec.function_names
        self._lengths, self._began = np.zeros(num_envs, int), time.time()
        space = self._batch.observation_space
        if features:
            space = spaces.Box(-np.inf, np.inf, self._observe().shape[1:])
        super().__init__(num_envs, space, self._batch.action_space)
        self.seed(seed)

    def reset(self) -> Any:
        self._batch.reset(self._seeds)
        self._reset_seeds()
        self._lengths[:] = 0
        return self._observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = np.asarray(actions)

    def step_wait(self) -> tuple[Any, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        step = self._batch.step(self._actions)
        rewards, dones, observation = step.reward.copy(), step.done, self._observe()
        columns = self._batch.outcome(step) | {"TimeLimit.truncated": step.truncated}
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        infos = [dict(zip(columns, row, strict=True)) for row in rows]
        self._lengths += 1
        for index in np.flatnonzero(dones).tolist():
            info, length = infos[index], int(self._lengths[index])
            info["episode"] = {"r": info["score"], "l": length, "t": time.time() - self._began}
            info["terminal_observation"] = (
                observation[index] if self._features else self._batch.row(observation, index)
            )
        if dones.any():
            self._lengths[dones] = 0
            self._batch.reset(None, dones)
            observation = self._observe()
        return observation, rewards, dones, infos

    def action_masks(self) -> np.ndarray:
        return self._batch.masks()

    def get_images(self) -> list[np.ndarray]:
        return [self._batch.picture(index) for index in range(self.num_envs)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if indices is not None:
            raise ValueError("the environments share their attributes: leave out indices")
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *_: Any, indices: Any = None, **__: Any) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"these environments have action_masks, and no {method_name}")
        return list(self.action_masks()[list(self._get_indices(indices))])

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._batch.sim.close()

    def _observe(self) -> Any:
        arrays = self._batch.observe()
        return np.asarray(self._features(arrays), np.float32) if self._features else arrays
