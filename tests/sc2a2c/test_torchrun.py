"""Two real torchrun nodes, with every socket on loopback."""

import contextlib
import json
import os
import socket
import sys
import time
from pathlib import Path

import psutil
import pytest
from torch.distributed import TCPStore

from sc2a2c.storage.run_folder import RunFolder

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")


@contextlib.contextmanager
def two_nodes(*flags):
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    # torchrun's own stores would listen on every interface.
    store = TCPStore("127.0.0.1", port, is_master=True, master_listen_fd=listener.detach())
    environment = os.environ | {"TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1"}
    environment["GLOO_SOCKET_IFNAME"] = "lo"
    launcher = f"""-m torch.distributed.run --nnodes 2 --max-restarts 2 --local-addr 127.0.0.1
        --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:{store.port} --rdzv-conf is_host=false"""
    command = [sys.executable, *launcher.split(), ROOT / "run.py", "train", *map(str, flags)]
    with Path("log").open("w") as log:
        nodes = [psutil.Popen(command, env=environment, stdout=log, stderr=log) for _ in range(2)]
    try:
        yield nodes
    finally:
        print(Path("log").read_text())
        for node in nodes:
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in [*node.children(), node]:
                    process.kill()
            node.wait()


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
def test_two_nodes_train_together_outlive_a_killed_worker_and_resume_as_one(cli, tiny):
    run = RunFolder(Path("run"))
    flags = "--envs", 8, "--nostagger", "--steps", 12800
    with two_nodes(*tiny, *flags, "--out", run.path) as nodes:
        wait_for(lambda: len(run.checkpoints()) > 1)
        nodes[1].children()[0].kill()
        assert [node.wait(180) for node in nodes] == [0, 0]
    log = Path("log").read_text()
    assert (log.count("Resuming run from step"), log.count("Finished at 12,800")) == (1, 1)
    rows = [json.loads(line) for line in run.metrics.read_text().splitlines()]
    assert [row["steps"] for row in rows] == list(range(128, 12801, 128))
    saved = run.read_latest()
    assert (saved.counters.updates, saved.counters.episodes) == (200, 48)
    assert saved.collectors[0]["env"] != saved.collectors[1]["env"]

    assert cli("train", "--resume", "--out", run.path, "--steps", 12864).status == 0
    assert run.read_latest().counters.updates == 201
