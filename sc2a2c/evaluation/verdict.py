"""Says plainly when an agent is no better than a baseline."""

import dataclasses
import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Self

from sc2a2c.agents.experience.episodes import Episode
from sc2a2c.config.game import GameSettings
from sc2a2c.factories.environments import can_be_won

_CALLED = {"idle": "doing nothing", "random": "random play", "scripted": "the script"}
_LEAST_GAIN = 0.1  # of the baseline's score, or of all episodes for wins
_STANDARD_ERRORS = 2


@dataclasses.dataclass(frozen=True)
class Standing:
    episodes: int
    mean: float
    std: float
    win_rate: float | None  # None on a map that cannot be won

    @classmethod
    def of(cls, episodes: Sequence[Episode], game: GameSettings) -> Self:
        scores = [episode.score for episode in episodes]
        std = statistics.stdev(scores) if len(scores) > 1 else 0.0
        wins = statistics.fmean(episode.won for episode in episodes) if can_be_won(game) else None
        return cls(len(scores), statistics.fmean(scores), std, wins)


def verdict(agent: Standing, baselines: Mapping[str, Standing]) -> str:
    """Empty for an agent that is clearly better than them all, and that wins if it can."""
    margins = {_CALLED[name]: _margin(agent, other) for name, other in baselines.items()}
    sentences = ["The agent won none of its episodes."] * (agent.win_rate == 0)
    if level := [name for name, margin in margins.items() if margin == 0]:
        sentences.append(f"The agent is little or no better than {_either(level)}.")
    if unsure := [name for name, margin in margins.items() if 0 < margin < _STANDARD_ERRORS]:
        sentences.append(f"The agent may be no better than {_either(unsure)}: it is within noise.")
    return " ".join(sentences)


def _margin(agent: Standing, other: Standing) -> float:
    """The gain in score or in wins, in standard errors. It is 0 if both are too small to matter."""
    gains = [(agent.mean - other.mean, _LEAST_GAIN * abs(other.mean), agent.std**2, other.std**2)]
    if (ours := agent.win_rate) is not None and (theirs := other.win_rate) is not None:
        gains.append((ours - theirs, _LEAST_GAIN, ours * (1 - ours), theirs * (1 - theirs)))
    margin = 0.0
    for gain, least, our_variance, their_variance in gains:
        error = math.sqrt(our_variance / agent.episodes + their_variance / other.episodes)
        if gain > least:
            margin = max(margin, gain / error if error else math.inf)
    return margin


def _either(names: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
