"""All that training changes, and its way into a checkpoint and back."""

import copy
import dataclasses
from collections.abc import Sequence
from pathlib import Path

import torch

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.distributed import Workers
from sc2a2c.agents.experience.lanes import Lanes
from sc2a2c.agents.experience.rollout import Collector
from sc2a2c.agents.experience.shaping import ShapedEnv
from sc2a2c.agents.exploration.function_dropout import DropoutEnv
from sc2a2c.agents.exploration.self_play import SelfPlayEnv
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.config.settings import Config
from sc2a2c.config.user_code import UserCode
from sc2a2c.envs.interface import VecEnv
from sc2a2c.envs.smac.spec import team_spec
from sc2a2c.errors import UserError
from sc2a2c.factories.learning import make_collector, make_dropout, make_learner, make_normaliser
from sc2a2c.factories.seeds import training_seed
from sc2a2c.storage.checkpoint import Checkpoint, Counters
from sc2a2c.storage.trained import Trained, ready_to_play
from sc2a2c.system.console import notify
from sc2a2c.training.plan import Plan
from sc2a2c.training.provenance import new_provenance, resumed_provenance
from sc2a2c.training.schedule import schedule_at
from sc2a2c.training.teaching import seat_teacher


class TrainingState:
    """Every worker holds the same, but for its collectors."""

    def __init__(
        self,
        plan: Plan,
        envs: Sequence[VecEnv],
        policy: Policy,
        workers: Workers,
        code: UserCode,
        saved: Checkpoint | None,
        teacher: Policy | None,
    ) -> None:
        """It goes on from `saved`, or else starts a new run with what `plan.first` has learned."""
        config, first, env = plan.config, plan.first, envs[0]
        self.config, self.workers = config, workers
        self.spec, self.simulated = env.spec, env.simulated
        self.counters = saved.counters if saved else Counters()
        self.learner = make_learner(config, policy, workers, code.algo)
        self.provenance = new_provenance(config, first, plan.teacher, code)
        if saved:
            self.provenance = resumed_provenance(saved, config, self.provenance)
        learned = _what_still_holds(start, config) if (start := saved or first) else {}
        self.dropout = make_dropout(config, env.spec, learned)
        self.normaliser = make_normaliser(config, learned)

        self.self_play = env if isinstance(env, SelfPlayEnv) else None
        self._own_network = code.network
        self.dropout_envs: list[DropoutEnv] = []
        numbered = enumerate(envs, workers.rank * len(envs))
        collectors = [self._collector(one, code, teacher, lane) for lane, one in numbered]
        self.lanes, self.stopwatch = Lanes(collectors, policy.device), collectors[0].stopwatch
        if saved:
            self._restore(saved)

    def schedule(self) -> Schedule:
        return schedule_at(self.config, self.counters)

    def present_self(self) -> Policy:
        """The policy without the functions that it has not learned."""
        return ready_to_play(copy.copy(self.learner.policy), self._without_episodes())

    def player(self) -> Policy:
        """The policy as `eval` would play it now, against the built-in enemy."""
        game, policy = self.config.game, self.present_self()
        if game.has_rival and game.by_units:  # whose arrays have room for both armies
            trained = Trained(Path(), self._without_episodes(), policy, self._own_network)
            return trained.policy_for(team_spec(game.alone.fight, self.spec.step_loops))
        return policy

    def checkpoint(self, workers: Workers) -> Checkpoint:
        """With the episodes in progress of these workers, all of which must ask for it."""
        self.learner.check()
        collectors = workers.gather([one.state_dict() for one in self.lanes.collectors])
        return dataclasses.replace(
            self._without_episodes(), collectors=[one for theirs in collectors for one in theirs]
        )

    def _collector(
        self, env: VecEnv, code: UserCode, teacher: Policy | None, lane: int
    ) -> Collector:
        """`lane` counts those of all workers."""
        seated = seat_teacher(teacher, env) if teacher else None
        env = ShapedEnv(env, code.reward) if code.reward else env
        if self.dropout:
            self.dropout_envs.append(env := DropoutEnv(env, self.dropout))
        seed = training_seed(self.config.run.seed, self.counters.steps, lane)
        return make_collector(self.config.experience, env, self.learner, seed, seated)

    def _without_episodes(self) -> Checkpoint:
        learner = self.learner
        arrays = self.dropout.state_dict() if self.dropout else {}
        arrays |= {"reward_sums": self.normaliser.sums} if self.normaliser else {}
        return Checkpoint(
            config=self.config,
            spec=self.spec,
            counters=self.counters,
            weights=learner.policy.network.state_dict(),
            optimizer=learner.optimizer.state_dict(),
            target=learner.target.network.state_dict() if learner.target else {},
            collectors=[],
            adaptation={name: torch.tensor(array) for name, array in arrays.items()},
            provenance=self.provenance,
            pool=self.self_play.pool.state_dict() if self.self_play else {},
        )

    def _restore(self, saved: Checkpoint) -> None:
        own = self.lanes.collectors
        pairs = zip(own, saved.collectors[self.workers.rank * len(own) :], strict=False)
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


def _what_still_holds(start: Checkpoint, config: Config) -> dict[str, torch.Tensor]:
    """Which functions to drop was learned for one map, and the rewards' scale for one reward."""
    before, learned = start.config, dict(start.adaptation)
    if not before.game.has_the_map_of(config.game):
        return {}
    if any(before.values[name] != config.values[name] for name in ("reward", "step_loops")):
        learned.pop("reward_sums", None)
    return learned
