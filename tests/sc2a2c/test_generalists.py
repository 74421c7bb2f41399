import json
from pathlib import Path

import pytest
import torch

import sc2a2c
from sc2a2c.replays.file import read_replay
from sc2a2c.smac import StarCraft2Env
from tests.sc2a2c.test_training import latest, same_weights

QUICK = (
    "--envs",
    4,
    "--rollout",
    8,
    "--minibatches",
    1,
    "--eval_seconds",
    0,
    "--anneal_steps",
    "100k",
)
KITING = Path(__file__).parents[2] / "examples" / "kiting.toml"
CONTROLS = pytest.mark.parametrize("control", ["functions", "units"])


@pytest.mark.slow
@CONTROLS
def test_resuming_on_generated_scenarios_gives_an_unbroken_run(cli, control):
    flags = "--map", "Generated", "--control", control, *QUICK
    cli("train", *flags, "--steps", 960, "--out", "whole")
    cli("train", *flags, "--steps", 480)
    assert latest("runs/generated-1").counters.episodes > 0
    assert cli("train", "--resume", "--map", "generated", "--steps", 960).status == 0
    assert same_weights("whole", "runs/generated-1")


@CONTROLS
def test_a_replay_holds_its_own_scenario_and_gives_its_score(cli, control):
    flags = "--map", "generated", "--control", control, "--episodes", 12, "--replays", "kept"
    scores = json.loads(cli("eval", "--agent", "random", *flags, "--json").out)["scores"]
    headers = [read_replay(path).header for path in Path("kept").iterdir()]
    assert sorted(header.score for header in headers) == pytest.approx(sorted(scores), abs=1e-4)
    assert len({header.scenario for header in headers}) == 12


def test_a_generated_scenario_can_be_saved_and_played(cli):
    Path("saved.toml").write_text(text := cli("maps", "generated", "--seed", 5).out)
    assert text == cli("maps", "generated", "--seed", 5).out != cli("maps", "generated").out
    assert cli("eval", "--agent", "idle", "--map", "saved.toml", "--episodes", 1).status == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["train", "--env", "sc2"], "the game has no map"),
        (["play"], "draws its teams for agents"),
    ],
)
def test_what_needs_a_fixed_map_is_refused(cli, flags, cause):
    result = cli(*flags, "--map", "generated")
    assert result.status != 0 and cause in result.err and not Path("runs").exists()


def test_there_is_a_generalist_for_each_control():
    for control in ("functions", "units"):
        agent = sc2a2c.load("generalist", control=control)
        assert (agent.map, bool(agent.spec.team)) == ("generated", control == "units")


def test_the_per_unit_generalist_kites_on_a_map_that_it_has_never_seen():
    assert sc2a2c.evaluate(agent="generalist", map="3s_vs_4z", episodes=8).win_rate >= 0.75
    env = StarCraft2Env("2s3z", seed=0)
    player, is_over = sc2a2c.load("generalist", control="units").as_smac(env), False
    env.reset()
    while not is_over:
        _, is_over, info = env.step(player.act(env.get_obs(), env.get_avail_actions()))
    assert info["battle_won"]


def test_the_other_generalist_plays_a_mini_game_that_it_has_never_seen():
    assert sc2a2c.evaluate(agent="generalist", map="MoveToBeacon", episodes=2).mean > 15


@pytest.mark.parametrize(
    ("flags", "control"),
    [
        (["--map", KITING], "functions"),
        (["--map", KITING, "--control", "units"], "units"),
        (["--map", f"{KITING},3m"], "units"),
    ],
)
def test_a_run_starts_from_the_generalist_of_its_control(cli, flags, control):
    cli("train", *flags, *QUICK, "--init_from", "generalist", "--steps", 1, "--lr", 0, "--out", "a")
    shipped = sc2a2c.load("generalist", control=control).network.state_dict()
    assert all(torch.equal(its, shipped[name]) for name, its in latest("a").weights.items())
