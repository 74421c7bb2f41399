"""All that training changes, and its way into a checkpoint and back."""

import copy
import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.distributed import Workers
from sc2a2c.agents.exploration.self_play import SelfPlayEnv
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.agents.stopwatch import Stopwatch
from sc2a2c.config.user_code import UserCode
from sc2a2c.envs.interface import VecEnv
from sc2a2c.envs.smac.spec import team_spec
from sc2a2c.errors import UserError
from sc2a2c.factories.learning import make_learner
from sc2a2c.factories.seeds import training_seed
from sc2a2c.storage.checkpoint import Checkpoint, Counters, prefix_of
from sc2a2c.storage.trained import Trained, ready_to_play
from sc2a2c.system.console import notify
from sc2a2c.training.plan import Plan
from sc2a2c.training.provenance import new_provenance, resumed_provenance
from sc2a2c.training.schedule import schedule_at
from sc2a2c.training.task import Task


class TrainingState:
    """Every worker holds the same, but for its collectors."""

    def __init__(
        self,
        plan: Plan,
        envs: Sequence[Sequence[VecEnv]],
        policy: Policy,
        workers: Workers,
        code: UserCode,
        saved: Checkpoint | None,
        teacher: Policy | None,
    ) -> None:
        """It goes on from `saved`, or else starts a new run with what `plan.first` has learned.

        `envs` are by map, and then by lane.
        """
        config, env = plan.config, envs[0][0]
        self.config, self.workers = config, workers
        self.spec, self.simulated = env.spec, env.simulated
        self.counters = saved.counters if saved else Counters()
        self.learner = make_learner(config, policy, workers, code.algo)
        self.provenance = new_provenance(config, plan.first, plan.teacher, code)
        if saved:
            self.provenance = resumed_provenance(saved, config, self.provenance)
        self.self_play = env if isinstance(env, SelfPlayEnv) else None
        self._own_network = code.network

        self._first_lane = workers.rank * sum(map(len, envs))  # among those of all workers
        numbers, steps = itertools.count(self._first_lane), self.counters.steps
        self.tasks = []
        for game, its_envs in zip(config.games, envs, strict=True):
            lanes = [
                (one, training_seed(config.run.seed, steps, next(numbers))) for one in its_envs
            ]
            start = saved or plan.first
            self.tasks.append(Task(config.on(game), lanes, self.learner, code, start, teacher))
        self._collectors = [one for task in self.tasks for one in task.lanes.collectors]
        self.stopwatch = Stopwatch()
        for task in self.tasks:
            task.lanes.collectors[0].stopwatch = self.stopwatch  # which runs in this thread
        if saved:
            self._restore(saved)

    def next_task(self) -> Task:
        """The maps take turns, an update each."""
        return self.tasks[self.counters.updates % len(self.tasks)]

    def schedule(self) -> Schedule:
        return schedule_at(self.config, self.counters)

    def present_self(self, task: Task) -> Policy:
        """The policy without the functions that it has not learned."""
        checkpoint = self._without_episodes().as_on(task.config.game)
        return ready_to_play(copy.copy(task.learner.policy), checkpoint)

    def player(self, task: Task) -> Policy:
        """The policy as `eval` would play it now, against the built-in enemy."""
        game, policy = task.config.game, self.present_self(task)
        if game.has_rival and game.by_units:  # whose arrays have room for both armies
            trained = Trained(Path(), self._without_episodes(), policy, self._own_network)
            return trained.policy_for(team_spec(game.alone.fight, self.spec.step_loops))
        return policy

    def checkpoint(self, workers: Workers) -> Checkpoint:
        """With the episodes in progress of these workers, all of which must ask for it."""
        self.learner.check()
        by_worker = workers.gather([one.state_dict() for one in self._collectors])
        collectors = [one for theirs in by_worker for one in theirs]
        return dataclasses.replace(self._without_episodes(), collectors=collectors)

    def _without_episodes(self) -> Checkpoint:
        learner = self.learner
        return Checkpoint(
            config=self.config,
            spec=self.spec,
            counters=self.counters,
            weights=learner.policy.network.state_dict(),
            optimizer=learner.optimizer.state_dict(),
            target=learner.target.network.state_dict() if learner.target else {},
            collectors=[],
            adaptation={
                prefix_of(number) + name: tensor
                for number, task in enumerate(self.tasks)
                for name, tensor in task.adaptation().items()
            },
            provenance=self.provenance,
            pool=self.self_play.pool.state_dict() if self.self_play else {},
        )

    def _restore(self, saved: Checkpoint) -> None:
        pairs = zip(self._collectors, saved.collectors[self._first_lane :], strict=False)
        try:
            self.learner.restore(saved.optimizer, saved.target)
            if self.self_play:
                self.self_play.pool.load_state_dict(saved.pool)
            # The real game's episodes are not saved.
            fits = [one.load_state_dict(state) for one, state in pairs if state["env"]]
        except (KeyError, ValueError, RuntimeError) as error:
            raise UserError(
                "the run's latest checkpoint has a missing or malformed part"
                f" ({str(error).splitlines()[-1].strip()[:200]}). Move it away to resume from the"
                " one before, or start a new run from its weights with --init_from."
            ) from None
        if not all(fits) and self.workers.leads:
            notify("The saved episodes do not fit these settings or rules, so new ones start.")
