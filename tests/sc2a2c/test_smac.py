"""The environments of `sc2a2c.smac`, as other people's programs use them."""

import copy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from pettingzoo.test import parallel_api_test, parallel_seed_test

from sc2a2c.envs.scenario import ScenarioError
from sc2a2c.envs.team import FIRST_TARGET, NO_OP, STOP
from sc2a2c.replays.episode_log import check
from sc2a2c.replays.file import read_replay
from sc2a2c.smac import SmacVecEnv, StarCraft2Env, StarCraftCapabilityEnvWrapper, parallel_env

CONFIG = {
    "n_units": 4,
    "n_enemies": 3,
    "team_gen": {
        "dist_type": "weighted_teams",
        "unit_types": ["marine", "marauder", "medivac"],
        "weights": [0.45, 0.45, 0.1],
        "exception_unit_types": ["medivac"],
        "observe": True,
    },
    "start_positions": {"dist_type": "surrounded_and_reflect", "p": 0.5, "map_x": 32, "map_y": 32},
}


def smacv2(**keywords):
    given = {"map_name": "10gen_terran", "capability_config": copy.deepcopy(CONFIG)} | keywords
    return StarCraftCapabilityEnvWrapper(**given)


def last_available(available):
    return (np.array(available) * np.arange(np.shape(available)[-1])).argmax(-1)


def play(env):
    states, is_over = [env.reset()[1]], False
    while not is_over:
        _, is_over, info = env.step(last_available(env.get_avail_actions()))
        states.append(env.get_state())
    return np.array(states), info


def test_it_answers_as_smac_does():
    env = StarCraft2Env("2s3z", difficulty="7", game_version=None, seed=1, continuing_episode=True)
    features = ["health", "energy/cooldown", "rel_x", "rel_y", "shield", "type_0", "type_1"]
    assert env.get_env_info() == {
        "state_shape": 120, "obs_shape": 80, "n_actions": 11, "n_agents": 5, "episode_limit": 120,
        "agent_features": features, "enemy_features": features[:1] + features[2:],
    }  # fmt: skip
    observations, state = env.reset()
    assert (len(observations), observations[0].dtype, state.shape) == (5, np.float32, (120,))
    assert env.get_avail_agent_actions(0) == [0, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0]
    assert [unit.shield_max for unit in env.agents.values()] == [80, 80, 50, 50, 50]
    assert env.get_state_dict()["allies"][:, -2:].argmax(1).tolist() == [0, 0, 1, 1, 1]
    reward, is_over, info = env.step(torch.full((5, 1), 4))
    assert (reward, is_over, info) == (
        0,
        False,
        {"battle_won": False, "dead_allies": 0, "dead_enemies": 0},
    )
    assert not np.array_equal(state, env.get_state())  # the first was a copy
    env.episode_limit = 2
    assert play(env)[1]["episode_limit"] is True
    assert env.get_stats() == {
        "battles_won": 0, "battles_game": 1, "battles_draw": 1, "win_rate": 0, "timeouts": 1,
        "restarts": 0,
    }  # fmt: skip


@pytest.mark.parametrize("make", [lambda **k: StarCraft2Env("3m", **k), smacv2])
def test_a_seed_fixes_every_episode(make):
    env = make(seed=5)
    first, second = play(env)[0], play(env)[0]
    assert not np.array_equal(first, second)
    assert np.array_equal(first, play(make(seed=5))[0])
    assert env.seed(5) == 5 and np.array_equal(first, play(env)[0])
    assert not np.array_equal(play(make())[0], play(make())[0])


