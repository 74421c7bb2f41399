import copy
import pickle
import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import sc2a2c.gym  # noqa: F401
from sc2a2c.config.game import MAP_NAMES
from sc2a2c.envs.spec import UNIT
from sc2a2c.envs.tables import MINIMAP_LAYERS, SCREEN_LAYERS
from sc2a2c.errors import UserError
from sc2a2c.playing.gym_format import from_dict

ROOT = Path(__file__).parents[2]
LONG = {"step_loops": 240}  # so that an episode of two minutes has 8 steps
SIZES = {
    "MoveToBeacon": [3, 32, 32, 2, 2],
    "CollectMineralShards": [3, 32, 32, 2, 2],
    "FindAndDefeatZerglings": [5, 32, 32, 32, 32, 2, 2],
    "DefeatRoaches": [4, 32, 32, 2, 2],
    "DefeatZerglingsAndBanelings": [5, 32, 32, 2, 4, 2],
    "CollectMineralsAndGas": [9, 32, 32, 2, 4, 4],
    "BuildMarines": [8, 32, 32, 2, 4, 4],
}
DUEL = """
seconds = 30
size = [22, 16]
cleared = "win"
units = [
    { side = "own", type = "Stalker", count = 3, at = [8, 8] },
    { side = "enemy", type = "Zergling", count = 1, within = [12, 6, 14, 10], attack = [8, 8] },
]
score = { win = 20, kill = 5 }
"""


def make(map_name="MoveToBeacon", **settings):
    return gymnasium.make(f"sc2a2c.gym:sc2a2c/{map_name}-v0", **settings)


def make_vec(count, map_name="MoveToBeacon", **settings):
    return gymnasium.make_vec(f"sc2a2c/{map_name}-v0", count, **settings)


def walk_to_the_beacon(observation):
    """Parts: the function, x, y, queued and select_add."""
    points = (observation["units"][..., 1, 2:4] * 32 / 24).astype(int)
    function = 1 + observation["available"][..., 2:]
    return np.concatenate([function, points, 0 * points], -1)


def row(batch, index):
    return {name: array[index] for name, array in batch.items()}


def assert_same(first, second):
    np.testing.assert_equal(dict(first), dict(second))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("map_name", [*MAP_NAMES, "Scenario"])
def test_gymnasiums_checker_passes(map_name):
    path = {"path": "2s3z"} if map_name == "Scenario" else {}
    env = make(map_name, render_mode="rgb_array", screen_layers=["unit_type"], **path)
    check_env(env.unwrapped)


def test_the_released_environments_keep_their_spaces():
    sizes = {name: make(name).action_space.nvec.tolist() for name in MAP_NAMES}
    assert sizes == SIZES
    shapes = {name: space.shape for name, space in make().observation_space.items()}
    assert shapes == {
        "available": (3,), "camera": (4,), "clock": (1,), "last_action": (14,), "player": (11,),
        "unit_count": (1,), "units": (384, 15),
    }  # fmt: skip


def test_a_script_scores_through_gymnasium_and_the_vector_agrees():
    env, vector = make(render_mode="rgb_array"), make_vec(3, render_mode="rgb_array")
    (observation, _), (batch, _), total = env.reset(seed=4), vector.reset(seed=4), 0
    assert env.unwrapped.action_masks().tolist() == [True, True, False] + [True] * 68
    for _ in range(240):
        assert vector.observation_space.contains(batch)
        observation, reward, terminated, truncated, info = env.step(walk_to_the_beacon(observation))
        batch, rewards, _, all_truncated, infos = vector.step(walk_to_the_beacon(batch))
        assert (reward, truncated) == (rewards[0], all_truncated[0])
        total += reward
        if total == 5 and reward:
            np.testing.assert_array_equal(env.render(), vector.render()[0])
            assert not np.array_equal(env.render(), vector.render()[1])
    assert (terminated, truncated, info["score"], total > 20) == (False, True, total, True)
    assert not np.array_equal(env.render(), vector.render()[0])  # which shows the next episode
    assert_same(infos["final_obs"][0], observation)
    assert (batch["clock"].max(), vector.action_masks().shape) == (0, (3, 71))
    # Without a reset, the single environment plays on in the next episode too.
    action = walk_to_the_beacon(batch)
    assert_same(env.step(action[0])[0], row(vector.step(action)[0], 0))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("build", [make, lambda **settings: make_vec(2, **settings)])
