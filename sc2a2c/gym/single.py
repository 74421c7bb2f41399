"""One environment."""

from typing import Any, ClassVar

import gymnasium
import numpy as np

from sc2a2c.gym.batch import Games
from sc2a2c.playing.gym_format import Arrays


class MiniGameEnv(gymnasium.Env[Arrays, np.ndarray]):
    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 8}  # type: ignore[misc]

    def __init__(
        self, map_name: str | None = None, render_mode: str | None = None, **settings: Any
    ) -> None:
        self._batch, self.render_mode = Games(map_name, 1, **settings), render_mode
        self._has_ended = False
        self.function_names = self._batch.spec.function_names
        self.action_space = self._batch.action_space
        self.observation_space = self._batch.observation_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        super().reset(seed=seed)
        self._batch.reset(int(self.np_random.integers(2**32)) if seed is None else seed)
        self._has_ended = False
        return self._observe(), {"score": 0}

    def step(self, action: np.ndarray) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        if self._has_ended:  # a caller that does not reset plays on in the next episode
            self._batch.reset(None)
        step = self._batch.step(np.asarray(action)[None])
        self._has_ended = bool(step.done[0])
        info = {name: values[0].item() for name, values in self._batch.outcome(step).items()}
        ending = bool(step.terminated[0]), bool(step.truncated[0])
        return self._observe(), float(step.reward[0]), *ending, info

    def action_masks(self) -> np.ndarray:
        """The masks of all the action's parts, end to end, as MaskablePPO takes them."""
        return self._batch.masks()[0]

    def render(self) -> Any:
        return self._batch.picture(0) if self.render_mode else None

    def _observe(self) -> Arrays:
        return self._batch.row(self._batch.observe(), 0)
