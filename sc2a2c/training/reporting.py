"""Turns updates into rows of metrics, evaluations, progress and calls of the user's callback."""

import statistics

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
_BY_MAP = ("eval/simulator_score", "eval/win_rate", "eval/over_simple_play")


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
        self._evaluator = PeriodicEvaluator(config, counters.seconds)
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
        metrics, goes_on = self._describe(task, rollout, update) if needed else {}, True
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

    def _describe(self, task: Task, rollout: Rollout, update: Update) -> Metrics:
        state = self._state
        state.learner.check()
        shares = state.stopwatch.take_shares()
        metrics = describe(update, rollout, task.spec)
        if task.normaliser:
            metrics["rl/reward_scale"] = task.normaliser.scale
        if state.self_play:
            metrics["self_play/rating"] = state.self_play.pool.rating
        if dropout := task.dropout:
            names, kept = task.spec.function_names, dropout.probabilities.tolist()
            metrics |= {f"dealt/{names[f]}": kept[f] for f in dropout.offered.nonzero()[0] if f}
        return metrics | {f"time/{activity}": share for activity, share in shares.items()}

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
        """The plain tags and the pictures are the first map's."""
        state, seconds = self._state, self._counters.seconds
        first, *others = state.tasks
        evaluation = self._evaluator.evaluate(state.player(first), seconds)
        self._logger.events.write_pictures(self._counters.steps, evaluation.pictures)
        by_map = [evaluation.metrics]
        for task in others:
            evaluator = PeriodicEvaluator(task.config.replace(eval_seconds=0.0), seconds)
            by_map.append(evaluator.evaluate(state.player(task), seconds).metrics)
        self.evaluation_seconds += sum(metrics["eval/seconds"] for metrics in by_map)
        metrics = dict(evaluation.metrics)
        for task, its in zip(state.tasks if others else (), by_map, strict=False):
            metrics |= task.tagged({tag: its[tag] for tag in _BY_MAP if tag in its})
        return metrics
