"""Opens one worker's share of a run's environments, with their opponent if they have one."""

import contextlib
import math
from collections.abc import Iterator

import torch

from sc2a2c.agents.distributed import Workers
from sc2a2c.agents.exploration.self_play import Pool, SelfPlayEnv, games_for
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.config.game import SELF
from sc2a2c.config.settings import CONVOLUTIONAL, Config
from sc2a2c.config.user_code import UserCode
from sc2a2c.envs.interface import VecEnv
from sc2a2c.envs.sim.units.traits import SECOND
from sc2a2c.evaluation.opponents import open_match, opponent_of
from sc2a2c.factories.environments import open_duel, open_env
from sc2a2c.factories.learning import make_objective, plays_whole_episodes
from sc2a2c.factories.networks import spec_of
from sc2a2c.factories.seeds import opponents_seed, training_seed
from sc2a2c.training.plan import Plan

_EPISODES_IN_A_ROUND = 2  # of the longest, so that at least one has a single opponent
_FEWEST_IN_A_LANE = 32  # each lane makes its own calls to the GPU, which fewer games do not repay


@contextlib.contextmanager
def open_training_envs(
    plan: Plan, code: UserCode, policy: Policy, workers: Workers
) -> Iterator[list[list[VecEnv]]]:
    """For each map, one for each of the worker's `Lanes`."""
    count = workers.share_of(plan.config.experience.envs)
    lanes = count_lanes(plan.config, code, policy.device, workers.size)
    shares = [(count + lane) // lanes for lane in range(lanes)]
    plans = [plan._replace(config=plan.config.on(game)) for game in plan.config.games]
    with contextlib.ExitStack() as stack:
        yield [
            [stack.enter_context(_open(one, code, policy, workers, share)) for share in shares]
            for one in plans
        ]


def count_lanes(config: Config, code: UserCode, device: torch.device, workers: int) -> int:
    """Two, where a GPU has work to overlap with the games'. A user's reward may keep state."""
    experience = config.experience
    gains = device.type == "cuda" and config.model.network in CONVOLUTIONAL
    is_plain = config.game.env == "sim" and not (config.game.has_rival or experience.reward)
    in_step = not plays_whole_episodes(experience, make_objective(config, code.algo))
    has_games = experience.envs >= 2 * workers * _FEWEST_IN_A_LANE
    return 2 if gains and is_plain and in_step and has_games else 1


def _open(
    plan: Plan, code: UserCode, policy: Policy, workers: Workers, count: int
) -> contextlib.AbstractContextManager[VecEnv]:
    config = plan.config
    spec = spec_of(config) if config.game.by_units else policy.network.spec
    game, experience = config.game, config.experience
    whole_episodes = plays_whole_episodes(experience, make_objective(config, code.algo))
    seed = training_seed(config.run.seed, rank=workers.rank)
    if game.opponent == SELF:
        longest = game.duel.seconds * SECOND / spec.step_loops
        updates = 1 if whole_episodes else math.ceil(longest / experience.rollout)
        pool = Pool(policy, _EPISODES_IN_A_ROUND * updates, config.run.seed)
        duel = open_duel(game, (spec, spec), games_for(count), swaps_sides=True)
        return contextlib.closing(SelfPlayEnv(duel, count, pool, opponents_seed(seed)))
    if game.has_rival:
        return open_match(game, spec, opponent_of(game, plan.opponent, code.network), count, seed)
    threads = 1 if workers.size > 1 and policy.device.type == "cpu" else config.hardware.threads
    aids = {"stagger": experience.stagger and not whole_episodes, "curriculum": True}
    aids["weaken_enemy"] = experience.weaken_enemy
    return open_env(game, spec, count, threads=threads, **aids)
