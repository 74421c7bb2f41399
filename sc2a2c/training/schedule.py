"""How the learning rate, the entropy weights, the curriculum and the teacher's share move."""

import math
import statistics

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.config.settings import Config
from sc2a2c.evaluation.baselines import play_baseline
from sc2a2c.option import AUTO
from sc2a2c.storage.checkpoint import Counters

_WARM_UP_UPDATES = 20
_SEARCH, _BAR_EPISODES = 8.0, 16


def schedule_at(config: Config, counters: Counters, bar: float = -math.inf) -> Schedule:
    """With a training score of `bar` or less, the run is stuck."""
    is_stuck = counters.score is not None and counters.score <= bar
    settings, exploring = config.schedule, _share_left(config.schedule.exploration_steps, counters)
    first = max(settings.anneal_from, settings.anneal_to)
    return Schedule(
        updates=counters.updates,
        annealing=first - counters.annealed * (first - settings.anneal_to),
        exploration=1 + (settings.exploration - 1) * exploring,
        withheld=settings.withheld_at(counters.steps),
        imitation=_imitation(config, counters) if config.teaching.teacher else 0.0,
        search=_SEARCH if is_stuck else 1.0,
    )


def bar_of(config: Config, counters: Counters) -> float:
    """A run that goes on must score more than idle and random play do in a good episode.

    If it does not, its policy has hardened on something useless, which no learning rate mends.
    """
    games = [game.alone for game in config.games if game.is_simulated_map]
    if not (counters.first_finish and config.schedule.anneal_steps == AUTO and games):
        return -math.inf
    standings = (
        [play_baseline(name, game, _BAR_EPISODES, 0) for name in ("idle", "random")]
        for game in games
    )
    return statistics.fmean(max(one.mean + one.std for one in its) for its in standings)


def next_annealed(config: Config, counters: Counters) -> float:
    """It follows a line from 0 to 1, and returns to that line by small steps if it is above.

    So it is when a run starts from trained weights, or goes on toward a later limit. At once, the
    full rate would undo what the weights have learned.
    """
    if isinstance(span := config.schedule.anneal_steps, int):
        line = 1 - _share_left(span, counters) if span else 0.0
    else:
        line = config.run.share_done(counters.steps, counters.seconds)
    return max(line, counters.annealed - 1 / _WARM_UP_UPDATES)


def _imitation(config: Config, counters: Counters) -> float:
    if isinstance(span := config.teaching.teacher_steps, int):
        return _share_left(span, counters)
    done = config.run.share_done(counters.steps, counters.seconds)
    return max(0.0, 1 - done / config.teaching.teacher_span)


def _share_left(span: int, counters: Counters) -> float:
    return max(0.0, 1 - counters.steps / span) if span else 0.0
