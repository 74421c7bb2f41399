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
_TRAIN += ["--map=MoveToBeacon", "--preset=tuned", "--threads=1", "--minutes=0.1"]
_ROUNDS = 3
# Two separate runs show the most that the machine's two cores can give.
_CASES = {"One rank": (1, False), "Two ranks": (2, True), "Two separate runs": (2, False)}


def _rate(processes: int, together: bool) -> float:
    """Sets the variables that torchrun would, so that nothing listens beyond loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    meeting |= {"WORLD_SIZE": str(processes), "GLOO_SOCKET_IFNAME": "lo"}
    with tempfile.TemporaryDirectory() as folder:
        started = [
            subprocess.Popen(
                [*_TRAIN, f"--out={Path(folder, str(0 if together else rank))}"],
                env=os.environ | (meeting | {"RANK": str(rank)} if together else {}),
                stdout=sys.stderr,
            )
            for rank in range(processes)
        ]
        if any(process.wait() for process in started):
            sys.exit("a process failed")
        return sum(map(_rate_of_run, Path(folder).iterdir()))


def _rate_of_run(run: Path) -> float:
    first, *_, last = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return (last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"])


def rows() -> Iterator[tuple[str, ...]]:
    rounds = [[_rate(*case) for case in _CASES.values()] for _ in range(_ROUNDS)]
    rates = list(map(statistics.median, zip(*rounds, strict=True)))
    for title, rate in zip(_CASES, rates, strict=True):
        yield title, f"{round(rate, -2):,.0f}", f"{rate / rates[0]:.2f}"


if __name__ == "__main__":
    print_table(("MoveToBeacon, one thread each", "Steps/s", "Ratio"), rows())
