"""The training loop. Every rank runs it with the same counters, and rank 0 alone writes."""

import contextlib
import copy
import time
from functools import partial
from typing import NamedTuple

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.distributed import ALONE, Ranks
from sc2a2c.agents.learner import NonFiniteError, Update
from sc2a2c.agents.metrics import describe
from sc2a2c.agents.policy import Policy
from sc2a2c.agents.rollout import Rollout
from sc2a2c.agents.shaping import BadRewardError, ShapedEnv
from sc2a2c.agents.stopwatch import Stopwatch
from sc2a2c.config.schema import Config
from sc2a2c.config.user_code import NO_CODE, UserCode
from sc2a2c.envs.errors import GameError
from sc2a2c.envs.interface import VecEnv
from sc2a2c.errors import UserError
from sc2a2c.storage.checkpoint import Checkpoint, Counters
from sc2a2c.storage.run_folder import RunFolder
from sc2a2c.system.console import ProgressDisplay, Status, notify
from sc2a2c.system.signals import StopRequest
from sc2a2c.training import distributed, factories
from sc2a2c.training.adaptation import Adaptation
from sc2a2c.training.reporting import Reporter, steps_per_second

SCORE_WINDOW = 100  # episodes
_MOST_UNSAVED_SECONDS = 300.0


