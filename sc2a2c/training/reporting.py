"""Turns updates into rows of metrics, evaluations and calls of the user's callback."""

import statistics
from collections.abc import Callable

from sc2a2c.agents.policy import Policy
from sc2a2c.config.schema import Config
from sc2a2c.config.user_code import Callback
from sc2a2c.storage.checkpoint import Counters
from sc2a2c.storage.logger import Logger, read_last_row
from sc2a2c.storage.run_folder import RunFolder
from sc2a2c.training.environments import can_be_won
from sc2a2c.training.periodic_eval import PeriodicEvaluator

Metrics = dict[str, float]


class Reporter:
    """Rank 0 alone has one.

    A row that falls due is final. The row that closes a run between two of those is provisional:
    it is dropped if the run goes on, and its episodes count toward the next row. A run that was
    stopped and resumed therefore has the scores of an unbroken one.
    """

    def __init__(
        self,
        config: Config,
        run: RunFolder,
        policy: Policy,
        counters: Counters,
        simulated: bool,
        callback: Callback | None,
    ) -> None:
        self._config, self._run, self._counters = config, run, counters
        self._simulated, self._callback = simulated, callback
        self._can_be_won = can_be_won(config)
        self._evaluator = PeriodicEvaluator(config, policy, counters.seconds)
        self._logger = Logger(run, config, counters.logged_steps)
        self._last_row = self._last_update = counters.steps, counters.seconds
        self.evaluation_seconds = 0.0
        self.callback_error: Exception | None = None

    def report_start(self) -> None:
        """The untrained policy's score, so that a curve starts at step 0."""
        is_new = self._counters.steps == 0 and read_last_row(self._run.metrics) is None
        if is_new and self._evaluator.is_on:
            self._logger.write(0, 0.0, self._evaluate())

    def report_update(
        self,
        describe: Callable[[], Metrics],
        scores: list[int],
        wins: int,
        *,
        finished: bool,
        interrupted: bool,
    ) -> bool:
        """Takes the episodes that ended in the update. False if the callback stops the run."""
        counters, evaluator, gap = self._counters, self._evaluator, self._config.log_steps
        counters.unlogged_scores += scores
        counters.unlogged_wins += wins
        steps_before = self._last_update[0]
        evaluates = evaluator.is_scheduled(steps_before, counters.steps)
        is_due = evaluates or counters.steps // gap > steps_before // gap
        if not interrupted:
            evaluates |= finished or (is_due and evaluator.is_due_by_the_clock(counters.seconds))
        needed = is_due or finished or interrupted or self._callback
        metrics, goes_on = describe() if needed else {}, True
        if evaluates and evaluator.is_on:
            metrics |= self._evaluate()
        if self._callback:
            goes_on = self._call(
                self._callback, metrics | self._progress(self._last_update, scores, wins)
            )
            if not goes_on and not evaluates and evaluator.is_on:
                metrics |= self._evaluate()
        self._last_update = counters.steps, counters.seconds
        if is_due or finished or interrupted or not goes_on:
            self._write_row(metrics, is_final=is_due)
        return goes_on

    def _call(self, callback: Callback, metrics: Metrics) -> bool:
        counters = self._counters
        totals = {"steps": counters.steps, "updates": counters.updates, "seconds": counters.seconds}
        try:
            answer = callback(totals | metrics)
        except Exception as error:  # the user's own, to be raised once the run is saved
            self.callback_error, answer = error, False
        return answer is None or bool(answer)

    def _write_row(self, metrics: Metrics, is_final: bool) -> None:
        counters = self._counters
        progress = self._progress(self._last_row, counters.unlogged_scores, counters.unlogged_wins)
        self._logger.write(counters.steps, counters.seconds, metrics | progress)
        self._last_row = counters.steps, counters.seconds
        if is_final:
            counters.logged_steps = counters.steps
            counters.unlogged_scores, counters.unlogged_wins = [], 0

    def _progress(self, since: tuple[int, float], scores: list[int], wins: int) -> Metrics:
        """The speed since a count of steps and seconds, and the episodes that have ended."""
        counters = self._counters
        rate = steps_per_second(counters.steps - since[0], counters.seconds - since[1])
        metrics = {"train/steps_per_second": rate, "sc2/episodes": counters.episodes}
        if self._config.env == "sc2":
            metrics |= {"sc2/restarts": counters.restarts, "sc2/simulated": float(self._simulated)}
        if scores:
            metrics["sc2/episode_score"] = statistics.fmean(scores)
            if self._can_be_won:
                metrics["sc2/win_rate"] = wins / len(scores)
        return metrics

    def _evaluate(self) -> Metrics:
        evaluation = self._evaluator.evaluate(self._counters.seconds)
        self._logger.write_pictures(self._counters.steps, evaluation.pictures)
        self.evaluation_seconds += evaluation.metrics["eval/seconds"]
        return evaluation.metrics


def steps_per_second(steps: int, seconds: float) -> float:
    return steps / max(seconds, 1e-6)
