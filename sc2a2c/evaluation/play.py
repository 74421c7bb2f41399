"""Plays a fixed number of episodes."""

from collections.abc import Callable

import numpy as np

from sc2a2c.agents.experience.episodes import Episode
from sc2a2c.agents.policy.policy import Agent
from sc2a2c.envs.interface import VecEnv


def play(
    env: VecEnv,
    agent: Agent,
    episodes: int,
    seed: int,
    on_episode: Callable[[int, int], None] | None = None,
) -> list[float]:
    """The scores of `play_episodes`."""
    return [episode.score for episode in play_episodes(env, agent, episodes, seed, on_episode)]


def play_episodes(
    env: VecEnv,
    agent: Agent,
    episodes: int,
    seed: int,
    on_episode: Callable[[int, int], None] | None = None,
) -> list[Episode]:
    """Each environment plays a fixed quota: taking the first to end would favour short episodes.

    `on_episode` is given the environment, and the episode's place in the result.
    """
    quotas = [len(range(game, episodes, env.count)) for game in range(env.count)]
    played: list[list[Episode]] = [[] for _ in quotas]
    observation, starts = env.reset(seed), np.ones(env.count, np.bool_)
    while episodes > 0:
        step = env.step(agent.act(observation, starts))
        observation, starts = step.observation, step.done
        for game in np.flatnonzero(step.scored):
            if len(played[game]) < quotas[game]:
                if on_episode:
                    on_episode(int(game), sum(quotas[:game]) + len(played[game]))
                played[game].append(Episode.of(step, int(game)))
                episodes -= 1
    return [episode for of_one_game in played for episode in of_one_game]
