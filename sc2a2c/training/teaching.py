"""Finds a run's teacher, refuses one that does not fit, and seats it beside the games."""

from sc2a2c.agents.experience.teacher import Teacher
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.config.options import user_path
from sc2a2c.config.settings import Config
from sc2a2c.config.user_code import NetworkFactory
from sc2a2c.envs.interface import VecEnv
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.sim.onlooker import Onlooker
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.errors import UserError
from sc2a2c.storage.checkpoint import Checkpoint, read_checkpoint
from sc2a2c.storage.run_folder import find_checkpoint
from sc2a2c.storage.trained import policy_on


def read_teacher(config: Config) -> Checkpoint:
    return read_checkpoint(find_checkpoint(user_path(config.teaching.teacher), vars(config.game)))


def teachers_policy(
    checkpoint: Checkpoint, config: Config, student: EnvSpec, own: NetworkFactory | None
) -> Policy:
    """As `eval` would play it on the student's map. One of the user's own shares its class."""
    name, game, theirs = config.teaching.teacher, config.game, checkpoint.config
    if theirs.game.control != game.control:
        raise UserError(
            f"the teacher {name} was trained with --control {theirs.game.control}, and its actions"
            f" mean nothing to a student with --control {game.control}"
        )
    try:
        policy = policy_on(game, checkpoint, "cpu", own)
    except UserError as error:
        raise UserError(f"{name} cannot be the teacher: {error}") from None
    called = [f for f in checkpoint.spec.function_names[1:] if f not in policy.withheld]
    if not game.by_units and not set(called) & set(student.function_names):
        raise UserError(
            f"the student has none of the functions that the teacher {name} calls: add some of"
            f" {', '.join(called[:10])} to --functions"
        )
    return policy


def seat_teacher(policy: Policy, env: VecEnv) -> Teacher:
    """By units, both see SMAC's observation."""
    view = Onlooker(env, policy.network.spec) if isinstance(env, SimEnv) else lambda seen: seen
    return Teacher(policy, env.spec, env.count, view)
