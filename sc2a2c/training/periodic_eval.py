"""Evaluates a run while it trains, on the simulator, with a clip and a heat map."""

import statistics
import time
from typing import NamedTuple

from sc2a2c.agents.policy.policy import Policy, PolicyAgent
from sc2a2c.config.settings import Config
from sc2a2c.envs.sim.maps import find_map
from sc2a2c.envs.sim.units.traits import SECOND
from sc2a2c.evaluation.baselines import play_baselines
from sc2a2c.evaluation.play import play_episodes
from sc2a2c.factories.controls import control_of
from sc2a2c.factories.environments import can_be_won, episodes_within, open_env
from sc2a2c.factories.seeds import validation_seed
from sc2a2c.rendering.movies import to_gif, to_png
from sc2a2c.rendering.painter import Painter
from sc2a2c.rendering.storyboard import storyboard_of
from sc2a2c.replays.analysis import analyse
from sc2a2c.replays.recorder import Recorder

_CLIP_STEPS, _CLIP_RATE, _WIDTH = 48, 5, 640
_FIRST_GAP = 4096  # steps
_VALIDATION_STEPS = 50_000
_SHARE_OF_TIME = 0.04
_WORTH_OF_A_WIN = 2**40
_FIRST_COST = 0.003  # seconds for each step of an episode, until one has been timed


class PeriodicEvaluation(NamedTuple):
    metrics: dict[str, float]
    pictures: dict[str, bytes]  # by summary tag


class PeriodicEvaluator:
    """Scores come at steps that the settings fix. Pictures cost more, so they go by the clock."""

    def __init__(self, config: Config, seconds: float) -> None:
        """`seconds` is how long the run has trained so far."""
        self._config, self._last_drawn = config, seconds
        self._settings = settings = config.reporting
        self.is_on = settings.evaluates and config.game.is_simulated_map
        self._drawing_cost = float("inf")
        if self.is_on and settings.eval_seconds:
            episode = find_map(config.game.game_map).seconds * SECOND / config.interface.step_loops
            self._drawing_cost = _FIRST_COST * episode

    def is_scheduled(self, steps_before: int, steps: int) -> bool:
        """Whether an update between these two counts passed a step at which to evaluate.

        Without `eval_steps` the gaps double, which follows a run that learns in its first
        thousands of steps and costs a long one little.
        """
        if not self.is_on:
            return False
        if gap := self._settings.eval_steps:
            return steps // gap > steps_before // gap
        return (steps // _FIRST_GAP).bit_length() > (steps_before // _FIRST_GAP).bit_length()

    def is_due_by_the_clock(self, seconds: float) -> bool:
        """`eval_steps` asks for evaluations at those steps and no others."""
        return not self._settings.eval_steps and self._pictures_are_due(seconds)

    def evaluate(self, policy: Policy, seconds: float) -> PeriodicEvaluation:
        """Plays the same episodes each time."""
        game, began = self._config.game.alone, time.monotonic()
        count, seed = self._settings.eval_episodes, validation_seed(self._config.run.seed)
        with open_env(game, policy.network.spec, count) as env:
            recorder = Recorder(env, game, "") if self._pictures_are_due(seconds) else None
            agent = PolicyAgent(policy, count, seed, greedy=control_of(game).is_greedy)
            episodes = play_episodes(recorder or env, agent, count, seed)
            pictures = self._draw(recorder, policy) if recorder else {}
        metrics = {"eval/simulator_score": statistics.fmean(one.score for one in episodes)}
        if can_be_won(game):
            metrics["eval/win_rate"] = statistics.fmean(one.won for one in episodes)
        if pictures:
            self._last_drawn, self._drawing_cost = seconds, time.monotonic() - began
        baselines = play_baselines(game, count, seed)  # the first time only
        metrics |= {f"baseline/{name}": standing.mean for name, standing in baselines.items()}
        simple = max(baselines["idle"].mean, baselines["random"].mean)
        metrics["eval/over_simple_play"] = metrics["eval/simulator_score"] - simple
        metrics["eval/seconds"] = time.monotonic() - began
        return PeriodicEvaluation(metrics, pictures)

    def _pictures_are_due(self, seconds: float) -> bool:
        gap = max(self._settings.eval_seconds, self._drawing_cost / _SHARE_OF_TIME)
        return seconds - self._last_drawn >= gap

    def _draw(self, recorder: Recorder, policy: Policy) -> dict[str, bytes]:
        replay = recorder.replay(0, _CLIP_STEPS)
        board, analysis = storyboard_of(replay), analyse(replay, policy, self._config, True)
        still = to_png(Painter(board, _WIDTH, analysis).paint(len(replay.rewards) // 2))
        return {"eval/clip": to_gif(board, None, _WIDTH, _CLIP_RATE), "eval/heat_map": still}


def validation_steps(config: Config) -> int:
    """About how many are spent on judging a checkpoint. Screen layers make each cost far more."""
    return _VALIDATION_STEPS // (10 if config.interface.screen_layers else 1)


def validation_episodes(config: Config) -> int:
    return episodes_within(validation_steps(config), config.game, config.interface.step_loops)


def validation_scores(config: Config, policy: Policy) -> list[float]:
    """By units a win outweighs any score, which hitting regrown shields can raise without end."""
    seed, count = validation_seed(config.run.seed), validation_episodes(config)
    agent = PolicyAgent(policy, count, seed, greedy=control_of(config.game).is_greedy)
    with open_env(config.game.alone, policy.network.spec, count) as env:
        episodes = play_episodes(env, agent, count, seed)
    return [one.score + _WORTH_OF_A_WIN * one.won * config.game.by_units for one in episodes]
