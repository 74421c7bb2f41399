"""Deals each training episode a random *hand* of the functions, and learns which to deal.

With every function on offer, an agent settles on the first that pays, such as attacking at once.
An episode that lacks it must find something else. F is functions, B environments and E episodes.
"""

from typing import Any, NamedTuple

import numpy as np

from sc2a2c.envs.interface import Action, Observation, Step, VecEnv

_EPISODES_IN_A_LESSON = 128
_STEPS_OF_A_UNIT_RATE, _HIGHEST_RATE = 100, 6.0
_LOWEST, _HIGHEST = -2.0, 4.0  # logits, so that no function is given up for good
_RARE_SCORE = 0.1  # while a smaller share of the episodes scores, the dealer searches
# One of a dozen orders is enough to call a builder away, so a search must deal each very seldom.
_LOWEST_IN_A_SEARCH, _HASTE_OF_A_SEARCH, _LEAST_RANK_OF_A_LEAD = -4.0, 3.5, 0.6


class Played(NamedTuple):
    """Episodes that have ended."""

    scores: np.ndarray  # [E], the sums of the rewards, which may be the user's own
    lengths: np.ndarray  # [E], in steps
    # [E, F]: 1 if it was dealt, less the probability of that; 0 if the game never offered it.
    surprises: np.ndarray


class Dealer:
    """Function f is in a hand with probability sigmoid(logits[f]), and `no_op` is in every hand."""

    def __init__(self, functions: int) -> None:
        self.logits = np.zeros(functions, np.float32)
        self.offered = np.zeros(functions, np.bool_)  # by the game, at any time in training
        none = np.zeros(0, np.int32)
        self.pending = Played(none, none, np.zeros((0, functions), np.float32))

    @property
    def likeliest_hand(self) -> np.ndarray:
        """`[F]` bool. It lacks the functions that training has never been offered."""
        return (self.logits >= 0) & (self.offered | ~self.offered.any())

    def deal(self, count: int, random: np.random.Generator) -> np.ndarray:
        """`[count, F]` surprises, which are positive for the functions in the hand."""
        probabilities = 1 / (1 + np.exp(-self.logits))
        surprises = (random.random((count, len(self.logits))) < probabilities) - probabilities
        surprises[:, 0] = 1
        return surprises

    def learn(self, offered: np.ndarray, played: Played) -> None:
        """A policy gradient on the episodes' ranks, so that the scores' scale does not matter."""
        self.offered |= offered
        self.pending = scores, lengths, surprises = Played(
            *map(np.concatenate, zip(self.pending, played, strict=True))
        )
        if len(scores) < _EPISODES_IN_A_LESSON:
            return
        # Long episodes give few lessons, so each must count for more.
        rate = min(lengths.mean() / _STEPS_OF_A_UNIT_RATE, _HIGHEST_RATE)
        if np.count_nonzero(scores) < _RARE_SCORE * len(scores):
            merits, rate = _leads(scores, surprises != 0), rate * _HASTE_OF_A_SEARCH
            lowest = np.full_like(self.logits, _LOWEST_IN_A_SEARCH)
        else:
            merits, lowest = _comparisons(scores).mean(1), np.minimum(self.logits, _LOWEST)
        if deviation := merits.std():
            gradient = (merits[:, None] / deviation * surprises).mean(0)
            self.logits[1:] = (self.logits + rate * gradient).clip(lowest, _HIGHEST)[1:]
        self.pending = Played(scores[:0], lengths[:0], surprises[:0])

    def state_dict(self) -> dict[str, np.ndarray]:
        return {"logits": self.logits, "offered": self.offered, **self.pending._asdict()}

    def load_state_dict(self, saved: dict[str, np.ndarray]) -> None:
        self.logits[:], self.offered[:] = saved["logits"], saved["offered"]
        self.pending = Played(*(saved[name] for name in Played._fields))


def _comparisons(values: np.ndarray) -> np.ndarray:
    """`[E]` -> `[E, E]`: 1 where the row's value is above the column's, and -1 where below."""
    return np.sign(values[:, None] - values)


