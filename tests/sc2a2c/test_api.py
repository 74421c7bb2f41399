import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

import sc2a2c
from sc2a2c.config.schema import MAP_NAMES
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.evaluation.evaluate import play

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/python.md").read_text("utf-8")


def make(map_name="MoveToBeacon", **settings):
    return gymnasium.make(f"sc2a2c.gym:sc2a2c/{map_name}-v0", **settings)


@pytest.mark.slow
def test_the_examples_in_the_docs_run_with_a_notebooks_arguments():
    code = "\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL))
    code = re.sub(r"steps=[\d_]+", "steps=2000", code)
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{code}"]
    subprocess.run([*command, "-f", "kernel.json", "--help"], check=True)
    with pytest.raises(sc2a2c.UserError, match="pass it as network="):
        sc2a2c.evaluate("runs/own")


def test_every_public_name_is_documented():
    assert [name for name in sc2a2c.__all__ if f"`{name}" not in PAGE] == []
    assert all(callable(getattr(sc2a2c, name)) for name in sc2a2c.__all__)


def test_the_functions_do_what_the_commands_do(run):
    threads = torch.get_num_threads()
    settings = {"envs": 4, "res": 12, "width": 8, "device": "CPU", "threads": 1}
    ours = sc2a2c.train("movetobeacon", steps=1280.0, **settings)
    assert (ours.path, ours.steps, ours.simulated) == (Path("runs/MoveToBeacon-1"), 1280, True)
    scores = sc2a2c.evaluate(ours, episodes=2, threads=2, device="cpu").scores
    assert torch.get_num_threads() == threads
    agent = sc2a2c.load(run / "checkpoints/step-0000001280.pt", seed=1, device="cpu")
    assert play(SimEnv(agent.map, agent.spec, 2), agent, 2, 1) == scores


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sc2a2c.train("MoveToBeacon", learnin_rate=1), "Did you mean 'learning_rate'"),
        (lambda: sc2a2c.train("MoveToBeacon", network=lambda spec: None), "must build"),
        (lambda: sc2a2c.train("MoveToBeacon", network=print, algo="qcritic"), "critic's heads"),
        (lambda: sc2a2c.evaluate(agent="random", map="Beacon"), "MoveToBeacon"),
        (lambda: sc2a2c.load("nowhere"), "no run or checkpoint"),
    ],
)
def test_mistakes_raise_one_kind_of_error(call, message):
    with pytest.raises(sc2a2c.UserError, match=message):
        call()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("map_name", MAP_NAMES)
def test_gymnasiums_checker_passes(map_name):
    check_env(make(map_name, render_mode="rgb_array", screen_layers=["unit_type"]).unwrapped)


def walk_to_the_beacon(observation):
    """Parts: the function, x, y, queued and select_add."""
    points = (observation["units"][..., 1, 2:4] * 32 / 24).astype(int)
    function = 1 + observation["available"][..., 2:]
    return np.concatenate([function, points, 0 * points], -1)


def test_a_script_scores_through_gymnasium_and_the_vector_agrees():
    env = make(render_mode="rgb_array")
    vector = gymnasium.make_vec("sc2a2c/MoveToBeacon-v0", 3, render_mode="rgb_array")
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
    np.testing.assert_array_equal(infos["final_obs"][0]["units"], observation["units"])
    assert (batch["clock"].max(), vector.action_masks().shape) == (0, (3, 71))


@pytest.mark.slow
def test_the_maskable_ppo_example_runs():
    pytest.importorskip("sb3_contrib")
    command = [sys.executable, ROOT / "examples/maskable_ppo.py", "1024"]
    assert "Simulator score" in subprocess.check_output(command, text=True)
