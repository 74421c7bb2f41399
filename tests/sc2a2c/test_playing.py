import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import sc2a2c
import sc2a2c.gym
from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.interface import Action, game_seeds
from sc2a2c.envs.sc2.compat import import_without_renderer
from sc2a2c.envs.sc2.protocol import features
from sc2a2c.envs.tables import make_spec
from sc2a2c.envs.translation import translate_action

ROOT = Path(__file__).parents[2]
SEED = 1  # of the episodes that `evaluate` plays by default


def load(map_name):
    return sc2a2c.load("pretrained", map=map_name, device="cpu", seed=SEED)


def evaluate(map_name, count):
    options = {"agent": "pretrained", "map": map_name, "device": "cpu"}
    return sc2a2c.evaluate(**options, episodes=count).scores


def play_in_gymnasium(env, act):
    """The score of each environment's first episode."""
    observation, _ = env.reset(seed=SEED)
    scores = np.nan
    while np.isnan(scores).any():
        observation, _, terminated, truncated, info = env.step(act(observation))
        scores = np.where(np.isnan(scores) & (terminated | truncated), info["score"], scores)
    return np.ravel(scores).tolist()


def play_in_pysc2(player, map_name, interface=None, step_mul=None, most_steps=0):
    sc2_env = import_without_renderer()
    from pysc2.env.run_loop import run_loop

    with sc2_env.SC2Env(
        map_name=map_name,
        players=[sc2_env.Agent(sc2_env.Race.terran)],
        agent_interface_format=interface or player.interface,
        step_mul=step_mul or player.step_mul,
        random_seed=int(game_seeds(SEED, 1)[0]),
    ) as env:
        run_loop([player], env, most_steps, max_episodes=1)
    return player.reward


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "map_name",
    ["CollectMineralShards", pytest.param("FindAndDefeatZerglings", marks=pytest.mark.slow)],
)
def test_an_agent_scores_in_gymnasium_what_it_scores_in_eval(map_name):
    agent, name = load(map_name), f"sc2a2c/{map_name}-v0"
    single = gymnasium.make(name, **agent.gym_settings)
    assert play_in_gymnasium(single, agent.act) == evaluate(map_name, 1)
    vector = gymnasium.make_vec(name, 2, **agent.gym_settings)
    # As plain dicts, which is what a wrapper may make of them.
    assert play_in_gymnasium(vector, lambda seen: agent.act(dict(seen))) == evaluate(map_name, 2)


def test_an_agent_plays_with_other_pixels_and_functions_and_says_so():
    env = gymnasium.make("sc2a2c/MoveToBeacon-v0", res=40, functions=["all"], max_units=2)
    with pytest.warns(UserWarning, match="has 40 pixels.*gym_settings"):
        assert play_in_gymnasium(env, load("MoveToBeacon").act)[0] > 20


def test_calls_are_translated_by_function_and_by_place():
    ours = make_spec(resolution=64, functions=["Attack_screen", "Move_screen"])
    theirs = make_spec(resolution=16, functions=["Move_screen"])
    arguments = np.full((2, 13), -1)
    arguments[:, 0], arguments[:, 3] = 9 * 64 + 63, 1
    functions, translated = translate_action(Action(np.array([2, 1]), arguments), ours, theirs)
    assert functions.tolist() == [1, 0]
    assert translated[:, :4].tolist() == [[2 * 16 + 15, -1, -1, 1], [-1] * 4]


def test_starts_are_read_from_the_observation_if_not_given():
    first, second = load("FindAndDefeatZerglings"), load("FindAndDefeatZerglings")
    env = Arena(first.map, first.spec, 2)
    for seed in (0, 1):  # its memory of the fog must not outlive an episode
        observation = env.reset(seed)
        for step in range(25):
            action = first.act(observation, np.full(2, step == 0))
            np.testing.assert_array_equal(second.act(observation).arguments, action.arguments)
            observation = env.step(action).observation


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({"minimap_layers": ["camera"]}, lambda seen: seen, "layers.*gym_settings"),
        ({"max_units": 0}, lambda seen: seen, "unit feature.*gym_settings"),
        ({"functions": ["select_army"]}, dict, "'available'.*gym_settings"),
        ({}, lambda seen: seen["player"], "not this ndarray"),
    ],
)
def test_an_observation_that_does_not_fit_names_the_fix(settings, change, message):
    agent = load("FindAndDefeatZerglings")
    env = gymnasium.make(f"sc2a2c/{agent.map}-v0", **agent.gym_settings | settings)
    with pytest.raises(sc2a2c.UserError, match=message):
        agent.act(change(env.reset(seed=0)[0]))


def test_an_agent_scores_in_pysc2s_run_loop_what_it_scores_in_eval(stand_in):
    name = "FindAndDefeatZerglings"  # which needs layers, the camera, the clock and a memory
    assert [play_in_pysc2(load(name).as_pysc2(), name)] == evaluate(name, 1)


def test_a_shipped_unet_scores_the_same_in_pysc2_without_the_unit_list(stand_in):
    name = "CollectMineralShards"
    player = sc2a2c.load("pretrained-unet", map=name, seed=SEED).as_pysc2()
    assert not (player.interface.use_feature_units or player.interface.use_raw_units)
    scores = sc2a2c.evaluate(agent="pretrained-unet", map=name, episodes=1).scores
    assert [play_in_pysc2(player, name)] == scores and scores[0] > 104


def test_a_shipped_unet_plays_in_gymnasium():
    agent = sc2a2c.load("pretrained-unet", map="MoveToBeacon")
    env = gymnasium.make("sc2a2c/MoveToBeacon-v0", **agent.gym_settings)
    observation, info = env.reset(seed=1)
    for _ in range(60):
        observation, *_, info = env.step(agent.act(observation))
    assert info["score"] >= 4


@pytest.mark.slow
def test_shorter_steps_than_the_agents_are_filled_with_no_ops(stand_in):
    player = load(name := "CollectMineralShards").as_pysc2()
    assert [play_in_pysc2(player, name, step_mul=player.step_mul // 2)] == evaluate(name, 1)


@pytest.mark.slow
def test_an_interface_without_units_names_the_flags(stand_in):
    interface = features.parse_agent_interface_format(feature_screen=84, feature_minimap=64)
    with pytest.raises(sc2a2c.UserError, match="--use_feature_units --feature_screen_size"):
        play_in_pysc2(load("MoveToBeacon").as_pysc2(), "MoveToBeacon", interface, most_steps=2)


@pytest.mark.slow
def test_the_shipped_agent_plays_from_pysc2s_command_line_and_can_be_watched(cli):
    flags = """--map MoveToBeacon --agent sc2a2c.PretrainedAgent --use_feature_units --norender
        --max_episodes 2"""
    program = [sys.executable, "-m", "pysc2.bin.agent", *flags.split()]
    command = [sys.executable, ROOT / "run.py", "with-sim", "--", *program]
    log = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stderr
    scores = [int(score) for score in re.findall(r"score: \[\D*(?:32\()?(\d+)", log)]
    assert len(scores) == 2
    assert min(scores) > 20
    (replay,) = Path().glob("**/*.SC2Replay")
    for episode, score in enumerate(scores, 1):
        assert cli("replay", replay, "--episode", episode, "--render", "a.html").status == 0
        assert re.findall(r'"score":(\d+)', Path("a.html").read_text("utf-8"))[-1] == str(score)
