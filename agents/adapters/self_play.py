"""Plays the policy against itself and a pool of its past selves, and rates it against those.

Against its present self alone, a policy can go round in circles and forget what once beat it.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from sc2a2c.agents.adapters.base import Adapter, Saved
from sc2a2c.agents.distributed import Workers
from sc2a2c.agents.experience.opponent import OpponentEnv
from sc2a2c.agents.policy.policy import Policy, PolicyAgent
from sc2a2c.envs.interface import Action, Observation, Step, TwoPlayerEnv

_POOL_SIZE = 8
_ELO_SCALE = 400.0  # a lead that wins ten games for each that it loses
_POINTS_A_GAME = 4.0


def games_for(rows: int) -> int:
    """So many games give that many rows of experience, a quarter of them against the pool."""
    return rows - 3 * rows // 8


class Pool(Adapter):
    """Past selves with their Elo ratings, one of which plays each round."""

    name = "pool"

    def __init__(
        self, policy: Policy, present: Callable[[], Policy], round_updates: int, seed: int
    ) -> None:
        """`policy` is its first member, and `present` gives each later one."""
        self.opponent = copy.copy(policy)
        self.opponent.network = copy.deepcopy(policy.network).requires_grad_(False)
        self._present, self._round_updates, self._seed = present, round_updates, seed
        self.rating, self._updates, self._chosen = 0.0, 0, 0
        self._members = [_member(policy, self.rating)]

    def wrap(self, arena: TwoPlayerEnv, rows: int, seed: int) -> "SelfPlayEnv":
        """The games that its opponent plays, and by which the policy is rated."""
        self._env = SelfPlayEnv(arena, rows, self.opponent, seed)
        return self._env

    def learn(self, workers: Workers) -> None:
        self.rate(np.concatenate(workers.gather(self._env.take_results())))
        if self.count_update():
            self._env.begin_round()

    def metrics(self) -> dict[str, float]:
        return {"self_play/rating": self.rating}

    def rate(self, results: np.ndarray) -> None:
        """By games against this round's opponent: 1 for a win, 0.5 for a draw and 0 for a loss."""
        if len(results):
            lead = self.rating - self._members[self._chosen]["rating"]
            surprise = float(results.mean()) - 1 / (1 + 10 ** (-lead / _ELO_SCALE))
            self.rating += min(_POINTS_A_GAME * len(results), _ELO_SCALE) * surprise

    def count_update(self) -> bool:
        """True if a new round begins. Members leave at random, so the older ones are fewer."""
        self._updates += 1
        if self._updates % self._round_updates:
            return False
        random = np.random.default_rng([self._seed, self._updates])
        if len(self._members) == _POOL_SIZE:
            del self._members[random.integers(_POOL_SIZE)]
        self._members.append(_member(self._present(), self.rating))
        self._bring_on(int(random.integers(len(self._members))))
        return True

    def state_dict(self) -> Saved:
        counts = {"updates": self._updates, "chosen": self._chosen}
        return {"members": list(self._members), "rating": self.rating, **counts}

    def load_state_dict(self, saved: Saved) -> None:
        self._members, self.rating = list(saved["members"]), saved["rating"]
        self._updates = saved["updates"]
        self._bring_on(saved["chosen"])

    def _bring_on(self, chosen: int) -> None:
        self._chosen, member = chosen, self._members[chosen]
        self.opponent.network.load_state_dict(member["weights"])
        self.opponent.withhold(member["withheld"])


def _member(policy: Policy, rating: float) -> dict[str, Any]:
    weights = {
        name: part.to("cpu", copy=True) for name, part in policy.network.state_dict().items()
    }
    return {"weights": weights, "withheld": list(policy.withheld), "rating": rating}


class SelfPlayEnv(OpponentEnv):
    """The learner has both sides of most games, and faces the pool's opponent in the others."""

    def __init__(self, arena: TwoPlayerEnv, rows: int, opponent: Policy, seed: int) -> None:
        shared = rows - arena.count
        super().__init__(arena, PolicyAgent(opponent, arena.count - shared, seed), shared)
        self._against_pool = arena.steps[0].rows(slice(shared, None))
        self._is_rated = np.ones(arena.count - shared, np.bool_)  # it has had one opponent only
        self._results: list[float] = []

    def reset(self, seed: int) -> Observation[np.ndarray]:
        self._is_rated[:] = True
        return super().reset(seed)

    def step(self, action: Action[np.ndarray]) -> Step:
        step, ours = super().step(action), self._against_pool
        if (ended := ours.scored).any():
            points = (1.0 + ours.won - self.theirs.won) / 2
            self._results += points[ended & self._is_rated].tolist()
        self._is_rated |= ours.done
        return step

    def take_results(self) -> list[float]:
        """Of the games against the pool since the last call."""
        results, self._results = self._results, []
        return results

    def begin_round(self) -> None:
        self._is_rated[:] = self._starts

    def snapshot(self) -> dict[str, Any]:
        return super().snapshot() | {"is_rated": self._is_rated.tobytes()}

    def restore(self, snapshot: dict[str, Any]) -> Observation[np.ndarray] | None:
        if (observation := super().restore(snapshot)) is not None:
            self._is_rated[:] = np.frombuffer(snapshot["is_rated"], np.bool_)
        return observation
