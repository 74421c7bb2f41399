"""Leaves each training episode a random subset of the functions, and learns which to leave.

With every function on offer, an agent settles on the first that pays, such as attacking at once.
An episode that lacks it must find something else. F is functions, B environments and E episodes.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from sc2a2c.agents.adapters.base import Adapter, Saved
from sc2a2c.agents.distributed import Workers
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.envs.interface import Action, Observation, Step, VecEnv
from sc2a2c.envs.wrapper import Wrapper

_STORED_NAMES = "scores", "lengths", "surprises"  # of the fields of `Episodes`
_EPISODES_IN_A_BATCH = 128
_STEPS_OF_A_UNIT_RATE, _HIGHEST_RATE = 100, 6.0
_LOWEST, _HIGHEST = -2.0, 4.0  # logits, so that no function is given up for good
_RARE_SCORE = 0.1  # while a smaller share of the episodes scores, it searches
# One of a dozen orders is enough to call a builder away, so a search must leave each very seldom.
_LOWEST_IN_A_SEARCH, _HASTE_OF_A_SEARCH, _LEAST_RANK_OF_A_LEAD = -4.0, 3.5, 0.6


class Episodes(NamedTuple):
    """Episodes that have ended."""

    scores: np.ndarray  # [E], the sums of the rewards, which may be the user's own
    lengths: np.ndarray  # [E], in steps
    # [E, F]: of the mask's log-probability by the logits, which is the mask less its mean.
    # It is 0 for a function that the game never offered.
    gradients: np.ndarray


class FunctionDropout(Adapter):
    """An episode keeps function f with probability sigmoid(logits[f]), and always keeps `no_op`."""

    name = "function_dropout"

    def __init__(self, function_names: Sequence[str]) -> None:
        self._names, functions = function_names, len(function_names)
        self.logits = np.zeros(functions, np.float32)
        self.offered = np.zeros(functions, np.bool_)  # by the game, at any time in training
        none = np.zeros(0, np.int32)
        self.pending = Episodes(none, none, np.zeros((0, functions), np.float32))

    @property
    def probabilities(self) -> np.ndarray:
        return 1 / (1 + np.exp(-self.logits))

    @property
    def likeliest_mask(self) -> np.ndarray:
        """`[F]` bool. It lacks the functions that training has never been offered."""
        return (self.logits >= 0) & (self.offered | ~self.offered.any())

    def sample(self, count: int, random: np.random.Generator) -> np.ndarray:
        """The `gradients[count, F]` of new masks, which are positive for the functions kept."""
        probabilities = self.probabilities
        gradients = (random.random((count, len(self.logits))) < probabilities) - probabilities
        gradients[:, 0] = 1
        return gradients

    def wrap(self, env: VecEnv) -> "DropoutEnv":
        """The games that it masks, and learns from."""
        self._env = DropoutEnv(env, self)
        return self._env

    def learn(self, workers: Workers) -> None:
        for theirs in workers.gather(self._env.take_episodes()):
            self.add(*theirs)

    def ready(self, policy: Policy) -> None:
        dropped = np.compress(~self.likeliest_mask, self._names).tolist()
        policy.withhold({*policy.withheld, *dropped})

    def metrics(self) -> dict[str, float]:
        kept = self.probabilities.tolist()
        return {f"dealt/{self._names[f]}": kept[f] for f in self.offered.nonzero()[0].tolist() if f}

    def add(self, offered: np.ndarray, episodes: Episodes) -> None:
        """A policy gradient on the episodes' ranks, so that the scores' scale does not matter."""
        self.offered |= offered
        self.pending = scores, lengths, gradients = _joined([self.pending, episodes])
        if len(scores) < _EPISODES_IN_A_BATCH:
            return
        # Long episodes give few batches, so each must count for more.
        rate = min(lengths.mean() / _STEPS_OF_A_UNIT_RATE, _HIGHEST_RATE)
        if np.count_nonzero(scores) < _RARE_SCORE * len(scores):
            advantages, rate = _leads(scores, gradients != 0), rate * _HASTE_OF_A_SEARCH
            lowest = np.full_like(self.logits, _LOWEST_IN_A_SEARCH)
        else:
            advantages, lowest = _comparisons(scores).mean(1), np.minimum(self.logits, _LOWEST)
        if deviation := advantages.std():
            gradient = (advantages[:, None] / deviation * gradients).mean(0)
            self.logits[1:] = (self.logits + rate * gradient).clip(lowest, _HIGHEST)[1:]
        self.pending = Episodes(scores[:0], lengths[:0], gradients[:0])

    def state_dict(self) -> Saved:
        arrays = {"logits": self.logits, "offered": self.offered}
        arrays |= zip(_STORED_NAMES, self.pending, strict=True)
        return {name: torch.tensor(array) for name, array in arrays.items()}

    def load_state_dict(self, saved: Saved) -> None:
        self.logits[:], self.offered[:] = saved["logits"].numpy(), saved["offered"].numpy()
        self.pending = Episodes(*(saved[name].numpy() for name in _STORED_NAMES))


def _joined(parts: list[Episodes]) -> Episodes:
    return Episodes(*map(np.concatenate, zip(*parts, strict=True)))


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


class DropoutEnv(Wrapper):
    """A function outside an episode's mask is unavailable."""

    def __init__(self, env: VecEnv, dropout: FunctionDropout) -> None:
        super().__init__(env)
        self._dropout = dropout
        self._seed = self._draws = 0
        self._gradients = np.zeros((env.count, len(dropout.logits)), np.float32)
        self._masks, self._offered, self._available = np.zeros((3, *self._gradients.shape), bool)
        self._lengths, self._scores = np.zeros(env.count, np.int32), np.zeros(env.count)
        self._ended = [Episodes(*(part[:0] for part in dropout.pending))]

    def reset(self, seed: int) -> Observation[np.ndarray]:
        self._seed, self._draws = seed, 0
        self._draw_masks(np.ones(self.count, np.bool_))
        return self._restrict(self._env.reset(seed))

    def step(self, action: Action[np.ndarray]) -> Step:
        step = self._env.step(action)
        self._lengths += 1
        self._scores += step.reward
        if (done := step.done).any():
            ended = step.scored
            gradients = self._gradients[ended] * self._offered[ended]
            self._ended.append(Episodes(self._scores[ended], self._lengths[ended], gradients))
            self._draw_masks(done)
        return step._replace(observation=self._restrict(step.observation))

    def take_episodes(self) -> tuple[np.ndarray, Episodes]:
        """`[F]`, the functions that the game has offered, and the episodes since the last call."""
        episodes = _joined(self._ended)
        del self._ended[1:]
        return np.logical_or(self._offered.any(0), episodes.gradients.any(0)), episodes

    def snapshot(self) -> dict[str, Any]:
        own = {"deal_seed": self._seed, "deals": self._draws}
        arrays = {name: array.tobytes() for name, array in self._arrays().items()}
        return (inner := self._env.snapshot()) and inner | own | arrays

    def restore(self, snapshot: dict[str, Any]) -> Observation[np.ndarray] | None:
        if "deals" not in snapshot or (observation := self._env.restore(snapshot)) is None:
            return None
        self._seed, self._draws = snapshot["deal_seed"], snapshot["deals"]
        for name, array in self._arrays().items():
            array[:] = np.frombuffer(snapshot[name], array.dtype).reshape(array.shape)
        self._masks[:] = self._gradients > 0
        return self._restrict(observation)

    def _arrays(self) -> dict[str, np.ndarray]:
        """By their stored names."""
        totals: dict[str, np.ndarray] = {"lengths": self._lengths, "reward_sums": self._scores}
        return {"surprises": self._gradients, "offered": self._offered, **totals}

    def _draw_masks(self, chosen: np.ndarray) -> None:
        self._draws += 1
        random = np.random.default_rng([self._seed, self._draws])
        gradients = self._dropout.sample(chosen.sum(), random)
        self._gradients[chosen], self._masks[chosen] = gradients, gradients > 0
        self._offered[chosen], self._lengths[chosen], self._scores[chosen] = False, 0, 0

    def _restrict(self, observation: Observation[np.ndarray]) -> Observation[np.ndarray]:
        self._offered |= observation.available
        np.logical_and(observation.available, self._masks, out=self._available)
        return observation._replace(available=self._available)
