import numpy as np
import pytest

from sc2a2c.agents.dealing import Dealer, DealtEnv, Played
from sc2a2c.agents.reward_scaling import RewardScaler
from sc2a2c.agents.shaping import ShapedEnv
from sc2a2c.envs.interface import Action
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.tables import make_spec


def teach(score_of, lessons=20):
    dealer, random = Dealer(5), np.random.default_rng(0)
    for _ in range(lessons):
        surprises = dealer.deal(128, random)
        played = Played(score_of(surprises > 0), np.full(128, 150), surprises)
        dealer.learn(np.array([1, 1, 1, 1, 0], bool), played)
    return dealer


def test_the_dealer_learns_what_helps_whatever_the_scale_of_the_scores():
    small, large = (teach(lambda hands, k=k: k * hands[:, 1] - k * hands[:, 2]) for k in (1, 999))
    assert small.logits[1] > 2.5
    assert small.logits[2] < -1.8
    assert abs(small.logits[3]) < 1
    assert small.logits.tolist() == large.logits.tolist()
    assert small.likeliest_hand[[0, 1, 2, 4]].tolist() == [True, True, False, False]


@pytest.mark.parametrize("score", [0, -3])
def test_equal_scores_and_offers_teach_nothing(score):
    assert not teach(lambda hands: np.full(len(hands), score)).logits.any()


def climb(score_of, dealer, lessons=12):
    """Function 1 unlocks 2, which unlocks 3 unless 4 gets in the way. 5 does nothing."""
    random = np.random.default_rng(0)
    for _ in range(lessons):
        surprises = dealer.deal(128, random)
        hands, offered = surprises > 0, np.ones(surprises.shape, bool)
        offered[:, 2] = hands[:, 1]
        offered[:, 3] = hands[:, 1] & hands[:, 2] & ~hands[:, 4] & (random.random(128) < 0.15)
        played = Played(score_of(hands), np.full(128, 300), surprises * offered)
        dealer.learn(offered.any(0), played)
    return dealer


def test_while_nothing_scores_the_dealer_looks_for_hands_that_unlock_rare_functions():
    logits = climb(lambda hands: np.zeros(128), Dealer(6)).logits
    assert logits[[1, 2]].min() > 3
    assert logits[4] < -3


def test_a_rare_score_counts_for_more_than_any_rare_function():
    def score_of(hands):
        return (hands[:, 4] & (np.arange(128) < 12)).astype(int)

    assert climb(score_of, Dealer(6)).logits[4] > 2


def test_once_scores_are_common_they_alone_count_and_the_hand_that_was_found_stays():
    dealer = Dealer(6)
    dealer.logits[4] = -4
    climb(lambda hands: hands[:, 5] - 3 * hands[:, 1] + 5, dealer)
    assert dealer.logits[1] == -2
    assert dealer.logits[4] < -3


def test_a_hand_lasts_for_an_episode_and_only_offered_functions_are_judged():
    spec = make_spec(step_loops=256)
    plain, dealer = SimEnv("MoveToBeacon", spec, 64), Dealer(len(spec.function_ids))
    env = DealtEnv(SimEnv("MoveToBeacon", spec, 64), dealer)
    offered, first = plain.reset(0).available, env.reset(0).available.copy()
    assert first[:, 0].all()
    assert not (first & ~offered).any()
    assert first[:, 1:].sum() / offered[:, 1:].sum() == pytest.approx(0.5, abs=0.1)
    nothing = Action(np.zeros(64, int), np.full((64, len(spec.argument_names)), -1))
    while not (step := env.step(nothing)).done.any():
        assert (step.observation.available == first).all()
    assert (step.observation.available != first).any()
    ever_offered, played = env.take_lesson()
    assert ever_offered.tolist() == offered.any(0).tolist()
    assert (played.surprises[:, 1:] == np.where(first, 0.5, -0.5 * offered)[:, 1:]).all()
    assert len(env.take_lesson()[1].scores) == 0


def test_hands_are_judged_by_the_users_own_reward():
    spec = make_spec(step_loops=256)
    shaped = ShapedEnv(SimEnv("MoveToBeacon", spec, 2), lambda transition: [0.5, -2])
    env = DealtEnv(shaped, Dealer(len(spec.function_ids)))
    env.reset(0)
    for _ in range(16):
        env.step(Action(np.zeros(2, int), np.full((2, len(spec.argument_names)), -1)))
    assert env.take_lesson()[1].scores.tolist() == [4, -16, 4, -16]


@pytest.mark.parametrize(("mean", "deviation"), [(0, 1e-3), (50, 0), (1, 20)])
def test_scaled_returns_have_a_size_of_about_eight(mean, deviation):
    rewards = np.random.default_rng(0).normal(mean, deviation, (500, 400))
    scaler = RewardScaler(0.98)
    scaler.add(np.array([rewards.size, rewards.sum(), np.square(rewards).sum()]))
    returns = scaler.scale * rewards @ 0.98 ** np.arange(400)
    assert np.sqrt(np.square(returns).mean()) == pytest.approx(8, rel=0.1)


def test_a_stretch_without_rewards_leaves_the_scale_alone():
    scaler = RewardScaler(0.99)
    scaler.add(np.array([100.0, 0, 0]))
    assert scaler.scale == 1
    scaler.add(np.array([100.0, 5, 5]))
    scale = scaler.scale
    scaler.add(np.array([100.0, 0, 0]))
    assert scaler.scale == scale != 1
