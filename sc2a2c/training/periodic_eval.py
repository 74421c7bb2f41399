"""Evaluates a run while it trains, on the simulator, with a clip and a heat map."""

import statistics
import time
from typing import NamedTuple

from sc2a2c.agents.policy import Policy, PolicyAgent
from sc2a2c.config.schema import Config, EnvConfig
from sc2a2c.envs.jit import announcing_compilation
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.sim.maps import find_map
from sc2a2c.envs.sim.units.kinds import SECOND
from sc2a2c.evaluation.evaluate import play_episodes
from sc2a2c.rendering.movies import to_gif, to_png
from sc2a2c.rendering.painter import Painter
from sc2a2c.rendering.storyboard import storyboard_of
from sc2a2c.replays.analysis import analyse
from sc2a2c.replays.recorder import Recorder
from sc2a2c.training.environments import announce_compilation, can_be_won
from sc2a2c.training.factories import training_seed

_CLIP_STEPS, _CLIP_RATE, _WIDTH = 48, 5, 640
_FIRST_GAP = 4096  # steps
_SHARE_OF_TIME = 0.04
_FIRST_COST = 0.003  # seconds for each step of an episode, until one has been timed
_NO_RANK = 2**20  # so that its seeds are not those of any environments in training


class PeriodicEvaluation(NamedTuple):
    metrics: dict[str, float]
    pictures: dict[str, bytes]  # by summary tag


class PeriodicEvaluator:
    """Scores come at steps that the settings fix. Pictures cost more, so they go by the clock."""

    def __init__(self, config: Config, policy: Policy, seconds: float) -> None:
        """`seconds` is how long the run has trained so far."""
        self._config, self._policy, self._last_drawn = config, policy, seconds
        self.is_on = bool(config.eval_steps or config.eval_seconds) and config.is_simulated_map
        self._drawing_cost = float("inf")
        if self.is_on and config.eval_seconds:
            episode = find_map(config.game_map).seconds * SECOND / config.step_loops
            self._drawing_cost = _FIRST_COST * episode

    def is_scheduled(self, steps_before: int, steps: int) -> bool:
        """Whether an update between these two counts passed a step at which to evaluate.

        Without `eval_steps` the gaps double, which follows a run that learns in its first
        thousands of steps and costs a long one little.
        """
        if not self.is_on:
            return False
        if gap := self._config.eval_steps:
            return steps // gap > steps_before // gap
        return (steps // _FIRST_GAP).bit_length() > (steps_before // _FIRST_GAP).bit_length()

    def is_due_by_the_clock(self, seconds: float) -> bool:
        """`eval_steps` asks for evaluations at those steps and no others."""
        return not self._config.eval_steps and self._pictures_are_due(seconds)

    def evaluate(self, seconds: float) -> PeriodicEvaluation:
        """Plays the same episodes each time."""
        config, policy, began = self._config, self._policy, time.monotonic()
        count, seed = config.eval_episodes, training_seed(config.seed, rank=_NO_RANK)
        with announcing_compilation(announce_compilation):
            env = SimEnv(config.game_map, policy.network.spec, count, balance=config.balance)
        recorder = None
        if self._pictures_are_due(seconds):
            played = EnvConfig(
                map=config.map, scenario_text=config.scenario_text, balance=config.balance
            )
            recorder = Recorder(env, played, "")
        episodes = play_episodes(recorder or env, PolicyAgent(policy, count, seed), count, seed)
        metrics = {"eval/simulator_score": statistics.fmean(one.score for one in episodes)}
        if can_be_won(config):
            metrics["eval/win_rate"] = statistics.fmean(one.won for one in episodes)
        pictures = self._draw(recorder) if recorder else {}
        metrics["eval/seconds"] = time.monotonic() - began
        if pictures:
            self._last_drawn, self._drawing_cost = seconds, metrics["eval/seconds"]
        return PeriodicEvaluation(metrics, pictures)

    def _pictures_are_due(self, seconds: float) -> bool:
        gap = max(self._config.eval_seconds, self._drawing_cost / _SHARE_OF_TIME)
        return seconds - self._last_drawn >= gap

    def _draw(self, recorder: Recorder) -> dict[str, bytes]:
        replay = recorder.replay(0, _CLIP_STEPS)
        board, analysis = storyboard_of(replay), analyse(replay, self._policy, self._config, True)
        still = to_png(Painter(board, _WIDTH, analysis).paint(len(replay.rewards) // 2))
        return {"eval/clip": to_gif(board, None, _WIDTH, _CLIP_RATE), "eval/heat_map": still}
