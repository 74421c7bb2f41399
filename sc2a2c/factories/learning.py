"""Builds the objective, the learner, the collector, and the two aids to exploration."""

import contextlib
from collections.abc import Iterator, Mapping

from torch import Tensor

from sc2a2c.agents.algorithms import objective_class
from sc2a2c.agents.algorithms.base import Objective
from sc2a2c.agents.distributed import ALONE, Workers
from sc2a2c.agents.experience.rollout import Collector
from sc2a2c.agents.experience.teacher import Teacher
from sc2a2c.agents.exploration.function_dropout import FunctionDropout
from sc2a2c.agents.exploration.reward_normaliser import RewardNormaliser
from sc2a2c.agents.learner import Learner
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.config.options import pick
from sc2a2c.config.settings import Config, ExperienceSettings
from sc2a2c.envs.interface import VecEnv
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.errors import UserError
from sc2a2c.factories.seeds import training_seed


def make_objective(config: Config, own: type[Objective] | None = None) -> Objective:
    """A field that is no setting keeps its own default."""
    try:
        return pick(own or objective_class(config.run.algo), config.values)
    except TypeError as error:
        raise UserError(f"{error}. Give a default to each field that is not a setting.") from None


def plays_whole_episodes(experience: ExperienceSettings, objective: Objective) -> bool:
    return experience.whole_episodes or objective.needs_whole_episodes


def make_learner(
    config: Config, policy: Policy, workers: Workers = ALONE, own: type[Objective] | None = None
) -> Learner:
    objective, seed = make_objective(config, own), training_seed(config.run.seed, rank=workers.rank)
    learner = Learner(policy, objective, config.learner, config.experience.rollout, seed, workers)
    if config.hardware.compile:  # only now, or the target network would run the original's modules
        for part in policy.network.compilable_parts():
            part.compile()  # not `dynamic`: a convolution's gradient fails for unknown image sizes
    return learner


def make_collector(
    experience: ExperienceSettings,
    env: VecEnv,
    learner: Learner,
    seed: int,
    teacher: Teacher | None = None,
) -> Collector:
    return Collector(
        env,
        learner.policy,
        seed,
        experience.rollout,
        whole_episodes=plays_whole_episodes(experience, learner.objective),
        target=learner.target,
        keep_log_probs=learner.objective.needs_log_probs,
        teacher=teacher,
    )


def make_dropout(
    config: Config, spec: EnvSpec, saved: Mapping[str, Tensor]
) -> FunctionDropout | None:
    """`saved` is a checkpoint's `adaptation`, or empty."""
    if not config.experience.deal_functions:
        return None
    dropout = FunctionDropout(len(spec.function_ids))
    if saved.keys() - {"reward_sums"}:
        with _restoring():
            dropout.load_state_dict({name: tensor.numpy() for name, tensor in saved.items()})
    return dropout


def make_normaliser(config: Config, saved: Mapping[str, Tensor]) -> RewardNormaliser | None:
    if not config.experience.normalize_rewards:
        return None
    normaliser = RewardNormaliser(config.objective.discount)
    if "reward_sums" in saved:
        with _restoring():
            normaliser.sums[:] = saved["reward_sums"].numpy()
    return normaliser


@contextlib.contextmanager
def _restoring() -> Iterator[None]:
    try:
        yield
    except (KeyError, ValueError) as error:
        raise UserError(
            f"the checkpoint's adaptation is malformed ({error}): use another checkpoint"
        ) from None
