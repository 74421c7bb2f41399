"""Evaluates a run while it trains, on the simulator, with a clip and a heat map."""

import io
import statistics
import time
from typing import NamedTuple

from sc2a2c.agents.policy import Policy, PolicyAgent
from sc2a2c.config.schema import MAP_NAMES, Config, EnvConfig
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.sim.maps import find_map
from sc2a2c.envs.sim.units.kinds import SECOND
from sc2a2c.evaluation.evaluate import play
from sc2a2c.rendering.movies import to_gif
from sc2a2c.rendering.painter import Painter
from sc2a2c.rendering.storyboard import storyboard_of
from sc2a2c.replays.analysis import analyse
from sc2a2c.replays.recorder import Recorder
from sc2a2c.training.factories import training_seed

_EPISODES, _CLIP_STEPS, _CLIP_RATE, _WIDTH = 4, 48, 5, 384
_SHARE_OF_TIME = 0.04
_FIRST_COST = 0.003  # seconds for each step of an episode, until one has been timed
_NO_RANK = 2**20  # so that its seeds are not those of any games in training


class PeriodicEvaluation(NamedTuple):
    metrics: dict[str, float]
    pictures: dict[str, bytes]  # by summary tag


class PeriodicEvaluator:
    def __init__(self, config: Config, policy: Policy, seconds: float) -> None:
        """`seconds` is how long the run has trained so far."""
        self._config, self._policy, self._last = config, policy, seconds
        self._cost = float("inf")
        if config.eval_seconds and config.map in MAP_NAMES:
            self._cost = _FIRST_COST * find_map(config.map).seconds * SECOND / config.step_loops

    def evaluate_if_due(self, seconds: float) -> PeriodicEvaluation | None:
        if seconds - self._last < max(self._config.eval_seconds, self._cost / _SHARE_OF_TIME):
            return None
        began = time.monotonic()
        score, pictures = self._look()
        self._last, self._cost = seconds, time.monotonic() - began
        return PeriodicEvaluation(
            {"eval/simulator_score": score, "eval/seconds": self._cost}, pictures
        )

    def _look(self) -> tuple[float, dict[str, bytes]]:
        config, policy = self._config, self._policy
        seed = training_seed(config.seed, rank=_NO_RANK)
        env = Recorder(
            SimEnv(config.map, policy.network.spec, _EPISODES), EnvConfig(map=config.map), ""
        )
        scores = play(env, PolicyAgent(policy, _EPISODES, seed), _EPISODES, seed)
        replay = env.replay(0, _CLIP_STEPS)
        board, heat = storyboard_of(replay), analyse(replay, policy, config, True).heat
        middle, still = len(heat) // 2, io.BytesIO()
        Painter(board, _WIDTH).paint(middle, heat[middle]).save(still, "PNG")
        clip = to_gif(board, None, _WIDTH, _CLIP_RATE)
        return statistics.fmean(scores), {"eval/clip": clip, "eval/heat_map": still.getvalue()}
