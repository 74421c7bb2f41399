"""The agent that commands the enemy: the script, or a trained one."""

import contextlib
import dataclasses
from collections.abc import Callable
from typing import NamedTuple

from sc2a2c.agents.experience.opponent import OpponentEnv
from sc2a2c.agents.policy.policy import Agent, PolicyAgent
from sc2a2c.config.game import SCRIPTED, GameSettings
from sc2a2c.config.options import user_path
from sc2a2c.config.user_code import NetworkFactory
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.errors import UserError
from sc2a2c.evaluation.baselines import baseline_agent
from sc2a2c.factories.environments import open_duel
from sc2a2c.factories.seeds import opponents_seed
from sc2a2c.pretrained import GENERALIST
from sc2a2c.storage.checkpoint import Checkpoint, read_checkpoint
from sc2a2c.storage.run_folder import find_checkpoint
from sc2a2c.storage.trained import policy_on


class Opponent(NamedTuple):
    spec: EnvSpec
    make_agent: Callable[[int, int], Agent]  # from a number of games and a seed
    step_loops: int = 0  # 0 if any will do

    def check_step(self, step_loops: int) -> None:
        if self.step_loops not in (0, step_loops):
            raise UserError(
                f"the opponent acts every {self.step_loops} game loops and the agent every"
                f" {step_loops}, and two players take their steps together. Train one of them with"
                " the other's --step_loops."
            )


def read_opponent(game: GameSettings) -> Checkpoint | None:
    """None for the script."""
    if game.opponent == SCRIPTED:
        return None
    if not (path := user_path(game.opponent)).exists() and game.opponent != GENERALIST:
        raise UserError(
            f"there is no run or checkpoint at {path}: an opponent is that, self, scripted or"
            f" {GENERALIST}"
        )
    return read_checkpoint(find_checkpoint(path, vars(game)))


def opponent_of(
    game: GameSettings, checkpoint: Checkpoint | None, own: NetworkFactory | None = None
) -> Opponent:
    """It plays with the control that it learned, as `eval` would play it."""
    if checkpoint is None:
        spec = baseline_agent(SCRIPTED, game, 0)[0]
        return Opponent(spec, lambda count, seed: baseline_agent(SCRIPTED, game, seed)[1])
    try:
        theirs = dataclasses.replace(game, control=checkpoint.config.game.control)
        policy, greedy = policy_on(theirs, checkpoint, "auto", own), theirs.by_units
    except UserError as error:
        raise UserError(f"the opponent {game.opponent} cannot play that side: {error}") from None
    return Opponent(
        policy.network.spec,
        lambda count, seed: PolicyAgent(policy, count, seed, greedy=greedy),
        checkpoint.spec.step_loops,
    )


def open_match(
    game: GameSettings,
    spec: EnvSpec,
    opponent: Opponent,
    count: int,
    seed: int,
    *,
    swaps_sides: bool = False,
) -> contextlib.closing[OpponentEnv]:
    opponent.check_step(spec.step_loops)
    duel = open_duel(game, (spec, opponent.spec), count, swaps_sides=swaps_sides)
    return contextlib.closing(OpponentEnv(duel, opponent.make_agent(count, opponents_seed(seed))))