def test_a_medivac_can_heal_a_team_that_outnumbers_the_enemy():
    env = smacv2(obs_own_pos=True)
    assert (env.get_total_actions(), env.env.timeouts) == (FIRST_TARGET + 4, 0)
    assert env.get_obs_feature_names()[-6:-3] == ["own_health", "own_pos_x", "own_pos_y"]
    teams = {"ally_team": ["marine"] * 3 + ["medivac"], "enemy_team": ["marauder"] * 3}
    env.reset({"team_gen": teams})
    assert env.get_avail_agent_actions(3)[FIRST_TARGET:] == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (
            [STOP, STOP, FIRST_TARGET],
            r"agent 2 cannot take action 6: it may take only \[1, 2, 3, 4, 5\]",
        ),
        ([NO_OP, STOP, STOP], "agent 0 cannot take action 0"),
        ([STOP, -1, 99], "agent 1 cannot take action -1"),
        ([STOP, STOP], "needs 3 actions"),
        ([[STOP, STOP]] * 3, "need the shape"),
        ([STOP, STOP, 1.5], "whole numbers"),
    ],
)
def test_a_bad_action_is_refused_and_changes_nothing(actions, message):
    env, twin = StarCraft2Env("3m", seed=0), StarCraft2Env("3m", seed=0)
    env.reset(), twin.reset()
    with pytest.raises(ValueError, match=message):
        env.step(actions)
    env.step([4] * 3), twin.step([4] * 3)
    assert np.array_equal(env.get_state(), twin.get_state())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: StarCraft2Env("2s3x"), "Did you mean '2s3z'"),
        (lambda: StarCraft2Env(obs_all_helth=True), "Did you mean 'obs_all_health'"),
        (lambda: StarCraft2Env(step_mul=0), "step_mul must be a whole number from 1"),
        (lambda: StarCraft2Env(reward_sparse="no"), "must be True or False"),
        (lambda: StarCraft2Env("10gen_zerg"), "needs a capability_config"),
        (lambda: smacv2(map_name="10gen_zerg"), "unknown zerg unit 'marine'"),
        (lambda: smacv2(capability_config=CONFIG | {"health": {}}), "'health' is not one of"),
        (lambda: smacv2(capability_config=CONFIG | {"n_units": 999}), "can have 384 together"),
        (lambda: SmacVecEnv("3m", 0), "count must be from 1"),
    ],
)
def test_a_bad_keyword_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_scenario_file_that_is_a_fight_is_a_map(tmp_path):
    own = '[[units]]\nside = "own"\ntype = "Roach"\ncount = 3\nat = [4, 8]\n'
    enemy = '[[units]]\nside = "enemy"\ntype = "{}"\nat = [9, 8]\n'
    (file := tmp_path / "mine.toml").write_text(
        own + enemy.format("Zealot") + enemy.format("Marine")
    )
    env = StarCraft2Env(file, seed=0)
    assert (env.unit_type_bits, env.shield_bits_ally, env.shield_bits_enemy) == (2, 0, 1)
    assert play(env)[1] == {"battle_won": True, "dead_allies": 0, "dead_enemies": 2}
    file.write_text('cleared = "respawn"\n' + file.read_text())
    with pytest.raises(ScenarioError, match="not one fight"):
        StarCraft2Env(file)


@pytest.mark.parametrize(
    "make",
    [
        lambda: smacv2(conic_fov=True),
        lambda: StarCraft2Env("MMM", heuristic_ai=True, step_mul=16, move_amount=3),
    ],
)
def test_it_draws_itself_and_saves_a_replay_that_plays_the_same(make, cli):
    env = make()
    env.seed(0)
    play(env)
    states, info = play(env)
    assert env.render("rgb_array").shape == (540, 960, 3)
    env.reset()
    first, second = env.save_replay(), env.save_replay()
    replay = read_replay(first)
    assert first != second and check(replay).diverges_at is None
    assert len(replay.actions) == len(states) - 1
    dead = info["dead_allies"] + info["dead_enemies"]
    assert replay.frames.unit_counts[-1] == env.n_agents + env.n_enemies - dead
    assert cli("replay", first, "--render", "still.png").status == 0


