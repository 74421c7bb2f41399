"""Many environments, stepped in one compiled call."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from sc2a2c.gym.batch import Games, Seeds
from sc2a2c.gym.single import MiniGameEnv
from sc2a2c.playing.gym_format import Arrays


class MiniGameVectorEnv(gymnasium.vector.VectorEnv[Arrays, np.ndarray, np.ndarray]):
    metadata = MiniGameEnv.metadata | {"autoreset_mode": AutoresetMode.SAME_STEP}

    def __init__(
        self,
        map_name: str | None = None,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **settings: Any,
    ) -> None:
        self.autoreset_mode = _read_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._batch, self.num_envs = Games(map_name, num_envs, **settings), num_envs
        self._ended = np.zeros(num_envs, np.bool_)  # and not reset since
        self.render_mode, self.function_names = render_mode, self._batch.spec.function_names
        self.single_action_space = self._batch.action_space
        self.single_observation_space = self._batch.observation_space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        """`options["reset_mask"]` picks the environments, and a list gives each its own seed."""
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise ValueError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != self.num_envs:
                raise ValueError(f"give one seed, or {self.num_envs} of them, not {len(seed)}")
            if given := [int(one) for one in seed if one is not None]:
                self.np_random = np.random.default_rng(given)
            seed = [self._new_seed() if one is None else int(one) for one in seed]
        else:
            super().reset(seed=seed)
        self._batch.reset(self._new_seed() if seed is None else seed, chosen)
        self._ended &= ~chosen
        return self._batch.observe(), {}

    def step(self, actions: np.ndarray) -> tuple[Arrays, np.ndarray, np.ndarray, np.ndarray, dict]:
        batch, waiting = self._batch, self._ended
        if self.autoreset_mode == AutoresetMode.DISABLED and waiting.any():
            raise RuntimeError(
                f"the episodes of environments {np.flatnonzero(waiting).tolist()} have ended:"
                ' call reset(options={"reset_mask": terminated | truncated})'
            )
        step = batch.step(np.asarray(actions))  # which leaves the waiting ones as they are
        rewards, outcome = step.reward.astype(float), batch.outcome(step)
        terminated, truncated = step.terminated & ~waiting, step.truncated & ~waiting
        self._ended = terminated | truncated
        info: dict[str, Any] = {}
        for name, values in outcome.items():
            info |= {name: values * ~waiting, f"_{name}": np.ones(self.num_envs, np.bool_)}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and self._ended.any():
            final = batch.observe()
            for index in np.flatnonzero(self._ended).tolist():
                final_info = {name: values[index] for name, values in outcome.items()}
                ending = {"final_obs": batch.row(final, index), "final_info": final_info}
                info = self._add_info(info, ending, index)
            waiting, self._ended = self._ended, waiting
        if waiting.any():
            batch.reset(None, waiting)
        return batch.observe(), rewards, terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        return self._batch.masks()

    def render(self) -> Any:
        return tuple(map(self._batch.picture, range(self.num_envs))) if self.render_mode else None

    def _new_seed(self) -> int:
        return int(self.np_random.integers(2**32))


def _read_mode(mode: AutoresetMode | str) -> AutoresetMode:
    """Takes "NextStep", as Gymnasium does, and "next_step"."""
    modes = {one.value.lower(): one for one in AutoresetMode}
    name = str(getattr(mode, "value", mode)).lower().replace("_", "").replace("-", "")
    if name not in modes:
        raise ValueError(f"autoreset_mode must be SameStep, NextStep or Disabled, not {mode!r}")
    return modes[name]
