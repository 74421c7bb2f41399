"""A run that shares its environments among processes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import torch

import sc2a2c
from sc2a2c.agents.stopwatch import ACTIVITIES
from sc2a2c.config.schema import resolve
from sc2a2c.config.user_code import UserCode
from sc2a2c.storage.logger import read_metrics
from sc2a2c.storage.run_folder import RunFolder
from sc2a2c.training import shards
from tests.sc2a2c.test_processes import ROOT, posix_only, started, wait_for

TWO = "--envs", 33, "--threads", 2, "--rollout", 4, "--step_loops", 64
STEPS = 33 * 4 * 10


def latest(folder):
    return RunFolder(Path(folder)).read_latest()


def assert_same_weights(first, second):
    torch.testing.assert_close(latest(first).weights, latest(second).weights, atol=0, rtol=0)


@pytest.mark.parametrize(
    ("settings", "cores", "count"),
    [
        ({}, 2, 2),
        ({}, 1, 1),
        ({}, 64, 8),
        ({"threads": 1}, 4, 1),
        ({"threads": 12}, 4, 12),
        ({"envs": 50}, 4, 3),
        ({"envs": 31}, 4, 1),
        ({"envs": 64, "minibatches": 32}, 4, 2),
        ({"network": "fullyconv"}, 4, 1),
        ({"env": "sc2", "envs": 64}, 4, 1),
    ],
)
def test_the_number_of_shards(monkeypatch, settings, cores, count):
    monkeypatch.setattr(shards, "usable_cores", lambda: cores)
    config = resolve({"map": "MoveToBeacon", "preset": "tuned"}, settings)
    assert shards.count_shards(config, UserCode(), torch.device("cpu")) == count
    assert shards.count_shards(config, UserCode(), torch.device("cuda")) == 1
    assert shards.count_shards(config, UserCode(reward=print), torch.device("cpu")) == 1


def exchange(ranks):
    total = ranks.sum(torch.tensor([1.0, ranks.rank]))
    return ranks.gather((total.tolist(), ranks.own_envs(8), ranks.broadcast(f"of {ranks.rank}")))


def fail(ranks):
    raise ZeroDivisionError("in a follower")


def test_every_shard_gets_the_same_sums():
    with shards.started(3, exchange) as ranks:
        assert exchange(ranks) == [([3, 3], envs, "of 0") for envs in (2, 3, 3)]


def test_a_followers_error_is_raised_in_the_first():
    with shards.started(2, fail) as ranks, pytest.raises(ZeroDivisionError, match="In shard 1"):
        exchange(ranks)


@pytest.mark.parametrize("more", [[], ["--algo", "ppo", "--recurrent"], ["--algo", "reinforce"]])
def test_resuming_gives_the_weights_of_an_unbroken_run(cli, tiny, more):
    before = set(psutil.Process().children())
    assert "2 cores" in cli("train", *tiny, *TWO, *more, "--steps", STEPS, "--out", "whole").err
    cli("train", *tiny, *TWO, *more, "--steps", 300, "--out", "parts")
    assert cli("train", "--resume", "--steps", STEPS, "--out", "parts").status == 0
    assert_same_weights("whole", "parts")
    assert latest("whole").counters.recent_scores == latest("parts").counters.recent_scores
    assert set(psutil.Process().children()) == before


def test_the_steps_of_all_count_and_the_time_is_accounted_for(cli, tiny):
    cli("train", *tiny, *TWO, "--steps", STEPS, "--out", "run")
    assert (latest("run").counters.steps, latest("run").counters.updates) == (STEPS, 10)
    row = read_metrics(Path("run/metrics.jsonl"))[-1]
    shares = [row[f"time/{activity}"] for activity in ACTIVITIES]
    assert (sum(shares), min(shares) > 0) == (pytest.approx(1), True)


def test_a_run_goes_on_with_another_number_of_cores(cli, tiny):
    cli("train", *tiny, *TWO, "--steps", 300, "--out", "run")
    for turn, threads in enumerate([1, 2], 1):
        flags = "--threads", threads, "--steps", turn * STEPS
        assert "new ones start" in cli("train", "--resume", "--out", "run", *flags).err
        assert latest("run").counters.steps == turn * STEPS


def test_a_callback_stops_every_shard():
    seen = []
    settings = {"envs": 32, "threads": 2, "rollout": 2, "eval_seconds": 0, "device": "cpu"}
    sc2a2c.train(
        "MoveToBeacon", out="run", callback=lambda m: seen.append(m) or len(seen) < 3, **settings
    )
    assert [metrics["steps"] for metrics in seen] == [64, 128, 192]


@pytest.mark.slow
def test_spawned_shards_give_the_same_run_and_do_not_repeat_the_script(cli, tiny):
    """As on macOS and Windows."""
    flags = [*map(str, ["train", *tiny, *TWO, "--steps", STEPS, "--out"])]
    Path("script.py").write_text(
        "import types; from sc2a2c.cli import main; from sc2a2c.training import shards\n"
        "import sys; print('begun')\n"
        "shards.sys = types.SimpleNamespace(platform='darwin', modules=sys.modules)\n"
        f"main({[*flags, 'spawned']!r})"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True).count("begun") == 1
    cli(*flags, "forked")
    assert_same_weights("spawned", "forked")


@posix_only
@pytest.mark.parametrize("victim", ["terminal", "first", "follower"])
@pytest.mark.slow
def test_no_process_outlives_a_run(tiny, victim):
    command = ROOT / "run.py", "train", *tiny, *TWO, "--steps", 0, "--out", "run"
    with started(*command, start_new_session=True) as process:
        wait_for(Path("run/checkpoints/best.pt").exists)
        follower = psutil.Process(process.pid).children()[-1]
        if victim == "terminal":
            os.killpg(process.pid, signal.SIGINT)
        else:
            (process if victim == "first" else follower).kill()
        output = process.communicate(timeout=60)[0]  # which waits for every holder of the pipe
    expected = {"terminal": "Stopped and saved", "first": "", "follower": "processes was ended"}
    assert (expected[victim] in output, "Traceback" in output) == (True, False)
    with RunFolder(Path("run")).locked():
        assert latest("run").counters.steps > 0
