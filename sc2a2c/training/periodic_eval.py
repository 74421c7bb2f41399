"""Evaluates a run while it trains, on the simulator, with a clip and a heat map."""

import statistics
import time
from typing import NamedTuple

from sc2a2c.agents.policy.policy import Policy, PolicyAgent
from sc2a2c.config.settings import Config
from sc2a2c.envs.sim.maps import find_map
from sc2a2c.envs.sim.units.traits import SECOND
from sc2a2c.evaluation.baselines import play_baselines
from sc2a2c.evaluation.matches import RESULTS
from sc2a2c.evaluation.opponents import Opponent, playing
from sc2a2c.evaluation.play import play_episodes
from sc2a2c.factories.controls import control_of
from sc2a2c.factories.environments import can_be_won, open_env
from sc2a2c.factories.seeds import evaluation_seed, validation_seed
from sc2a2c.rendering.movies import to_gif, to_png
from sc2a2c.rendering.painter import Painter
from sc2a2c.rendering.storyboard import storyboard_of
from sc2a2c.replays.analysis import analyse
from sc2a2c.replays.recorder import Recorder
from sc2a2c.training.validation import validation_episodes

_CLIP_STEPS, _CLIP_RATE, _WIDTH = 48, 5, 640
_FIRST_GAP = 4096  # steps
_SHARE_OF_TIME = 0.04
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
        # The very episodes of the run's verdict, which are played only once.
        baselines = play_baselines(game, validation_episodes(self._config), evaluation_seed(0))
        metrics |= {f"baseline/{name}": standing.mean for name, standing in baselines.items()}
        simple = max(baselines["idle"].mean, baselines["random"].mean)
        metrics["eval/over_simple_play"] = metrics["eval/simulator_score"] - simple
        return PeriodicEvaluation(metrics, pictures)

    def play_a_match(self, policy: Policy, opponent: Opponent | None) -> dict[str, float]:
        """Against the run's opponent, or else against itself."""
        game, count = self._config.game, self._settings.eval_episodes
        seed, player = validation_seed(self._config.run.seed), playing(policy, game)
        agent = player.make_agent(count, seed)
        results = (opponent or player).play(game, player.spec, agent, count, seed)[1]
        return {f"eval/match_{name}": results.count(one) / count for name, one in RESULTS.items()}

    def _pictures_are_due(self, seconds: float) -> bool:
        gap = max(self._settings.eval_seconds, self._drawing_cost / _SHARE_OF_TIME)
        return seconds - self._last_drawn >= gap

    def _draw(self, recorder: Recorder, policy: Policy) -> dict[str, bytes]:
        replay = recorder.replay(0, _CLIP_STEPS)
        board, analysis = storyboard_of(replay), analyse(replay, policy, self._config, True)
        still = to_png(Painter(board, _WIDTH, analysis).paint(len(replay.rewards) // 2))
        return {"eval/clip": to_gif(board, None, _WIDTH, _CLIP_RATE), "eval/heat_map": still}
