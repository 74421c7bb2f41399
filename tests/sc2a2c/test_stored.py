"""Files of every released format, each written by the release that introduced it, still open."""

import json
import shutil
from pathlib import Path

import pytest
import torch

import sc2a2c
from sc2a2c.envs.interface import Action, Observation, allocate_observation
from sc2a2c.envs.sc2.install import STAND_IN_BUILD, STAND_IN_MARKER, executable_in
from sc2a2c.envs.server.installation import write_script
from sc2a2c.envs.spec import ARGUMENT
from sc2a2c.rendering.storyboard import storyboard_of
from sc2a2c.replays.file import read_replay
from sc2a2c.storage.load import read_trained
from sc2a2c.storage.logger import read_metrics
from sc2a2c.storage.run_folder import RunFolder

STORED = Path(__file__).parent / "stored"
CHECKPOINT = "checkpoints/step-0000000480.pt"


@pytest.mark.parametrize(("version", "updates"), [(1, 30), *((v, 60) for v in range(2, 7))])
def test_a_run_evaluates_and_resumes(cli, version, updates):
    run = RunFolder(Path(shutil.copytree(STORED / f"run-v{version}", "old")))
    stored = torch.load(run.path / CHECKPOINT)
    assert stored["format_version"] == version
    torch.testing.assert_close(run.read_latest().weights, stored["weights"])
    assert cli("eval", run.path, "--episodes", 1).status == 0
    assert cli("train", "--resume", "--out", run.path, "--steps", 481).status == 0
    assert [row["steps"] for row in read_metrics(run.metrics)][-2:] == [480, 480 + 480 // updates]
    assert run.read_latest().optimizer["state"][0]["step"] == updates + 1


def judge_a_marine_and_a_beacon(policy):
    """The value, the log-probabilities of a move and of its pixel, and the function's entropy."""
    spec = policy.network.spec
    seen = allocate_observation(spec, 1)
    seen.units[0, :2, :8] = [48, 1, 5.2, 7.9, 0.375, 45, 45, 1], [317, 3, 16.5, 13.4, 1.5, 0, 0, 0]
    seen.unit_count[:], seen.available[:], seen.clock[:] = 2, True, 0.3
    arguments = torch.full((1, 1, len(spec.argument_names)), -1)
    arguments[..., ARGUMENT.screen], arguments[..., ARGUMENT.queued] = 4 * 8 + 5, 0
    move = Action(torch.tensor([[spec.function_names.index("Move_screen")]]), arguments)
    tensors = Observation(*(torch.from_numpy(part)[None] for part in seen))
    distribution, output, _ = policy(tensors, torch.ones(1, 1, dtype=torch.bool), ())
    heads = distribution.heads(move)
    return [output.value.item(), *heads.log_prob[0, 0, :2].tolist(), heads.entropy[0, 0, 0].item()]


@pytest.mark.parametrize(
    ("version", "at_cd6fdb6"),
    [
        (1, [0.175466, -1.079851, -2.159821, 1.09667]),
        (2, [0.157765, -0.953227, -0.798207, 0.927182]),
    ],
)
def test_a_checkpoint_gives_the_probabilities_of_its_release(version, at_cd6fdb6):
    policy = read_trained(STORED / f"run-v{version}", "cpu").policy
    assert judge_a_marine_and_a_beacon(policy) == pytest.approx(at_cd6fdb6, abs=1e-5)


@pytest.mark.parametrize("version", [1, 2])
def test_a_checkpoint_picks_its_unit_features_by_name(cli, version):
    """As if the table had gained a feature since, and had been reordered."""
    run = Path(shutil.copytree(STORED / f"run-v{version}", "old"))
    before = sc2a2c.evaluate(run, episodes=3).scores
    saved = torch.load(run / CHECKPOINT)
    names = saved["spec"]["unit_features"] = saved["spec"]["unit_features"][-2::-1]
    torch.save(saved, run / CHECKPOINT)
    assert (sc2a2c.evaluate(run, episodes=3).scores, sum(before) > 0) == (before, True)
    assert cli("train", "--resume", "--out", run, "--steps", 481).status == 0
    assert cli("train", "--init_from", run, "--steps", 1, "--envs", 2, "--out", "new").status == 0
    assert sc2a2c.load(run).spec.unit_features == sc2a2c.load("new").spec.unit_features == (*names,)


@pytest.mark.parametrize(
    ("name", "units"), [("DefeatRoaches-v1.sc2a2c", 13), ("MoveToBeacon-v1-sc2.sc2a2c", 2)]
)
def test_a_replay_opens(cli, name, units):
    replay = read_replay(STORED / name)
    assert (replay.header.map, replay.header.score) == (name.split("-")[0], replay.rewards.sum())
    assert len(storyboard_of(replay).scenes[0].figures) == units
    assert cli("replay", STORED / name, "--agent", "pretrained").status == 0


def test_a_stand_in_of_the_first_format_is_renewed_and_plays_its_replay(cli, stand_in):
    (stand_in.folder / STAND_IN_MARKER).write_text('{"format_version": 1}\n')
    program = executable_in(stand_in.folder, STAND_IN_BUILD)
    write_script(program, "from envs.server.launch import main; main()")
    result = cli("replay", STORED / "MoveToBeacon-v1-simulator.SC2Replay", "--json")
    assert ("Renewed the stand-in" in result.err, json.loads(result.out)["score"]) == (True, 30)
    assert "sc2a2c.envs.server.launch" in program.read_text()
    assert "Renewed" not in cli("doctor").err