def test_a_copy_plays_on_as_the_original_does_and_apart_from_it(build, duplicate):
    def finish(env, observation):
        for _ in range(7):
            observation, _, _, truncated, info = env.step(walk_to_the_beacon(observation))
        return dict(observation), truncated, info["score"], env.render()

    env = build(render_mode="rgb_array", **LONG)
    observation = env.step(walk_to_the_beacon(env.reset(seed=1)[0]))[0]
    env.render()
    copied = finish(duplicate(env), observation)
    np.testing.assert_equal(copied, finish(env, observation))
    assert (np.all(copied[1]), np.min(copied[2]) > 3) == (True, True)


@pytest.mark.parametrize(("x", "y"), [(40, 3), (3, 40), (32, 0), (-1, 3), (40, -1), (3, -1)])
def test_a_click_off_the_screen_is_a_no_op(x, y):
    (env := make()).reset(seed=0)
    env.step([1, 0, 0, 0, 0])
    assert env.step([2, x, y, 0, 0])[0]["last_action"][:2].tolist() == [0, -1]
    assert env.step([2, 31, 3, 0, 0])[0]["last_action"][:2].tolist() == [2, 3 * 32 + 31]


def test_a_list_of_seeds_starts_each_as_a_single_one_and_a_mask_spares_the_rest():
    env, vector = make(), make_vec(3)
    batch, _ = vector.reset(seed=[7, 3, 7])
    for index, seed in enumerate([7, 3, 7]):
        assert_same(row(batch, index), env.reset(seed=seed)[0])
    before = vector.step(walk_to_the_beacon(batch))[0]
    mask = np.array([False, True, True])
    after, _ = vector.reset(seed=[1, 5, None], options={"reset_mask": mask})
    assert_same(row(after, 0), row(before, 0))
    assert_same(row(after, 1), env.reset(seed=5)[0])
    assert (after["clock"][:, 0] == 0).tolist() == mask.tolist()
    with pytest.raises(ValueError, match="or 3 of them"):
        vector.reset(seed=[1, 2])
    with pytest.raises(ValueError, match="reset_mask must be a bool array"):
        vector.reset(options={"reset_mask": [0, 1]})


def test_next_step_autoreset_plays_the_same_episodes_one_step_later():
    same, later = make_vec(2, **LONG), make_vec(2, autoreset_mode=AutoresetMode.NEXT_STEP, **LONG)
    assert (same.metadata["autoreset_mode"], later.metadata["autoreset_mode"]) == (
        AutoresetMode.SAME_STEP,
        AutoresetMode.NEXT_STEP,
    )
    batch, _ = same.reset(seed=2)
    later.reset(seed=2)
    for step in range(1, 18):
        action = walk_to_the_beacon(batch)
        batch, rewards, _, truncated, info = same.step(action)
        seen, *rest, other_info = later.step(action)
        np.testing.assert_equal(rest, [rewards, [False] * 2, [step % 8 == 0] * 2])
        if truncated.all():
            assert_same(row(seen, 1), info["final_obs"][1])
            assert other_info["score"].tolist() == info["final_info"]["score"].tolist()
            seen, *rest, other_info = later.step(action)
            assert not np.any([*rest, other_info["score"]])
        assert_same(seen, batch)


def test_gymnasiums_wrappers_take_the_next_step_mode():
    wrappers = gymnasium.wrappers.vector
    vector = make_vec(2, autoreset_mode="NextStep", max_units=2, **LONG)
    flat = wrappers.RecordEpisodeStatistics(wrappers.FlattenObservation(vector))
    flat.reset(seed=0)
    for _ in range(17):
        batch, *_, info = flat.step(flat.action_space.sample())
    assert (batch.shape, info["episode"]["l"].tolist()) == ((2, 64), [8, 8])


def test_without_autoreset_an_ended_episode_must_be_reset():
    (vector := make_vec(2, autoreset_mode="disabled", **LONG)).reset(seed=0)
    idle = np.zeros((2, 5), int)
    vector.step(idle)
    vector.reset(options={"reset_mask": np.array([False, True])})
    for _ in range(7):
        truncated = vector.step(idle)[3]
    with pytest.raises(RuntimeError, match=r"environments \[0\] have ended.*reset_mask"):
        vector.step(idle)
    vector.reset(options={"reset_mask": truncated})
    assert vector.step(idle)[0]["clock"][:, 0].tolist() == [1 / 8, 1]


