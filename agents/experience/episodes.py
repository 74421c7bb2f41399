"""Episodes that have ended, and a fair sample of them. T is time, B environments."""

import math
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sc2a2c.agents.experience.buffer import Outcome
from sc2a2c.envs.interface import EVENTS, SCORE_PARTS, Step, plain_score

_SUMMARY_TAGS = [f"episode/{name}" for name in EVENTS] + [f"score/{name}" for name in SCORE_PARTS]


class Episode(NamedTuple):
    score: float
    won: bool
    summary: dict[str, float]  # by tag: what the back end knows, and what the map scores

    @classmethod
    def of(cls, outcome: Outcome | Step, index: int | tuple[int, int]) -> "Episode":
        pairs = zip(_SUMMARY_TAGS, outcome.summary[index].tolist(), strict=True)
        summary = {tag: value for tag, value in pairs if not math.isnan(value)}
        return cls(plain_score(outcome.score[index]), bool(outcome.won[index]), summary)


def mean_summary(episodes: Sequence[Episode]) -> dict[str, float]:
    tags = dict.fromkeys([*_SUMMARY_TAGS, *(tag for one in episodes for tag in one.summary)])
    values = {tag: [e.summary[tag] for e in episodes if tag in e.summary] for tag in tags}
    return {tag: statistics.fmean(known) for tag, known in values.items() if known}


class EpisodeQueue:
    """Holds an episode back until every one that began no later has ended.

    The first episodes to end are the shortest, such as quick wins, so their mean would be biased.
    """

    def __init__(self, count: int) -> None:
        self._steps = 0
        self._began = np.zeros(count, np.int64)  # the step at which each running episode did
        self._waiting: list[tuple[int, int, Episode]] = []  # with that step, and its environment

    def add(self, outcome: Outcome, played: np.ndarray) -> list[Episode]:
        """Takes `[T, B]` steps, of which some were `played`, and returns those now let through."""
        for step, env in np.argwhere((outcome.scored | outcome.broken) & played).tolist():
            if outcome.broken[step, env]:  # only short ones can have ended before it, so all go
                self._waiting = [entry for entry in self._waiting if entry[1] != env]
            elif not outcome.adapted[step, env]:
                episode = Episode.of(outcome, (step, env))
                self._waiting.append((int(self._began[env]), env, episode))
            self._began[env] = self._steps + step + 1
        self._steps += len(played)
        oldest = int(self._began.min())
        self._waiting.sort(key=lambda entry: entry[:2])  # so that the last few are fair, too
        through = [episode for began, _, episode in self._waiting if began < oldest]
        self._waiting = [entry for entry in self._waiting if entry[0] >= oldest]
        return through

    def state_dict(self) -> dict[str, Any]:
        waiting = [(began, env, tuple(episode)) for began, env, episode in self._waiting]
        return {"steps": self._steps, "began": self._began.tolist(), "waiting": waiting}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self._steps, self._began[:] = saved["steps"], saved["began"]
        self._waiting = [(began, env, Episode(*fields)) for began, env, fields in saved["waiting"]]
