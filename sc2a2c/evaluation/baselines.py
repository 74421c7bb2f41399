"""Idle, random and scripted play, beside which a score shows whether anything was learned."""

import functools
from collections.abc import Mapping

from sc2a2c.config.game import GameSettings
from sc2a2c.evaluation.play import play_episodes
from sc2a2c.evaluation.verdict import Standing
from sc2a2c.factories.controls import BASELINES, control_of
from sc2a2c.factories.environments import episodes_within, open_env

_MOST_STEPS = 12_000  # of each baseline, which is about a second


@functools.lru_cache(maxsize=16)
def play_baselines(game: GameSettings, most_episodes: int, seed: int) -> Mapping[str, Standing]:
    """On the simulator. Where episodes are long, they play fewer."""
    standings = {}
    for name in BASELINES:
        spec, agent = control_of(game).baseline(name, game, seed)
        count = min(most_episodes, episodes_within(_MOST_STEPS, game, spec.step_loops))
        with open_env(game, spec, count) as env:
            standings[name] = Standing.of(play_episodes(env, agent, count, seed), game)
    return standings
