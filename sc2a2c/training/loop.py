"""The training loop. Every rank runs it with the same counters, and rank 0 alone writes."""

import contextlib
import time
from typing import NamedTuple

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.distributed import ALONE, Ranks
from sc2a2c.agents.learner import NonFiniteError
from sc2a2c.agents.metrics import describe
from sc2a2c.agents.policy import Policy
from sc2a2c.config.schema import Config
from sc2a2c.envs.errors import GameError
from sc2a2c.envs.interface import VecEnv
from sc2a2c.errors import UserError
from sc2a2c.storage.checkpoint import Checkpoint, Counters
from sc2a2c.storage.logger import Logger
from sc2a2c.storage.run_folder import RunFolder
from sc2a2c.system.console import ProgressDisplay, Status, notify
from sc2a2c.system.signals import StopRequest
from sc2a2c.training import distributed, factories
from sc2a2c.training.periodic_eval import PeriodicEvaluator

SCORE_WINDOW = 100  # episodes
_MOST_UNSAVED_SECONDS = 300.0


class RankStats(NamedTuple):
    """What a rank tells the others after an update."""

    steps: int
    scores: list[int]
    restarts: int
    seconds: float
    signal: int | None


class Trainer:
    def __init__(
        self,
        config: Config,
        run: RunFolder,
        env: VecEnv,
        policy: Policy,
        saved: Checkpoint | None,
        ranks: Ranks,
    ) -> None:
        self._config, self._run, self._spec, self._ranks = config, run, env.spec, ranks
        self._simulated = env.simulated
        self.counters = counters = saved.counters if saved else Counters()
        self._learner = factories.make_learner(config, policy, ranks)
        seed = factories.training_seed(config.seed, counters.steps, ranks.rank)
        self._collector = factories.make_collector(config, env, self._learner, seed)
        if saved:
            self._restore(saved)
        self._evaluator = PeriodicEvaluator(config, policy, counters.seconds)
        self._first_steps, self._first_seconds = counters.steps, counters.seconds
        self._logged_steps, self._logged_seconds = counters.steps, counters.seconds
        self._saved_seconds = counters.seconds
        self._unlogged_scores: list[int] = []
        self._steps_before = counters.steps  # the latest update
        self._signal: int | None = None

    def run(self) -> int | None:
        """Train to the config's limit. Returns the signal that stopped it sooner, if one did."""
        leads = self._ranks.leads
        logger = Logger(self._run, self._config, self.counters.steps) if leads else None
        showing = ProgressDisplay() if leads else contextlib.nullcontext()
        try:
            with StopRequest() as stop, showing as display:
                self._loop(stop, logger, display)
        except NonFiniteError as error:
            raise UserError(
                f"training diverged after {self.counters.steps:,} steps: {error}. The checkpoints"
                " saved before are intact. Try a lower --learning_rate."
            ) from None
        except GameError as error:
            if not leads:
                raise
            self._ranks = ALONE  # the others are waiting in an update, and cannot join in
            self.save()
            raise GameError(
                f"{error} Training was saved at step {self.counters.steps:,}: go on with --resume."
            ) from None
        return self._signal

    def _loop(
        self, stop: StopRequest, logger: Logger | None, display: ProgressDisplay | None
    ) -> None:
        config, counters = self._config, self.counters
        began = time.monotonic() - counters.seconds
        is_last = self._is_finished()
        while not is_last:
            self._learner.policy.withhold(config.withheld_at(counters.steps))
            rollout = factories.collect(config, self._collector)
            update = self._learner.update(rollout, Schedule(counters.updates, self._annealing()))
            seconds = time.monotonic() - began
            stats = RankStats(rollout.steps, rollout.scores, rollout.restarts, seconds, stop.signal)
            self._count(self._ranks.gather(stats))

            is_last = self._is_finished() or self._signal is not None
            if is_last or self._just_passed(config.log_steps):
                self._learner.check()
                if logger:
                    self._log(logger, describe(update, rollout, self._spec))
            # Only saves at fixed steps compete for the best, so that a seed always gives the same.
            if self._is_finished() or self._just_passed(config.checkpoint_steps):
                self.save(may_be_best=True)
            elif is_last or counters.seconds - self._saved_seconds > _MOST_UNSAVED_SECONDS:
                self.save(may_be_best=False)
            if display:
                display.show(self._status(), is_last)

    def _log(self, logger: Logger, metrics: dict[str, float]) -> None:
        counters = self.counters
        metrics |= self._since_last_row()
        if not self._signal and (evaluation := self._evaluator.evaluate_if_due(counters.seconds)):
            metrics |= evaluation.metrics
            logger.write_pictures(counters.steps, evaluation.pictures)
        logger.write(counters.steps, counters.seconds, metrics)

    def _annealing(self) -> float:
        """Depends on no limit, so a run that is extended equals one that was longer at first."""
        config = self._config
        done = min(1.0, self.counters.steps / config.anneal_steps) if config.anneal_steps else 0.0
        return 1 - done * (1 - config.anneal_to)

    def _count(self, everyone: list[RankStats]) -> None:
        counters, scores = self.counters, [score for stats in everyone for score in stats.scores]
        self._steps_before = counters.steps
        counters.steps += sum(stats.steps for stats in everyone)
        counters.updates += 1
        counters.episodes += len(scores)
        if self._config.env == "sc2":  # the simulator breaks episodes off only to stagger them
            counters.restarts += sum(stats.restarts for stats in everyone)
        counters.seconds = everyone[0].seconds
        counters.recent_scores = (counters.recent_scores + scores)[-SCORE_WINDOW:]
        if self._ranks.leads:
            self._unlogged_scores += scores
        self._signal = next((stats.signal for stats in everyone if stats.signal), None)

    def _just_passed(self, interval: int) -> bool:
        return self.counters.steps // interval > self._steps_before // interval

    def _is_finished(self) -> bool:
        config, counters = self._config, self.counters
        return 0 < config.steps <= counters.steps or 0 < config.minutes * 60 <= counters.seconds

    def _since_last_row(self) -> dict[str, float]:
        counters, scores = self.counters, self._unlogged_scores
        rate = _rate(counters.steps - self._logged_steps, counters.seconds - self._logged_seconds)
        metrics = {"train/steps_per_second": rate, "sc2/episodes": counters.episodes}
        if self._config.env == "sc2":
            metrics |= {"sc2/restarts": counters.restarts, "sc2/simulated": float(self._simulated)}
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
        self._learner.check()
        counters = self.counters
        score, best = counters.score, counters.best_score
        is_best = may_be_best and score is not None and (best is None or score >= best)
        if is_best:
            counters.best_score = score
        learner = self._learner
        checkpoint = Checkpoint(
            config=self._config,
            spec=self._spec,
            counters=counters,
            weights=learner.policy.network.state_dict(),
            optimizer=learner.optimizer.state_dict(),
            target=learner.target.network.state_dict() if learner.target else {},
            collectors=self._ranks.gather(self._collector.state_dict()),
        )
        keep = self._config.keep_checkpoints
        distributed.on_leader(self._ranks, lambda: self._run.save(checkpoint, keep, is_best))
        self._saved_seconds = counters.seconds

    def _restore(self, saved: Checkpoint) -> None:
        self._learner.restore(saved.optimizer, saved.target)
        rank, collectors = self._ranks.rank, saved.collectors
        has_episodes = (
            rank < len(collectors) and collectors[rank]["env"]
        )  # the real game's cannot be saved
        if has_episodes and not self._collector.load_state_dict(collectors[rank]) and rank == 0:
            notify("The saved episodes do not fit these settings or rules, so new ones start.")


def _rate(steps: int, seconds: float) -> float:
    return steps / max(seconds, 1e-6)
