"""Turns updates into rows of metrics, evaluations, progress and calls of the user's callback."""

import statistics
import time
from collections.abc import Mapping

from sc2a2c.agents.experience.episodes import Episode, mean_summary
from sc2a2c.agents.experience.rollout import Rollout
from sc2a2c.agents.learner import Update
from sc2a2c.agents.metrics import describe
from sc2a2c.config.user_code import Callback
from sc2a2c.storage.logger import Logger, read_last_row
from sc2a2c.storage.run_folder import RunFolder
from sc2a2c.system.console import ProgressDisplay, Status
from sc2a2c.training.checks import warn_of_a_long_run
from sc2a2c.training.periodic_eval import PeriodicEvaluator
from sc2a2c.training.state import TrainingState
from sc2a2c.training.task import Task

Metrics = dict[str, float]

_SECONDS_TO_JUDGE_SPEED = 5.0


class Reporter:
    """The leader alone has one.

    A row that falls due is final. The row that closes a run between two of those is provisional:
    it is dropped if the run goes on, and its episodes count toward the next row. A run that was
    stopped and resumed therefore has the scores of an unbroken one.
    """

    def __init__(
        self,
        state: TrainingState,
        run: RunFolder,
        display: ProgressDisplay,
        callback: Callback | None,
    ) -> None:
        self._state, self._run, self._display, self._callback = state, run, display, callback
        self._config, self._counters = config, counters = state.config, state.counters
        self._can_be_won = all(task.can_be_won for task in state.tasks)
        self._evaluator = PeriodicEvaluator(state.tasks[0].config, counters.seconds)
        self._latest: dict[Task, Metrics] = {}  # of each map's latest update
        self._logger = Logger(run, config, state.provenance, counters)
        self._start = self._last_row = self._last_update = counters.steps, counters.seconds
        self._may_warn = state.learner.policy.device.type == "cpu"
        self.evaluation_seconds = 0.0
        self.callback_error: Exception | None = None

    def report_start(self) -> None:
        """The untrained policy's score, so that a curve starts at step 0."""
        is_new = self._counters.steps == 0 and read_last_row(self._run.metrics) is None
        if is_new and self._evaluator.is_on:
            self._logger.write(0, 0.0, self._evaluate())

    def report_update(
        self,
        task: Task,
        rollout: Rollout,
        update: Update,
        episodes: list[Episode],
        *,
        finished: bool,
        interrupted: bool,
    ) -> bool:
        """Takes every worker's `Rollout.episodes`. False if the callback stops the run."""
        counters, evaluator = self._counters, self._evaluator
        counters.unlogged += episodes
        steps_before, gap = self._last_update[0], self._config.reporting.log_steps
        evaluates = evaluator.is_scheduled(steps_before, counters.steps)
        is_due = evaluates or counters.steps // gap > steps_before // gap
        if not interrupted:
            evaluates |= finished or (is_due and evaluator.is_due_by_the_clock(counters.seconds))
        needed = is_due or finished or interrupted or self._callback
        if needed or len(self._state.tasks) > 1:  # whose turn may never fall on a row
            self._latest[task] = describe(update, rollout, task.spec)
            for adapter in task.adapters:
                self._latest[task] |= adapter.metrics()
        metrics, goes_on = self._describe() if needed else {}, True
        if evaluates and evaluator.is_on:
            metrics |= self._evaluate()
        if self._callback:
            goes_on = self._call(
                self._callback, metrics | self._progress(self._last_update, episodes)
            )
            if not goes_on and not evaluates and evaluator.is_on:
                metrics |= self._evaluate()
        self._last_update = counters.steps, counters.seconds
        is_last = finished or interrupted or not goes_on
        if is_due or is_last:
            self._write_row(metrics, is_final=is_due)
        status = self._status()
        if self._may_warn and counters.seconds - self._start[1] > _SECONDS_TO_JUDGE_SPEED:
            self._may_warn = False
            warn_of_a_long_run(self._config, status)
        self._display.show(status, is_last)
        return goes_on

    def _describe(self) -> Metrics:
        self._state.learner.check()
        shares = self._state.stopwatch.take_shares()
        return self._over_the_maps(self._latest) | {f"time/{name}": s for name, s in shares.items()}

    def _over_the_maps(self, by_map: Mapping[Task, Metrics]) -> Metrics:
        """A plain tag is the mean over the maps that have it. Several also get their own tags."""
        tags = dict.fromkeys(tag for its in by_map.values() for tag in its)
        metrics = {
            tag: statistics.fmean(its[tag] for its in by_map.values() if tag in its) for tag in tags
        }
        for task in by_map if len(self._state.tasks) > 1 else ():
            metrics |= task.tagged(by_map[task])
        return metrics

    def _status(self) -> Status:
        run, counters, rate = self._config.run, self._counters, self._rate_since(self._start)
        left = [(run.steps - counters.steps) / rate] if run.steps else []
        left += [run.minutes * 60 - counters.seconds] if run.minutes else []
        results = counters.score, counters.win_rate
        if not left:
            return Status(counters.steps, None, rate, *results, None)
        done = run.share_done(counters.steps, counters.seconds)
        return Status(counters.steps, done, rate, *results, max(0.0, min(left)))

    def _rate_since(self, since: tuple[int, float]) -> float:
        """In steps a second, since a count of steps and seconds."""
        return (self._counters.steps - since[0]) / max(self._counters.seconds - since[1], 1e-6)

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
        progress = self._progress(self._last_row, counters.unlogged)
        self._logger.write(counters.steps, counters.seconds, metrics | progress)
        self._last_row = counters.steps, counters.seconds
        if is_final:
            counters.logged_steps = counters.steps
            counters.unlogged = []

    def _progress(self, since: tuple[int, float], episodes: list[Episode]) -> Metrics:
        """The speed since a count of steps and seconds, and the episodes that have ended."""
        counters, rate = self._counters, self._rate_since(since)
        metrics = {"train/steps_per_second": rate, "sc2/episodes": counters.episodes}
        if self._config.game.env == "sc2":
            metrics["sc2/restarts"] = counters.restarts
            metrics["sc2/simulated"] = float(self._state.simulated)
        if episodes:
            metrics["sc2/episode_score"] = statistics.fmean(one.score for one in episodes)
            if self._can_be_won:
                metrics["sc2/win_rate"] = statistics.fmean(one.won for one in episodes)
        return metrics | mean_summary(episodes)

    def _evaluate(self) -> Metrics:
        """The pictures are the first map's."""
        state, seconds, by_map, began = self._state, self._counters.seconds, {}, time.monotonic()
        for task in state.tasks:
            evaluator = self._evaluator
            if task is not state.tasks[0]:
                evaluator = PeriodicEvaluator(task.config.replace(eval_seconds=0.0), seconds)
            if task.config.game.is_simulated_map:
                by_map[task], pictures = evaluator.evaluate(state.player(task), seconds)
                self._logger.events.write_pictures(self._counters.steps, pictures)
            if task.config.game.has_two_players:
                by_map[task] |= evaluator.play_a_match(task.present_self(), task.opponent)
        spent = time.monotonic() - began
        self.evaluation_seconds += spent
        return self._over_the_maps(by_map) | {"eval/seconds": spent}
