"""How the learning rate, the entropy weights the curriculum and the teacher's share move."""

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.config.settings import Config
from sc2a2c.storage.checkpoint import Counters


def schedule_at(config: Config, counters: Counters) -> Schedule:
    settings = config.schedule
    annealed, exploring = counters.annealed, _share_left(settings.exploration_steps, counters.steps)
    if isinstance(settings.anneal_steps, int):
        annealed = annealed_by(settings.anneal_steps, counters.steps)
    return Schedule(
        updates=counters.updates,
        annealing=1 - annealed * (1 - settings.anneal_to),
        exploration=1 + (settings.exploration - 1) * exploring,
        withheld=settings.withheld_at(counters.steps),
        imitation=config.teaching.imitation_at(counters.steps),
    )


def annealed_by(anneal_steps: int, steps: int) -> float:
    return min(1.0, steps / anneal_steps) if anneal_steps else 0.0


def annealed_after(annealed: float, done_before: float, done: float) -> float:
    """Spreads what is left of the annealing evenly over what is left of the run.

    A new run thus anneals from its start to its limit, and a new limit makes no jump.
    """
    return 1 - (1 - annealed) * (1 - done) / (1 - done_before)


def _share_left(span: int, steps: int) -> float:
    return max(0.0, 1 - steps / span) if span else 0.0
