"""Prints the steps per second of one rank and of two, with one thread each, on Linux."""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from table import print_table

_TRAIN = [sys.executable, str(Path(__file__).parents[1] / "run.py"), "train", "--device=cpu"]
_ROUNDS, _MINUTES = 3, 0.15


def _rate(map_name: str, size: int) -> float:
    """Sets the variables that torchrun would, so that nothing listens beyond loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    environment = os.environ | meeting | {"WORLD_SIZE": str(size), "GLOO_SOCKET_IFNAME": "lo"}
    with tempfile.TemporaryDirectory() as run:
        command = [
            *_TRAIN,
            "--threads=1",
            f"--map={map_name}",
            f"--minutes={_MINUTES}",
            f"--out={run}",
        ]
        ranks = [
            subprocess.Popen(command, env=environment | {"RANK": str(rank)}, stdout=sys.stderr)
            for rank in range(size)
        ]
        if any(rank.wait() for rank in ranks):
            sys.exit("a rank failed")
        first, *_, last = map(json.loads, Path(run, "metrics.jsonl").read_text().splitlines())
    return (last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"])


def rows() -> Iterator[tuple[str, ...]]:
    for name in ("MoveToBeacon", "DefeatRoaches"):
        rounds = [(_rate(name, 1), _rate(name, 2)) for _ in range(_ROUNDS)]
        one, two = map(statistics.median, zip(*rounds, strict=True))
        yield name, f"{round(one, -2):,.0f}", f"{round(two, -2):,.0f}", f"{two / one:.2f}"


if __name__ == "__main__":
    print_table(("Map", "One rank, steps/s", "Two ranks", "Ratio"), rows())
