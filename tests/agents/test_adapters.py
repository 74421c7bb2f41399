import numpy as np
import pytest

from sc2a2c.agents.adapters.function_dropout import Episodes, FunctionDropout
from sc2a2c.agents.adapters.reward_normaliser import RewardNormaliser
from sc2a2c.agents.baselines.idle import IdleAgent, IdleTeam
from sc2a2c.agents.distributed import ALONE
from sc2a2c.agents.experience.returns import discount_rewards
from sc2a2c.agents.experience.shaping import ShapedEnv
from sc2a2c.agents.experience.wound_credit import WoundCreditEnv
from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.interface import Action
from sc2a2c.envs.scenario import parse_scenario
from sc2a2c.envs.smac.maps import Fight
from sc2a2c.envs.smac.spec import team_spec
from sc2a2c.envs.spec import UNIT
from sc2a2c.envs.tables import make_spec


def teach(score_of, batches=20):
    dropout, random = FunctionDropout("abcde"), np.random.default_rng(0)
    for _ in range(batches):
        gradients = dropout.sample(128, random)
        played = Episodes(score_of(gradients > 0), np.full(128, 150), gradients)
        dropout.add(np.array([1, 1, 1, 1, 0], bool), played)
    return dropout


def test_the_dropout_learns_what_helps_whatever_the_scale_of_the_scores():
    small, large = (teach(lambda masks, k=k: k * masks[:, 1] - k * masks[:, 2]) for k in (1, 999))
    assert small.logits[1] > 2.5
    assert small.logits[2] < -1.8
    assert abs(small.logits[3]) < 1
    assert small.logits.tolist() == large.logits.tolist()
    assert small.likeliest_mask[[0, 1, 2, 4]].tolist() == [True, True, False, False]


@pytest.mark.parametrize("score", [0, -3])
def test_equal_scores_and_offers_teach_nothing(score):
    assert not teach(lambda masks: np.full(len(masks), score)).logits.any()


def climb(score_of, dropout, batches=12):
    """Function 1 unlocks 2, which unlocks 3 unless 4 gets in the way. 5 does nothing."""
    random = np.random.default_rng(0)
    for _ in range(batches):
        gradients = dropout.sample(128, random)
        masks, offered = gradients > 0, np.ones(gradients.shape, bool)
        offered[:, 2] = masks[:, 1]
        offered[:, 3] = masks[:, 1] & masks[:, 2] & ~masks[:, 4] & (random.random(128) < 0.15)
        played = Episodes(score_of(masks), np.full(128, 300), gradients * offered)
        dropout.add(offered.any(0), played)
    return dropout


def test_while_nothing_scores_the_dropout_looks_for_masks_that_unlock_rare_functions():
    logits = climb(lambda masks: np.zeros(128), FunctionDropout("abcdef")).logits
    assert logits[[1, 2]].min() > 3
    assert logits[4] < -3


def test_a_rare_score_counts_for_more_than_any_rare_function():
    def score_of(masks):
        return (masks[:, 4] & (np.arange(128) < 12)).astype(int)

    assert climb(score_of, FunctionDropout("abcdef")).logits[4] > 2


def test_once_scores_are_common_they_alone_count_and_the_mask_that_was_found_stays():
    dropout = FunctionDropout("abcdef")
    dropout.logits[4] = -4
    climb(lambda masks: masks[:, 5] - 3 * masks[:, 1] + 5, dropout)
    assert dropout.logits[1] == -2
    assert dropout.logits[4] < -3


def test_a_mask_lasts_for_an_episode_and_only_offered_functions_are_judged():
    spec = make_spec(step_loops=256)
    plain, dropout = Arena("MoveToBeacon", spec, 64), FunctionDropout(spec.function_names)
    env = dropout.wrap(Arena("MoveToBeacon", spec, 64))
    offered, first = plain.reset(0).available, env.reset(0).available.copy()
    assert first[:, 0].all()
    assert not (first & ~offered).any()
    assert first[:, 1:].sum() / offered[:, 1:].sum() == pytest.approx(0.5, abs=0.1)
    nothing = Action(np.zeros(64, int), np.full((64, len(spec.argument_names)), -1))
    while not (step := env.step(nothing)).done.any():
        assert (step.observation.available == first).all()
    assert (step.observation.available != first).any()
    for _ in range(2):  # each episode counts once
        dropout.learn(ALONE)
    assert dropout.offered.tolist() == offered.any(0).tolist()
    assert (dropout.pending.gradients[:, 1:] == np.where(first, 0.5, -0.5 * offered)[:, 1:]).all()