def _leads(scores: np.ndarray, offered: np.ndarray) -> np.ndarray:
    """`[E]` with a mean of 0, which is above 0 for the episodes that came furthest.

    Among equal scores, those are the ones that were `offered[E, F]` the rarest functions: a
    barracks can be built only after a depot, and a marine trained only after a barracks.
    """
    rarities = offered @ (1 / offered.sum(0).clip(1))
    ranks = np.sign(2 * _comparisons(scores) + _comparisons(rarities)).mean(1)
    leads = np.maximum(ranks - _LEAST_RANK_OF_A_LEAD, 0)
    return leads - leads.mean()


class DealtEnv:
    """A `VecEnv` around another, in which a function outside an episode's hand is unavailable."""

    def __init__(self, env: VecEnv, dealer: Dealer) -> None:
        self.spec, self.count, self.simulated = env.spec, env.count, env.simulated
        self._env, self._dealer = env, dealer
        self._seed = self._deals = 0
        self._surprises = np.zeros((env.count, len(dealer.logits)), np.float32)
        self._hands, self._offered, self._available = np.zeros((3, *self._surprises.shape), bool)
        self._lengths, self._scores = np.zeros(env.count, np.int32), np.zeros(env.count)
        self._played = [Played(*(part[:0] for part in dealer.pending))]

    def reset(self, seed: int) -> Observation[np.ndarray]:
        self._seed, self._deals = seed, 0
        self._deal(np.ones(self.count, np.bool_))
        return self._restrict(self._env.reset(seed))

    def step(self, action: Action[np.ndarray]) -> Step:
        step = self._env.step(action)
        self._lengths += 1
        self._scores += step.reward
        if (done := step.done).any():
            ended = step.scored
            surprises = self._surprises[ended] * self._offered[ended]
            self._played.append(Played(self._scores[ended], self._lengths[ended], surprises))
            self._deal(done)
        return step._replace(observation=self._restrict(step.observation))

    def take_lesson(self) -> tuple[np.ndarray, Played]:
        """The arguments of `Dealer.learn`, with the episodes that ended since the last call."""
        played = Played(*map(np.concatenate, zip(*self._played, strict=True)))
        del self._played[1:]
        return np.logical_or(self._offered.any(0), played.surprises.any(0)), played

    def snapshot(self) -> dict[str, Any]:
        own = {"deal_seed": self._seed, "deals": self._deals}
        arrays = {name: array.tobytes() for name, array in self._arrays().items()}
        return (inner := self._env.snapshot()) and inner | own | arrays

    def restore(self, snapshot: dict[str, Any]) -> Observation[np.ndarray] | None:
        if "deals" not in snapshot or (observation := self._env.restore(snapshot)) is None:
            return None
        self._seed, self._deals = snapshot["deal_seed"], snapshot["deals"]
        for name, array in self._arrays().items():
            array[:] = np.frombuffer(snapshot[name], array.dtype).reshape(array.shape)
        self._hands[:] = self._surprises > 0
        return self._restrict(observation)

    def close(self) -> None:
        self._env.close()

    def _arrays(self) -> dict[str, np.ndarray]:
        totals: dict[str, np.ndarray] = {"lengths": self._lengths, "reward_sums": self._scores}
        return {"surprises": self._surprises, "offered": self._offered, **totals}

    def _deal(self, chosen: np.ndarray) -> None:
        self._deals += 1
        dealt = self._dealer.deal(chosen.sum(), np.random.default_rng([self._seed, self._deals]))
        self._surprises[chosen], self._hands[chosen] = dealt, dealt > 0
        self._offered[chosen], self._lengths[chosen], self._scores[chosen] = False, 0, 0

    def _restrict(self, observation: Observation[np.ndarray]) -> Observation[np.ndarray]:
        self._offered |= observation.available
        np.logical_and(observation.available, self._hands, out=self._available)
        return observation._replace(available=self._available)
