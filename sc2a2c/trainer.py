"""The training loop."""

import time

from agents.learner import NonFiniteError
from agents.metrics import describe
from agents.policy import Policy
from agents.rollout import Collector
from envs.interface import VecEnv
from sc2a2c.assembly import make_learner, training_seed
from sc2a2c.checkpoint import Checkpoint, Counters
from sc2a2c.config import Config
from sc2a2c.errors import UserError
from sc2a2c.progress import ProgressDisplay, Status, notify
from sc2a2c.run_folder import RunFolder
from sc2a2c.signals import StopRequest
from sc2a2c.summaries import Summaries

SCORE_WINDOW = 100  # episodes
_MOST_UNSAVED_SECONDS = 300.0


class Trainer:
    def __init__(
        self, config: Config, run: RunFolder, env: VecEnv, policy: Policy, saved: Checkpoint | None
    ) -> None:
        self._config, self._run, self._spec = config, run, env.spec
        self.counters = saved.counters if saved else Counters()
        self._learner = make_learner(config, policy)
        self._collector = Collector(env, policy, training_seed(config.seed, self.counters.steps))
        if saved:
            optimizer = self._learner.optimizer
            settings = optimizer.state_dict()["param_groups"]  # the config's, not the saved ones
            optimizer.load_state_dict(saved.optimizer | {"param_groups": settings})
            if not self._collector.load_state_dict(saved.collector):
                notify("The saved games do not fit these settings or rules, so new ones start.")
        self._first_steps, self._first_seconds = self.counters.steps, self.counters.seconds
        self._logged_steps, self._logged_seconds = self.counters.steps, self.counters.seconds
        self._saved_seconds = self.counters.seconds
        self._unlogged_scores: list[int] = []

    def run(self) -> int | None:
        """Train to the config's limit. Returns the signal that stopped it sooner, if one did."""
        summaries = Summaries(self._run, self._config, self.counters.steps)
        try:
            with StopRequest() as stop, ProgressDisplay() as display:
                self._loop(summaries, stop, display)
        except NonFiniteError as error:
            raise UserError(
                f"training diverged after {self.counters.steps:,} steps: {error}. The checkpoints"
                " saved before are intact. Try a lower --learning_rate."
            ) from None
        return stop.signal

    def _loop(self, summaries: Summaries, stop: StopRequest, display: ProgressDisplay) -> None:
        config, counters = self._config, self.counters
        began = time.monotonic() - counters.seconds
        is_last = self._is_finished()
        while not is_last:
            rollout = self._collector.collect(config.rollout)
            scale = self._annealing()
            update = self._learner.update(rollout, config.learning_rate * scale, scale)
            self._count(rollout.scores, time.monotonic() - began)

            is_last = self._is_finished() or stop.signal is not None
            if is_last or self._just_passed(config.log_steps):
                metrics = describe(update, rollout, self._spec) | self._since_last_row()
                summaries.write(counters.steps, counters.seconds, metrics)
            # Only saves at fixed steps compete for the best, so that a seed always gives the same.
            if self._is_finished() or self._just_passed(config.checkpoint_steps):
                self.save(may_be_best=True)
            elif is_last or counters.seconds - self._saved_seconds > _MOST_UNSAVED_SECONDS:
                self.save(may_be_best=False)
            display.show(self._status(), is_last)

    def _annealing(self) -> float:
        """Depends on no limit, so a run that is extended equals one that was longer at first."""
        config = self._config
        done = min(1.0, self.counters.steps / config.anneal_steps) if config.anneal_steps else 0.0
        return 1 - done * (1 - config.anneal_to)

    def _count(self, scores: list[int], seconds: float) -> None:
        counters = self.counters
        counters.steps += self._config.envs * self._config.rollout
        counters.updates += 1
        counters.episodes += len(scores)
        counters.seconds = seconds
        counters.recent_scores = (counters.recent_scores + scores)[-SCORE_WINDOW:]
        self._unlogged_scores += scores

    def _just_passed(self, interval: int) -> bool:
        return self.counters.steps % interval < self._config.envs * self._config.rollout

    def _is_finished(self) -> bool:
        config, counters = self._config, self.counters
        return 0 < config.steps <= counters.steps or 0 < config.minutes * 60 <= counters.seconds

    def _since_last_row(self) -> dict[str, float]:
        counters, scores = self.counters, self._unlogged_scores
        rate = _rate(counters.steps - self._logged_steps, counters.seconds - self._logged_seconds)
        metrics = {"train/steps_per_second": rate, "sc2/episodes": counters.episodes}
        if scores:
            metrics["sc2/episode_score"] = sum(scores) / len(scores)
        self._logged_steps, self._logged_seconds = counters.steps, counters.seconds
        self._unlogged_scores = []
        return metrics

    def _status(self) -> Status:
        config, counters = self._config, self.counters
        rate = _rate(counters.steps - self._first_steps, counters.seconds - self._first_seconds)
        limits = []  # (the fraction done, the seconds left)
        if config.steps:
            limits.append((counters.steps / config.steps, (config.steps - counters.steps) / rate))
        if seconds := config.minutes * 60:
            limits.append((counters.seconds / seconds, seconds - counters.seconds))
        if not limits:
            return Status(counters.steps, None, rate, counters.score, None)
        fractions, left = zip(*limits, strict=True)
        return Status(
            counters.steps, min(1.0, max(fractions)), rate, counters.score, max(0.0, min(left))
        )

    def save(self, may_be_best: bool = False) -> None:
        self._learner.check_weights()
        counters = self.counters
        score, best = counters.score, counters.best_score
        is_best = may_be_best and score is not None and (best is None or score >= best)
        if is_best:
            counters.best_score = score
        checkpoint = Checkpoint(
            config=self._config,
            spec=self._spec,
            counters=counters,
            weights=self._learner.policy.network.state_dict(),
            optimizer=self._learner.optimizer.state_dict(),
            collector=self._collector.state_dict(),
        )
        self._run.save(checkpoint, self._config.keep_checkpoints, is_best)
        self._saved_seconds = counters.seconds


def _rate(steps: int, seconds: float) -> float:
    return steps / max(seconds, 1e-6)