def test_masks_are_judged_by_the_users_own_reward():
    spec = make_spec(step_loops=256)
    shaped = ShapedEnv(Arena("MoveToBeacon", spec, 2), lambda transition: [0.5, -2])
    env = (dropout := FunctionDropout(spec.function_names)).wrap(shaped)
    env.reset(0)
    for _ in range(16):
        env.step(Action(np.zeros(2, int), np.full((2, len(spec.argument_names)), -1)))
    dropout.learn(ALONE)
    assert dropout.pending.scores.tolist() == [4, -16, 4, -16]


@pytest.mark.parametrize("length", [1, 25, 2000])
@pytest.mark.parametrize("kind", ["noise", "steady", "both", "a prize at the end"])
def test_scaled_returns_have_a_size_of_about_four_in_episodes_of_any_length(kind, length):
    mean, deviation = {"noise": (0, 1e-3), "steady": (50, 0), "both": (1, 20)}.get(kind, (0, 0))
    rewards = np.random.default_rng(0).normal(mean, deviation, (300, length))
    rewards[:, -1] += 200 * (kind == "a prize at the end")
    normaliser = RewardNormaliser(0.99)
    normaliser.add(np.array([rewards.size, rewards.sum(), np.square(rewards).sum(), len(rewards)]))
    returns = normaliser.scale * discount_rewards(rewards, [length] * len(rewards), 0.99)
    assert returns.square().mean().sqrt() == pytest.approx(4, rel=0.12)


def test_a_stretch_without_rewards_leaves_the_scale_alone():
    normaliser = RewardNormaliser(0.99)
    normaliser.add(np.array([100.0, 0, 0, 1]))
    assert normaliser.scale == 1
    normaliser.add(np.array([100.0, 5, 5, 1]))
    scale = normaliser.scale
    normaliser.add(np.array([100.0, 0, 0, 1]))
    assert normaliser.scale == scale != 1


@pytest.mark.parametrize("by_units", [False, True])
@pytest.mark.parametrize(
    ("seconds", "sees_clock", "paid", "score"),
    [(2.5, True, 0, 0), (2.5, False, 3, 0), (20, True, 10, 10)],
)
def test_a_wound_pays_its_share_and_an_episode_its_score(
    seconds, sees_clock, paid, score, by_units
):
    """Each shot takes 6 of the stalker's 60 life and shield, and so earns a tenth of 10 points.

    A network without the clock bootstraps at the time limit, so for it the episode goes on.
    """
    text = f"""seconds = {seconds}
    score = {{kill = 10}}
    [[units]]
    side = "own"
    type = "Marine"
    at = [5, 5]
    [[units]]
    side = "enemy"
    type = "Stalker"
    at = [8, 5]
    passive = true
    speed = 0.5
    life = 30
    shield = 30
    armour = 0
    """
    scenario, spec = parse_scenario(text, "duel"), make_spec(unit_features=UNIT._fields)
    spec, agent = (team_spec(Fight.of(scenario)), IdleTeam()) if by_units else (spec, IdleAgent())
    env = WoundCreditEnv(Arena(scenario, spec, 1), {74: 10}, sees_clock)
    seen = env.reset(0)
    for _ in range(2):  # nothing is carried into the next episode
        rewards, is_over = [], False
        while not is_over:
            step = env.step(agent.act(seen, np.zeros(1)))
            rewards.append(round(float(step.reward[0]), 4))
            is_over = step.done[0]
        assert set(rewards[:-1]) == {0, 1}
        assert (sum(rewards), step.score[0]) == (paid, score)
