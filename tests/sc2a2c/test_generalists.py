import json
from pathlib import Path

import pytest

from sc2a2c.replays.file import read_replay
from tests.sc2a2c.test_training import latest, same_weights

QUICK = "--envs", 4, "--rollout", 8, "--eval_seconds", 0, "--anneal_steps", "100k"
KITING = Path(__file__).parents[2] / "examples" / "kiting.toml"
CONTROLS = pytest.mark.parametrize("control", ["functions", "units"])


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
        (["train", "--env", "sc2"], "only on the simulator"),
        (["train", "--opponent", "self"], "is for one player"),
        (["train", "--preset", "tuned"], "for one fixed map"),
        (["play"], "draws its teams for agents"),
    ],
)
def test_what_needs_a_fixed_map_is_refused(cli, flags, cause):
    result = cli(*flags, "--map", "generated")
    assert result.status != 0 and cause in result.err and not Path("runs").exists()
