"""Many games at once. B is games, A agents."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sc2a2c.smac.opening import MapName, open_battles

_RESULTS = {
    "reward": "reward", "truncated": "timed_out", "won": "won", "dead_allies": "dead_allies",
    "dead_enemies": "dead_enemies",
}  # fmt: skip


class SmacStep(NamedTuple):
    """The next step overwrites these arrays. Where a game ended, the first three begin the next."""

    observations: np.ndarray  # [B, A, observation size] float32
    state: np.ndarray  # [B, state size] float32
    available: np.ndarray  # [B, A, actions] bool
    reward: np.ndarray  # [B] float32
    terminated: np.ndarray  # [B] bool: it was won, lost or drawn
    truncated: np.ndarray  # [B] bool: it reached the episode limit
    won: np.ndarray  # [B] bool
    dead_allies: np.ndarray  # [B] int32
    dead_enemies: np.ndarray
    final_observations: np.ndarray  # valid where a game ended
    final_state: np.ndarray


class SmacVecEnv:
    """It takes the keywords of `StarCraft2Env`. A game starts again in the step that ends it."""

    def __init__(
        self, map_name: MapName = "8m", count: int = 1, *, seed: int | None = None, **keywords: Any
    ) -> None:
        self._battles = battles = open_battles(map_name, count, seed, keywords)
        self.count, self.episode_limit = count, battles.episode_limit
        self.n_agents, self.n_actions = battles.fight.allies, battles.action_count
        self._final, self._was_reset = battles.new_arrays(), False
        types = np.float32, np.bool_, np.bool_, np.bool_, np.int32, np.int32
        arrays = *battles.seen, *(np.zeros(count, kind) for kind in types), *self._final[:2]
        self._step = SmacStep._make(arrays)

    def reset(self, seed: int | None = None) -> SmacStep:
        """With a seed, game i depends on it and on i alone."""
        if seed is not None:
            self._battles.seed(seed)
        self._battles.start(self._battles.everyone)
        for array in self._step:
            array.fill(0)
        self._battles.observe()
        self._was_reset = True
        return self._step

    def step(self, actions: ArrayLike) -> SmacStep:
        """Takes `actions[B, A]`. If one is not available, it raises, and no game moves."""
        if not self._was_reset:
            raise RuntimeError("call reset before step")
        battles, out = self._battles, self._step
        has_ended = battles.play(actions)
        for name, field in _RESULTS.items():
            getattr(out, name)[:] = battles.results[field]
        ended = battles.results["terminated"].copy()
        out.terminated[:] = ended & ~out.truncated
        if has_ended:
            battles.observe(ended, self._final)
            battles.start(ended)
        battles.observe()
        return out

    def close(self) -> None:
        pass