class RankStats(NamedTuple):
    """What a rank tells the others after an update."""

    steps: int
    scores: list[int]
    wins: int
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
        code: UserCode = NO_CODE,
        first: Checkpoint | None = None,
    ) -> None:
        """It goes on from `saved`, or else starts a new run from the weights of `first`."""
        self._config, self._run, self._spec, self._ranks = config, run, env.spec, ranks
        self._simulated, self._callback = env.simulated, code.callback
        self.counters = counters = saved.counters if saved else Counters()
        self._learner = factories.make_learner(config, policy, ranks, code.algo)
        seed = factories.training_seed(config.seed, counters.steps, ranks.rank)
        start = saved or first
        self._adaptation = Adaptation(config, env.spec, start.adaptation if start else {})
        self._player = copy.copy(policy)  # the same network, with the functions of an evaluation
        env = self._adaptation.wrap(ShapedEnv(env, code.reward) if code.reward else env)
        self._collector = factories.make_collector(config, env, self._learner, seed)
        if saved:
            self._restore(saved)
        self._first_steps, self._first_seconds = counters.steps, counters.seconds
        self._saved_seconds = counters.seconds
        self._steps_before = counters.steps  # the latest update
        self._signal: int | None = None

    def run(self) -> int | None:
        """Train to the config's limit. Returns the signal that stopped it sooner, if one did."""
        if self._is_finished():
            return None
        leads, policy, reporter = self._ranks.leads, self._player, None
        if leads:
            reporter = Reporter(
                self._config, self._run, policy, self.counters, self._simulated, self._callback
            )
        showing = ProgressDisplay() if leads else contextlib.nullcontext()
        try:
            with StopRequest() as stop, showing as display:
                self._loop(stop, reporter, display)
        except NonFiniteError as error:
            raise UserError(
                f"training diverged after {self.counters.steps:,} steps: {error}. The checkpoints"
                " saved before are intact. Try a lower --learning_rate."
            ) from None
        except BadRewardError as error:
            raise UserError(f"the reward {self._config.reward} failed: {error}.") from None
        except GameError as error:
            if not leads:
                raise
            self._ranks = ALONE  # the others are waiting in an update, and cannot join in
            self.save()
            raise GameError(
                f"{error} Training was saved at step {self.counters.steps:,}: go on with --resume."
            ) from None
        if reporter and reporter.callback_error:
            raise reporter.callback_error
        return self._signal

    def _loop(
        self, stop: StopRequest, reporter: Reporter | None, display: ProgressDisplay | None
    ) -> None:
        config, counters, learner = self._config, self.counters, self._learner
        began, is_last = time.monotonic() - counters.seconds, False
        if reporter:
            self._adaptation.prepare_to_play(self._player, counters.steps)
            reporter.report_start()
        self._collector.stopwatch = Stopwatch()
        while not is_last:
            learner.policy.withhold(config.withheld_at(counters.steps))
            rollout = factories.collect(config, self._collector, learner.objective)
            rollout = self._adaptation.learn(rollout, self._ranks)
            annealing = config.annealing_at(counters.steps, counters.seconds)
            schedule = Schedule(counters.updates, annealing, config.exploration_at(counters.steps))
            update = learner.update(rollout, schedule)
            self._lap("learning")
            seconds = time.monotonic() - began - (reporter.evaluation_seconds if reporter else 0)
            played = rollout.steps, rollout.scores, rollout.wins, rollout.restarts
            total = self._count(self._ranks.gather(RankStats(*played, seconds, stop.signal)))

            finished, goes_on = self._is_finished(), True
            if reporter:
                self._adaptation.prepare_to_play(self._player, self._steps_before)
                goes_on = reporter.report_update(
                    partial(self._describe, update, rollout),
                    total.scores,
                    total.wins,
                    finished=finished,
                    interrupted=self._signal is not None,
                )
            if self._callback and not self._ranks.broadcast(goes_on):
                finished = True
            is_last = finished or self._signal is not None
            # Only saves at fixed steps compete for the best, so that a seed always gives the same.
            if finished or self._just_passed(config.checkpoint_steps):
                self.save(may_be_best=True)
            elif is_last or counters.seconds - self._saved_seconds > _MOST_UNSAVED_SECONDS:
                self.save(may_be_best=False)
            if display:
                display.show(self._status(), is_last)
            self._lap("reporting")

    def _lap(self, activity: str) -> None:
        self._collector.stopwatch.set_aside("waiting", self._ranks.take_waiting_seconds())
        self._collector.stopwatch.lap(activity)

    def _describe(self, update: Update, rollout: Rollout) -> dict[str, float]:
        self._learner.check()
        shares = self._collector.stopwatch.take_shares()
        metrics = describe(update, rollout, self._spec) | self._adaptation.describe()
        return metrics | {f"time/{activity}": share for activity, share in shares.items()}

    def _count(self, everyone: list[RankStats]) -> RankStats:
        """Adds an update to the counters, and returns its total over the ranks."""
        total = RankStats(
            steps=sum(stats.steps for stats in everyone),
            scores=[score for stats in everyone for score in stats.scores],
            wins=sum(stats.wins for stats in everyone),
            restarts=sum(stats.restarts for stats in everyone),
            seconds=everyone[0].seconds,
            signal=next((stats.signal for stats in everyone if stats.signal), None),
        )
        counters = self.counters
        self._steps_before, self._signal = counters.steps, total.signal
        counters.steps += total.steps
        counters.updates += 1
        counters.episodes += len(total.scores)
        if self._config.env == "sc2":  # the simulator breaks episodes off only to stagger them
            counters.restarts += total.restarts
        counters.seconds = total.seconds
        counters.recent_scores = (counters.recent_scores + total.scores)[-SCORE_WINDOW:]
        return total

    def _just_passed(self, interval: int) -> bool:
        return self.counters.steps // interval > self._steps_before // interval

    def _is_finished(self) -> bool:
        config, counters = self._config, self.counters
        return 0 < config.steps <= counters.steps or 0 < config.minutes * 60 <= counters.seconds

    def _status(self) -> Status:
        config, counters = self._config, self.counters
        rate = steps_per_second(
            counters.steps - self._first_steps, counters.seconds - self._first_seconds
        )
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
            adaptation=self._adaptation.state_dict(),
        )
        keep = self._config.keep_checkpoints
        distributed.on_leader(self._ranks, lambda: self._run.save(checkpoint, keep, is_best))
        self._saved_seconds = counters.seconds

    def _restore(self, saved: Checkpoint) -> None:
        rank, collectors = self._ranks.rank, saved.collectors
        # The real game's episodes cannot be saved.
        has_episodes = rank < len(collectors) and collectors[rank]["env"]
        try:
            self._learner.restore(saved.optimizer, saved.target)
            fits = not has_episodes or self._collector.load_state_dict(collectors[rank])
        except (KeyError, ValueError, RuntimeError) as error:
            raise UserError(
                f"the latest checkpoint in {self._run.path} has a missing or malformed part"
                f" ({str(error).splitlines()[-1].strip()[:200]}). Move it away to resume from the"
                " one before, or start a new run from its weights with --init_from."
            ) from None
        if not fits and rank == 0:
            notify("The saved episodes do not fit these settings or rules, so new ones start.")
