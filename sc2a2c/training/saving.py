"""Decides when a checkpoint is saved, and whether it is the run's best."""

import copy
import math
import time
from collections.abc import Callable

import numpy as np

from sc2a2c.agents.distributed import Workers
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.storage.checkpoint import DamagedCheckpointError, read_checkpoint
from sc2a2c.storage.run_folder import RunFolder
from sc2a2c.storage.trained import ready_to_play
from sc2a2c.training.periodic_eval import validation_scores, validation_steps
from sc2a2c.training.state import TrainingState
from sc2a2c.training.workers import on_leader

_MOST_UNSAVED_SECONDS = 300.0


class Saver:
    def __init__(self, state: TrainingState, run: RunFolder) -> None:
        self._state, self._run, self._saved_seconds = state, run, state.counters.seconds
        self._scores_of_best: np.ndarray | None = None
        self.validation_seconds = 0.0

    def save_if_due(self, steps_before: int, finished: bool, is_last: bool) -> None:
        """Only saves at fixed steps compete for the best, so that a seed always gives the same."""
        state, gap = self._state, self._state.config.reporting.checkpoint_steps
        if finished or state.counters.steps // gap > steps_before // gap:
            self.save(state.workers, lambda: self._is_best(steps_before, finished))
        elif is_last or state.counters.seconds - self._saved_seconds > _MOST_UNSAVED_SECONDS:
            self.save(state.workers)

    def save(self, workers: Workers, is_best: Callable[[], bool] = lambda: False) -> None:
        checkpoint = self._state.checkpoint(workers)
        kept = checkpoint.config.reporting.keep_checkpoints
        on_leader(workers, lambda: self._run.save(checkpoint, kept, is_best()))
        self._saved_seconds = checkpoint.counters.seconds

    def _is_best(self, steps_before: int, finished: bool) -> bool:
        """The latest stands until the first comparison, and on the game, which is too slow.

        It also stands with an opponent, as the built-in enemy is not what it has learned to beat,
        and on several or generated maps, whose scores cannot be added up.
        """
        config, counters = self._state.config, self._state.counters
        least, usual = validation_steps(config), config.reporting.checkpoint_steps
        is_early = counters.steps < least and not counters.has_gone_on
        has_many_maps = config.run.other_maps or config.game.is_generated
        if config.game.env != "sim" or config.game.has_two_players or has_many_maps or is_early:
            return True
        gap = usual * math.ceil(least / usual)  # or comparing could outlast training
        if not finished and counters.steps // gap == steps_before // gap:
            return False
        began, wins = time.monotonic(), self._beats_the_best()
        self.validation_seconds += time.monotonic() - began
        return wins

    def _beats_the_best(self) -> bool:
        """Both play the same episodes, as `eval` would play them."""
        if self._scores_of_best is None:
            if (best := self._read_best()) is None:
                return True
            self._scores_of_best = self._validate(best)
        scores = self._validate(self._state.player(self._state.tasks[0]))
        gains = scores - self._scores_of_best
        # Going on gives more chances of a lucky mean, and must not cost the agent that was there.
        margin = gains.std() / len(gains) ** 0.5 if self._state.counters.has_gone_on else 0
        if wins := bool(gains.mean() >= margin):
            self._scores_of_best = scores
        return wins

    def _read_best(self) -> Policy | None:
        if not self._run.best.exists():
            return None
        try:
            best = read_checkpoint(self._run.best)
        except DamagedCheckpointError:
            return None
        policy = copy.copy(self._state.learner.policy)
        policy.network = copy.deepcopy(policy.network)
        best.load_into(policy.network)
        return ready_to_play(policy, best)

    def _validate(self, policy: Policy) -> np.ndarray:
        return np.array(validation_scores(self._state.config, policy))
