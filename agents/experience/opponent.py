"""Makes a game of two players into one that a single agent can play or learn from."""

from typing import Any

import numpy as np

from sc2a2c.agents.policy.policy import Agent, PolicyAgent
from sc2a2c.envs.interface import Action, Observation, Step, TwoPlayerEnv


class OpponentEnv:
    """A `VecEnv` in which `opponent` is the second player.

    In the first `shared` games the caller is both. Its rows as the second player come last.
    """

    simulated = True

    def __init__(self, duel: TwoPlayerEnv, opponent: Agent, shared: int = 0) -> None:
        self.spec, self.count = duel.specs[0], duel.count + shared
        self.duel, self._opponent = duel, opponent
        self._ours = duel.both.rows(slice(self.count))
        self.theirs = duel.steps[1].rows(slice(shared, None))
        self._starts = np.ones(duel.count - shared, np.bool_)

    def reset(self, seed: int) -> Observation[np.ndarray]:
        self.duel.reset(seed)
        self._starts[:] = True
        return self._ours.observation

    def step(self, action: Action[np.ndarray]) -> Step:
        games, reply = self.duel.count, self._opponent.act(self.theirs.observation, self._starts)
        if self.count > games:
            pairs = zip(action, reply, strict=True)
            reply = Action(*(np.concatenate([ours[games:], theirs]) for ours, theirs in pairs))
        self.actions = Action(*(part[:games] for part in action)), reply
        self.duel.step(*self.actions)
        self._starts = self.theirs.done
        return self._ours

    def snapshot(self) -> dict[str, Any]:
        saved = self.duel.snapshot() | {"starts": self._starts.tobytes()}
        if isinstance(self._opponent, PolicyAgent):
            saved["opponent"] = self._opponent.snapshot()
        return saved

    def restore(self, snapshot: dict[str, Any]) -> Observation[np.ndarray] | None:
        if len(snapshot.get("starts", b"")) != len(self._starts) or not self.duel.restore(snapshot):
            return None
        self._starts[:] = True  # a script plans afresh
        if isinstance(self._opponent, PolicyAgent):
            self._opponent.restore(snapshot["opponent"])
            self._starts[:] = np.frombuffer(snapshot["starts"], np.bool_)
        return self._ours.observation

    def close(self) -> None:
        pass
