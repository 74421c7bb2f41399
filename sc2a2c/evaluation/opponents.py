"""The agent that commands the enemy: the script, or a trained one."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from sc2a2c.agents.experience.episodes import Episode
from sc2a2c.agents.experience.opponent import OpponentEnv
from sc2a2c.agents.policy.policy import Agent, Policy, PolicyAgent
from sc2a2c.config.game import SCRIPTED, SELF, GameSettings
from sc2a2c.config.options import user_path
from sc2a2c.config.user_code import NetworkFactory
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.errors import UserError
from sc2a2c.evaluation.play import play_episodes
from sc2a2c.factories.controls import control_of
from sc2a2c.factories.environments import open_arena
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

    def face(
        self, game: GameSettings, spec: EnvSpec, count: int, seed: int, **options: Any
    ) -> OpponentEnv:
        """Games in which a player with that spec meets it. The options are the arena's."""
        self.check_step(spec.step_loops)
        arena = open_arena(game, [spec, self.spec], count, **options)
        return OpponentEnv(arena, self.make_agent(count, opponents_seed(seed)))

    def play(
        self, game: GameSettings, spec: EnvSpec, agent: Agent, count: int, seed: int
    ) -> tuple[list[Episode], list[int]]:
        """An agent's episodes against it, one in each of that many games, and their results.

        They are for judging it, and so have the best-fitting rules.
        """
        game = dataclasses.replace(game, randomize=False)
        results, swaps_sides = [0] * count, game.has_even_armies or game.opponent == SELF
        with contextlib.closing(self.face(game, spec, count, seed, swaps_sides=swaps_sides)) as env:

            def note(index: int, episode: int) -> None:
                results[episode] = env.result(index)

            return play_episodes(env, agent, count, seed, note), results


def read_opponent(game: GameSettings) -> Checkpoint | None:
    """None for the script."""
    return None if game.opponent == SCRIPTED else read_checkpoint(find_opponent(game))


def find_opponent(game: GameSettings) -> Path:
    if not (path := user_path(game.opponent)).exists() and game.opponent != GENERALIST:
        raise UserError(
            f"there is no run or checkpoint at {path}: an opponent is that, self, scripted or"
            f" {GENERALIST}"
        )
    return find_checkpoint(path, vars(game))


def opponent_of(
    game: GameSettings, checkpoint: Checkpoint | None, own: NetworkFactory | None = None
) -> Opponent:
    """It plays with the control that it learned, as `eval` would play it."""
    if checkpoint is None:
        script = functools.partial(control_of(game).baseline, SCRIPTED, game)
        return Opponent(script(0)[0], lambda count, seed: script(seed)[1])
    try:
        theirs = dataclasses.replace(game, control=checkpoint.config.game.control)
        policy = policy_on(theirs, checkpoint, "auto", own)
    except UserError as error:
        raise UserError(f"the opponent {game.opponent} cannot play that side: {error}") from None
    return playing(policy, theirs)


def playing(policy: Policy, game: GameSettings) -> Opponent:
    spec, greedy = policy.network.spec, control_of(game).is_greedy
    return Opponent(
        spec, lambda count, seed: PolicyAgent(policy, count, seed, greedy=greedy), spec.step_loops
    )
