"""Idle, random and scripted play, beside which a score shows whether anything was learned."""

import functools

from sc2a2c.config.game import GameSettings
from sc2a2c.evaluation.play import play_episodes
from sc2a2c.evaluation.verdict import Standing
from sc2a2c.factories.controls import BASELINES, control_of
from sc2a2c.factories.environments import episodes_within, open_env

_MOST_STEPS = 12_000  # of each baseline, which is about a second


def play_baselines(game: GameSettings, most_episodes: int, seed: int) -> dict[str, Standing]:
    return {name: play_baseline(name, game, most_episodes, seed) for name in BASELINES}


@functools.lru_cache(maxsize=128)
def play_baseline(name: str, game: GameSettings, most_episodes: int, seed: int) -> Standing:
    """On the simulator. Where episodes are long, it plays fewer."""
    spec, agent = control_of(game).baseline(name, game, seed)
    count = min(most_episodes, episodes_within(_MOST_STEPS, game, spec.step_loops))
    with open_env(game, spec, count) as env:
        return Standing.of(play_episodes(env, agent, count, seed), game)
