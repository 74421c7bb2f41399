import statistics

import numpy as np
import pytest

from sc2a2c.agents.baselines.random import RandomAgent
from sc2a2c.agents.experience.buffer import Outcome
from sc2a2c.agents.experience.episodes import EpisodeQueue
from sc2a2c.config.game import MAP_NAMES
from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.tables import make_spec
from sc2a2c.evaluation.evaluate import evaluate
from sc2a2c.evaluation.play import play_episodes

ENVS, LIMIT = 600, 40


def rollouts(lengths, staggered):
    """Of 4 steps. An episode has one of the `lengths` at random, and that is its score."""
    random = np.random.default_rng(0)
    length, age = random.choice(lengths, ENVS), np.zeros(ENVS, int)
    cuts = np.arange(ENVS) * LIMIT // ENVS if staggered else np.full(ENVS, -1)
    steps = []
    for step in range(3 * LIMIT):
        age += 1
        scored = age == length
        broken = (cuts == step) & ~scored
        ends = scored, scored, broken, scored
        steps.append((age * 0, age.copy(), *ends, np.zeros((ENVS, 12)), age < 0))
        length = np.where(scored | broken, random.choice(lengths, ENVS), length)
        age[scored | broken] = 0
        if len(steps) == 4:
            yield Outcome(*map(np.stack, zip(*steps, strict=True)))
            steps = []


@pytest.mark.parametrize("staggered", [False, True])
@pytest.mark.parametrize("lengths", [(3, LIMIT), (3, 17)])
def test_the_mean_so_far_never_favours_short_episodes(lengths, staggered):
    queue, scores, means = EpisodeQueue(ENVS), [], []
    for outcome in rollouts(lengths, staggered):
        scores += [episode.score for episode in queue.add(outcome, np.ones((4, ENVS), bool))]
        means += [statistics.fmean(scores)] if len(scores) > 200 else []
    assert len(scores) > 2 * ENVS
    assert means == pytest.approx([statistics.fmean(lengths)] * len(means), rel=0.12)


def test_a_restored_queue_lets_the_same_episodes_through():
    whole, parts, played = EpisodeQueue(ENVS), EpisodeQueue(ENVS), np.ones((4, ENVS), bool)
    for outcome in rollouts((3, 17), True):
        saved, parts = parts.state_dict(), EpisodeQueue(ENVS)
        parts.load_state_dict(saved)
        assert parts.add(outcome, played) == whole.add(outcome, played)


@pytest.mark.parametrize("map_name", [*MAP_NAMES, "3m"])
def test_the_parts_of_a_score_add_up_to_it(map_name):
    result = evaluate(None, {"agent": "scripted", "map": map_name, "episodes": 1})
    parts = [value for tag, value in result.summary.items() if tag.startswith("score/")]
    assert sum(parts) == pytest.approx(result.mean, abs=0.5)
    assert result.mean > 0
    if map_name == "BuildMarines":
        assert result.summary["episode/units_made"] > result.mean  # with the buildings


def test_a_summary_counts_steps_kills_and_losses():
    spec = make_spec(resolution=8)
    for episode in play_episodes(Arena("DefeatRoaches", spec, 8), RandomAgent(spec, 0), 16, 0):
        length, kills, losses, made = list(episode.summary.values())[:4]
        assert (episode.score, made) == (10 * kills - losses, 0)
        assert length == 240 or (0 < length < 240 and losses == 9 + 5 * (kills // 4))