def test_the_window_shows_the_picture(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    (env := StarCraft2Env("3m")).reset()
    env.render()
    pygame = sys.modules["pygame"]
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert np.array_equal(shown, env.render("rgb_array"))
    env.close()


@pytest.mark.parametrize("name", ["3m", "zerg_5_vs_5"])
def test_the_first_of_many_games_is_the_single_game(name):
    many, one = SmacVecEnv(name, 3), StarCraft2Env(name, seed=4)
    step = many.reset(4)
    for _ in range(3):
        one.reset()
        is_over = False
        while not is_over:
            assert np.array_equal(step.observations[0], one.get_obs())
            actions = last_available(step.available)
            reward, is_over, info = one.step(actions[0])
            assert many.step(actions) is step
            assert (step.reward[0], step.dead_allies[0]) == (
                np.float32(reward),
                info["dead_allies"],
            )
            assert (step.terminated[0] | step.truncated[0], step.won[0]) == (
                is_over,
                info["battle_won"],
            )
        assert np.array_equal(step.final_state[0], one.get_state())
    step = many.reset(4)  # so that the agent is alive
    with pytest.raises(AssertionError, match="agent 0 of game 2 cannot take action 99"):
        many.step(np.where(np.arange(3)[:, None] < 2, last_available(step.available), 99))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["2s3z", "terran_5_vs_5"])
def test_it_passes_pettingzoos_own_tests(name):
    parallel_api_test(parallel_env(map_name=name), num_cycles=300)
    parallel_seed_test(lambda: parallel_env(map_name=name))


def test_pettingzoos_agents_are_named_by_type_and_told_of_an_unavailable_action():
    env = parallel_env(map_name="2s3z")
    env.reset(seed=0)
    assert env.agents == ["stalker_0", "stalker_1", "zealot_0", "zealot_1", "zealot_2"]
    infos = env.step(dict.fromkeys(env.agents, STOP) | {"zealot_1": FIRST_TARGET})[-1]
    assert [name for name in infos if not infos[name]["was_available"]] == ["zealot_1"]


@pytest.mark.parametrize(("flags", "status"), [(["--fast-smac"], 0), ([], 1)])
def test_fast_smac_stands_in_for_packages_that_are_not_installed(cli, flags, status):
    program = (
        "import sys\n"
        "from smac.env import MultiAgentEnv, StarCraft2Env\n"
        "from smac.env.starcraft2.maps import get_map_params, smac_maps\n"
        "from smacv2.env.starcraft2.wrapper import StarCraftCapabilityEnvWrapper\n"
        "assert len(StarCraft2Env(map_name='8m').reset()[0]) == 8\n"
        "assert len(smac_maps.get_smac_map_registry()) == 23 and 'torch' not in sys.modules\n"
        "assert list(get_map_params('MMM2').values()) == [10, 12, 180, 'T', 'T', 3, 'MMM']\n"
    )
    assert cli("with-sim", *flags, "--", sys.executable, "-c", program).status == status


def test_with_sim_adds_a_file_to_smacs_maps(cli):
    Path("smac/env/starcraft2/maps").mkdir(parents=True)
    registry = "map_param_registry = {}\nclass SMACMap: pass\n"
    Path("smac/env/starcraft2/maps/smac_maps.py").write_text(registry)
    file = Path(__file__).parents[2] / "examples" / "4m_vs_5m.toml"
    their_code = (
        "import os; from smac.env.starcraft2.maps import smac_maps as maps\n"
        "entry = maps.map_param_registry['4m_vs_5m']\n"
        "assert list(entry.values()) == [4, 5, 70, 'T', 'T', 0, 'marines']\n"
        "name = maps.SMACMap.__subclasses__()[0].filename\n"
        "assert os.path.isfile(f\"{os.environ['SC2PATH']}/Maps/SMAC_Maps/{name}.SC2Map\")\n"
    )
    ours = (
        "from smac.env import StarCraft2Env as Env; assert Env(map_name='4m_vs_5m').n_agents == 4"
    )
    for flags, program in (([], their_code), (["--fast-smac"], ours)):
        command = sys.executable, "-c", program
        assert cli("with-sim", *flags, "--smac-map", file, "--", *command).status == 0
    refused = cli("with-sim", "--smac-map", file.with_name("defense_armored.toml"), "--", *command)
    assert "Add --fast-smac" in refused.err
