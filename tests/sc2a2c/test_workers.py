"""A run that shares its environments among processes."""

import gc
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
from sc2a2c.config.preset import resolve
from sc2a2c.storage.logger import read_metrics
from sc2a2c.storage.run_folder import RunFolder
from sc2a2c.training import workers as local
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
        ({"network": "custom"}, 4, 4),
        ({"network": "fullyconv"}, 4, 1),
        ({"env": "sc2", "envs": 64}, 4, 1),
    ],
)
def test_the_number_of_workers(monkeypatch, settings, cores, count):
    monkeypatch.setattr(local, "usable_cores", lambda: cores)
    config = resolve({"map": "MoveToBeacon", "envs": 256}, settings)
    assert local.count_workers(config, torch.device("cpu")) == count
    assert local.count_workers(config, torch.device("cuda")) == 1


def exchange(workers):
    total = workers.sum(torch.tensor([1.0, workers.rank]))
    long = workers.gather("x" * 50_000 * workers.rank)
    own = total.tolist(), workers.share_of(8), workers.broadcast(f"of {workers.rank}")
    return workers.gather((*own, list(map(len, long))))


def fail_in_the_last(workers):
    if workers.rank == workers.size - 1:
        raise ZeroDivisionError("in a follower")
    exchange(workers)


def test_every_worker_gets_the_same_sums():
    with local.started(3, exchange) as workers:
        found = exchange(workers)
    assert found == [([3, 3], envs, "of 0", [0, 50_000, 100_000]) for envs in (2, 3, 3)]


@pytest.mark.parametrize("size", [2, 3])
def test_a_followers_error_is_raised_in_the_leader(size):
    raising = pytest.raises(ZeroDivisionError, match=f"In worker {size - 1}")
    with raising, local.started(size, fail_in_the_last) as workers:
        exchange(workers)


def free_garbage(workers):
    gc.collect()
    return exchange(workers)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_a_follower_leaves_the_leaders_garbage_alone():
    """Freeing the process group of an earlier run would wait for ever for threads that it lacks."""

    class Garbage:
        def __del__(self):
            Path(f"{os.getpid()}.freed").touch()

    gc.disable()
    try:
        cycle = Garbage()
        cycle.itself = cycle
        del cycle
        with local.started(2, free_garbage) as workers:
            free_garbage(workers)
    finally:
        gc.enable()
    assert [path.stem for path in Path().glob("*.freed")] == [str(os.getpid())]


def test_workers_talk_on_the_loopback_interface_alone():
    with local.started(2, exchange) as workers:
        sockets = psutil.Process().net_connections()
        exchange(workers)
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


def test_every_worker_starts_from_the_leaders_weights_however_they_were_drawn():
    class Unseeded(sc2a2c.CandidateNetwork):
        def __init__(self, spec):
            super().__init__(spec, 4)
            self.trunk.bias.data[0] = os.getpid() % 1000

        def forward(self, *inputs):
            Path(f"{os.getpid()}.seen").write_text(str(self.trunk.bias[0].item()))
            return super().forward(*inputs)

    sc2a2c.train("MoveToBeacon", network=Unseeded, envs=32, threads=2, steps=512, eval_seconds=0)
    first, second = (path.read_text() for path in Path().glob("*.seen"))
    assert first == second


def test_the_users_reward_runs_in_every_worker():
    def reward(step):
        Path(f"{os.getpid()}.seen").write_text(str(len(step.reward)))
        return step.reward

    sc2a2c.train("MoveToBeacon", reward=reward, envs=33, threads=2, steps=1, eval_seconds=0)
    assert sorted(path.read_text() for path in Path().glob("*.seen")) == ["16", "17"]


@pytest.mark.parametrize("more", [[], ["--algo", "ppo", "--recurrent"], ["--algo", "reinforce"]])
def test_resuming_gives_the_weights_of_an_unbroken_run(cli, tiny, more):
    before = set(psutil.Process().children())
    assert "2 workers" in cli("train", *tiny, *TWO, *more, "--steps", STEPS, "--out", "whole").err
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


def test_a_callback_stops_every_worker():
    seen = []
    settings = {"envs": 32, "threads": 2, "rollout": 2, "eval_seconds": 0, "device": "cpu"}
    sc2a2c.train(
        "MoveToBeacon", out="run", callback=lambda m: seen.append(m) or len(seen) < 3, **settings
    )
    assert [metrics["steps"] for metrics in seen] == [64, 128, 192]


@pytest.mark.slow
def test_spawned_workers_give_the_same_run_and_do_not_repeat_the_script():
    """As on macOS and Windows."""
    settings = {"envs": 33, "threads": 2, "width": 8, "steps": STEPS, "eval_seconds": 0}
    Path("script.py").write_text(
        "import sys, types, sc2a2c; from sc2a2c.training import workers; print('begun')\n"
        "workers.sys = types.SimpleNamespace(platform='darwin', modules=sys.modules)\n"
        f"sc2a2c.train('MoveToBeacon', reward=lambda step: -step.reward, out='a', **{settings})"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True).count("begun") == 1
    sc2a2c.train("MoveToBeacon", reward=lambda step: -step.reward, out="b", **settings)
    assert_same_weights("a", "b")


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
    expected = {"terminal": "Stopped and saved", "first": "", "follower": "lost contact"}
    assert (expected[victim] in output, "Traceback" in output) == (True, False)
    with RunFolder(Path("run")).locked():
        assert latest("run").counters.steps > 0