@pytest.mark.parametrize("map_name", ["BuildMarines", "DefeatRoaches"])
def test_scaled_observations_lie_in_their_space_and_keep_their_order(map_name):
    layers = {"screen_layers": list(SCREEN_LAYERS), "minimap_layers": list(MINIMAP_LAYERS)}
    plain, scaled = (make(map_name, scaled=flag, res=16, **layers) for flag in (False, True))
    plain.reset(seed=0), scaled.reset(seed=0), plain.action_space.seed(0)
    for _ in range(20):
        action = plain.action_space.sample()
        raw, seen = plain.step(action)[0], scaled.step(action)[0]
        assert scaled.observation_space.contains(seen)
        for name in raw:
            np.testing.assert_array_equal(np.sign(seen[name]), np.sign(raw[name]))
    assert (
        max(
            abs(space.high).max()
            for space in scaled.observation_space.values()
            if hasattr(space, "high")
        )
        == 1
    )
    np.testing.assert_allclose(seen["units"][:, UNIT.x], raw["units"][:, UNIT.x] / 24, rtol=1e-6)
    for column in (UNIT.unit_type, UNIT.health, UNIT.radius):
        ranks = (np.unique(one["units"][:, column], return_inverse=True)[1] for one in (raw, seen))
        np.testing.assert_array_equal(*ranks)
    with pytest.raises(UserError, match="unscaled"):
        from_dict(seen, seen.spec)


def test_a_scenario_file_plays_with_every_unit_feature_and_reports_a_win():
    (path := Path("mon duel é.TOML")).write_text(DUEL)
    env, vector = make("Scenario", path=path), make_vec(2, "Scenario", path=str(path))
    path.unlink()
    (observation, _), _ = env.reset(seed=0), vector.reset(seed=0)
    assert observation["units"].shape == (384, len(UNIT))
    assert observation["units"][0, [UNIT.unit_type, UNIT.shield]].tolist() == [74, 80]
    idle, terminated, truncated = np.zeros(env.action_space.shape, int), False, False
    while not (terminated or truncated):
        *_, terminated, truncated, info = env.step(idle)
        infos = vector.step(np.stack([idle, idle]))[-1]
    assert (terminated, info) == (True, {"score": 25, "is_success": True})
    assert infos["final_info"]["is_success"][0]


@pytest.mark.parametrize(
    ("map_name", "settings", "message"),
    [
        ("Scenario", {}, "path="),
        ("Scenario", {"path": "nowhere.toml"}, "nowhere.toml"),
        ("MoveToBeacon", {"path": "2s3z"}, "Scenario-v0"),
        ("MoveToBeacon", {"autoreset_mode": "never"}, "SameStep, NextStep or Disabled"),
    ],
)
def test_a_mistake_names_the_fix(map_name, settings, message):
    with pytest.raises(Exception, match=message):
        make_vec(1, map_name, **settings)


def test_the_sb3_environment_agrees_with_sb3s_own_over_single_environments():
    pytest.importorskip("sb3_contrib")
    from sb3_contrib.common.maskable.utils import get_action_masks
    from stable_baselines3.common.env_util import make_vec_env

    from sc2a2c.gym.sb3 import SimVecEnv

    ours = SimVecEnv("MoveToBeacon", 3, seed=5, scaled=False, **LONG)
    theirs = make_vec_env(lambda: make(**LONG), 3, seed=5)
    assert_same(batch := ours.reset(), theirs.reset())
    for step in range(1, 9):
        np.testing.assert_array_equal(get_action_masks(ours), get_action_masks(theirs))
        action = walk_to_the_beacon(batch)
        (batch, *results, infos), (seen, *expected, their_infos) = (
            envs.step(action) for envs in (ours, theirs)
        )
        np.testing.assert_equal(results, expected)
        if step < 8:
            assert_same(batch, seen)
    for info in (*infos, *their_infos):
        del info["episode"]["t"]
    np.testing.assert_equal(infos, their_infos)
    assert (infos[0]["episode"]["r"] > 3, batch["clock"].max()) == (True, 0)


@pytest.mark.slow
def test_the_examples_in_the_docs_and_the_maskable_ppo_example_run():
    pytest.importorskip("sb3_contrib")
    page = (ROOT / "docs/gymnasium.md").read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)).replace("10_000", "1"), {})
    command = [sys.executable, ROOT / "examples/maskable_ppo.py", "1024"]
    assert "Simulator score" in subprocess.check_output(command, text=True)
