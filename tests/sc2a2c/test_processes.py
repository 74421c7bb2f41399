"""Real processes: signals, locks, a terminal and a TensorBoard server."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from pathlib import Path

import pytest
import torch

from sc2a2c.storage.run_folder import RunFolder

ROOT = Path(__file__).parents[2]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@contextlib.contextmanager
def started(*command, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | streams
    with subprocess.Popen([sys.executable, *map(str, command)], **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_run_resumes_as_if_unbroken(cli, tiny, name):
    run, number = RunFolder(Path("run")), getattr(signal, name)
    flags = ["--checkpoint_steps", 32 if name == "SIGKILL" else 10**9, "--steps", 0]
    with started(ROOT / "run.py", "train", *tiny, *flags, "--out", run.path) as process:
        wait_for(run.metrics.exists)
        assert "another process" in cli("train", "--resume", "--out", run.path).err
        process.send_signal(number)
        output = process.communicate(timeout=60)[0]
    if name != "SIGKILL":
        assert (process.returncode, "Stopped and saved" in output) == (128 + number, True)
        assert "\x1b" not in output

    steps = run.read_latest().counters.steps + 320
    assert cli("train", "--resume", "--out", run.path, "--steps", steps).status == 0
    cli("train", *tiny, "--steps", steps, "--out", "whole")
    expected = RunFolder(Path("whole")).read_latest().weights
    torch.testing.assert_close(run.read_latest().weights, expected, atol=0, rtol=0)


@posix_only
@pytest.mark.slow
def test_a_terminal_gets_a_live_display(tiny):
    leader, follower = os.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    command = ROOT / "run.py", "train", *tiny, "--steps", 2000
    with started(*command, stdout=follower, env=environment):
        os.close(follower)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux reports the end of a terminal
            while chunk := os.read(leader, 4096):
                shown += chunk
    os.close(leader)
    assert b"\x1b[" in shown
    assert re.search(rb"100%  2,016 steps  [\d,]+ steps/s  training score \S+  0:00:00 left", shown)


def test_tensorboard_serves_the_tags(run):
    flags = ["--logdir", run, "--host", "127.0.0.1", "--port", 0, "--load_fast", "false"]
    with started("-m", "tensorboard.main", *flags) as server:
        address = next(m[0] for line in server.stdout if (m := re.search(r"http://127\S+/", line)))
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def get(path, **query):
            with opener.open(f"{address}data/plugin/{path}?{urllib.parse.urlencode(query)}") as r:
                return json.load(r)

        wait_for(lambda: "sc2/episode_score" in get("scalars/tags").get(".", ()))
        wait_for(lambda: len(get("scalars/scalars", run=".", tag="loss")) == 10)
        expected = """loss loss/policy loss/value entropy entropy/fn entropy/arg/screen
            used/arg/screen log_prob/fn log_prob/arg/screen rl/value rl/returns rl/advs
            rl/explained_variance train/gradient_norm train/steps_per_second actions/Move_screen"""
        assert set(expected.split()) <= set(get("scalars/tags")["."])
        assert get("scalars/scalars", run=".", tag="loss")[-1][1] == 1280
        assert "MoveToBeacon" in get("text/text", run=".", tag="config/text_summary")[0]["text"]
