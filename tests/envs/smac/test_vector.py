import os
from pathlib import Path

import numpy as np
import pytest
from sc2a2c.envs.smac.teams import FIRST_TARGET, NO_OP, STOP
from sc2a2c.envs.smac.vector import SmacVecEnv

EAST = 4


def play_heuristic(name, count):
    env, returns = SmacVecEnv(name, count), 0
    env.reset(0)
    while not env.done.all():
        returns += env.step_as_heuristic()[1]
    return env, returns


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("3m", (3, 30, 48, 9, 60)),
        ("2s3z", (5, 80, 120, 11, 120)),
        ("MMM2", (10, 176, 322, 18, 180)),
        ("corridor", (6, 156, 282, 30, 400)),
        ("2c_vs_64zg", (2, 332, 342, 70, 400)),
    ],
)
def test_the_arrays_have_smacs_sizes(name, sizes):
    env = SmacVecEnv(name, 2)
    observations, state, available = env.reset(0)
    assert (*observations.shape[1:], state.shape[1], available.shape[2], env.episode_limit) == sizes


def test_an_episode_of_3m_opens_as_in_the_game():
    env = SmacVecEnv("3m", 1)
    env.reset(0)
    for _ in range(3):
        seen, reward = env.step(np.full((1, 3), EAST))
    allies, enemies = seen.state[0, :12].reshape(3, 4), seen.state[0, 12:21].reshape(3, 3)
    assert 16 + 28 * allies[:, 2:] == pytest.approx(
        np.array([[12.375, 15.312], [12.375, 16], [13.063, 16]]), abs=0.002
    )
    assert np.array(sorted((16 + 28 * enemies[:, 1:]).round(3).tolist())) == pytest.approx(
        np.array([[19.484, 15.366], [19.484, 16.055], [20.173, 16.055]]), abs=0.005
    )
    assert (seen.available[0].sum(1).tolist(), reward[0]) == ([5, 5, 5], 0)


def test_an_action_that_is_not_available_is_refused():
    env = SmacVecEnv("3m", 1)
    env.reset(0)
    for action in (NO_OP, FIRST_TARGET, -1, 99):
        with pytest.raises(ValueError, match="not available"):
            env.step(np.array([[STOP, STOP, action]]))


def test_a_win_returns_20_and_an_ended_game_keeps_its_result():
    env, returns = play_heuristic("8m", 32)
    assert 0 < env.won.sum() < 32
    assert returns[env.won] == pytest.approx(20)
    assert ((env.allies_lost == 8) == ~env.won).all()
    assert env.steps.min() < env.steps.max() < env.episode_limit


def test_a_medivac_alone_has_lost():
    env = SmacVecEnv("MMM", 1)
    env.reset(0)
    env.worlds["units"]["health"][0, env.teams.allies.slots[0, :-1]] = 0
    env.worlds["deaths_due"] = True
    env.step(np.full((1, 10), STOP))
    assert (env.done[0], env.won[0], env.allies_lost[0]) == (True, False, 9)


@pytest.mark.parametrize(
    ("name", "real"),
    [("2s3z", 90), ("3s5z", 42), ("1c3s5z", 81), ("27m_vs_30m", 0), ("corridor", 0)],
)
def test_the_heuristic_wins_about_as_often_as_in_the_game(name, real):
    assert abs(100 * play_heuristic(name, 128)[0].won.mean() - real) <= 30


@pytest.mark.skipif("RECORDINGS" not in os.environ, reason="needs the recordings")
def test_real_states_of_3m_give_the_real_observations():
    recorded = np.load(Path(os.environ["RECORDINGS"], "smac/3m_trajectories.npz"))
    state = recorded["state"][:, 12]
    env = SmacVecEnv("3m", len(state))
    env.reset(0)
    units, games = env.worlds["units"], np.arange(len(state))[:, None]
    for team, rows in zip(env.teams, (state[:, :12], state[:, 12:21]), strict=True):
        life, *_, x, y = rows.reshape(len(state), 3, -1).transpose(2, 0, 1)
        values = {"alive": life > 0, "health": 45 * life, "x": 16 + 28 * x, "y": 16 + 28 * y}
        for name, value in values.items():
            units[name][games, team.slots] = value
    seen = env.observe()
    assert abs(seen.observations - recorded["obs"][:, 12]).max() < 1e-5
    assert (seen.available == recorded["avail_actions"][:, 12]).all()
