"""Makes a game of two players into one that a single agent can play or learn from."""

from typing import Any

import numpy as np

from sc2a2c.agents.policy.policy import Agent, PolicyAgent
from sc2a2c.envs.interface import Action, Observation, Step, TwoPlayerEnv, View
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.envs.wrapper import Wrapper


class OpponentEnv:
    """A `VecEnv` in which `opponent` is the second player.

    In the first `shared` games the caller is both. Its rows as the second player come last.
    """

    simulated = True

    def __init__(self, arena: TwoPlayerEnv, opponent: Agent, shared: int = 0) -> None:
        self.spec, self.count = arena.spec, arena.count + shared
        self.arena, self._opponent = arena, opponent
        self._ours = arena.both.rows(slice(self.count))
        self.theirs = arena.steps[1].rows(slice(shared, None))
        self._starts = np.ones(arena.count - shared, np.bool_)

    def reset(self, seed: int) -> Observation[np.ndarray]:
        self.arena.reset(seed)
        self._starts[:] = True
        return self._ours.observation

    def step(self, action: Action[np.ndarray]) -> Step:
        games, reply = self.arena.count, self._opponent.act(self.theirs.observation, self._starts)
        if self.count > games:
            pairs = zip(action, reply, strict=True)
            reply = Action(*(np.concatenate([ours[games:], theirs]) for ours, theirs in pairs))
        self.arena.step(Action(*(part[:games] for part in action)), reply)
        self._starts = self.theirs.done
        return self._ours

    def result(self, game: int) -> int:
        """Of an episode that has just ended: 1 for a win, 0 for a draw and -1 for a loss."""
        ours, theirs = self.arena.steps
        return int(ours.won[game]) - int(theirs.won[game])

    def watch(self, spec: EnvSpec) -> View:
        return self.arena.watch(spec)

    def snapshot(self) -> dict[str, Any]:
        saved = self.arena.snapshot() | {"starts": self._starts.tobytes()}
        if isinstance(self._opponent, PolicyAgent):
            saved["opponent"] = self._opponent.snapshot()
        return saved

    def restore(self, snapshot: dict[str, Any]) -> Observation[np.ndarray] | None:
        fits = len(snapshot.get("starts", b"")) == len(self._starts)
        if not fits or self.arena.restore(snapshot) is None:
            return None
        self._starts[:] = True  # a script plans afresh
        if isinstance(self._opponent, PolicyAgent):
            self._opponent.restore(snapshot["opponent"])
            self._starts[:] = np.frombuffer(snapshot["starts"], np.bool_)
        return self._ours.observation

    def close(self) -> None:
        self.arena.close()


class ContestEnv(Wrapper):
    """Pays each row its own points less the other player's. It never changes scores.

    By its own points alone, a loser earns most of what the winner does. A draw costs both players
    the points of a win, or they could settle on keeping apart.
    """

    def __init__(self, env: OpponentEnv, win_points: float) -> None:
        super().__init__(env)
        self._win_points, (self._first, self._second) = win_points, env.arena.steps

    def step(self, action: Action[np.ndarray]) -> Step:
        step, first, second = self._env.step(action), self._first, self._second
        draws = np.float32(self._win_points) * (first.scored & ~first.won & ~second.won)
        theirs = np.concatenate([second.reward + draws, first.reward + draws])
        return step._replace(reward=step.reward - theirs[: self.count])
