"""Times `run.py train` as a user runs it, in this checkout or in an earlier release."""

import contextlib
import io
import json
import subprocess
import sys
import tarfile
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import psutil

ROOT = Path(__file__).parents[1]
_POLL_SECONDS = 0.5

Row = dict[str, float]


class Run(NamedTuple):
    config: dict[str, Any]
    rows: list[Row]  # of metrics.jsonl
    gigabytes: float  # the peak over its processes, in which shared pages count twice

    @property
    def steps_per_second(self) -> float:
        """After the first row of training, which pays for loading the compiled code."""
        first, *_, last = (row for row in self.rows if row["steps"] > 0)
        return (last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"])


@contextlib.contextmanager
def exported(commit: str) -> Iterator[Path]:
    """That commit's files. It runs with today's packages."""
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with (
        tempfile.TemporaryDirectory() as folder,
        tarfile.open(fileobj=io.BytesIO(archive)) as files,
    ):
        files.extractall(folder, filter="data")
        train(Path(folder), "--map=MoveToBeacon", "--steps=1")  # compiles it
        yield Path(folder)


def train(checkout: Path, *flags: str, until: Callable[[Row], bool] = lambda _: False) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run")
        command = [sys.executable, "run.py", "train", f"--out={out}", *flags]
        process = psutil.Popen(command, cwd=checkout, stdout=sys.stderr)
        peak, is_stopped = 0.0, False
        while process.poll() is None:
            peak = max(peak, gigabytes_of(process))
            if not is_stopped and any(map(until, _read_rows(out))):
                is_stopped = True
                process.terminate()
            time.sleep(_POLL_SECONDS)
        if process.returncode and not is_stopped:
            sys.exit(f"this failed in {checkout}: {' '.join(command)}")
        return Run(tomllib.loads((out / "config.toml").read_text()), _read_rows(out), peak)


def gigabytes_of(process: psutil.Process) -> float:
    """With its children. It is 0 if one of them has just ended."""
    try:
        family = process, *process.children(recursive=True)
        return sum(member.memory_info().rss for member in family) / 1e9
    except psutil.Error:
        return 0.0


def _read_rows(run: Path) -> list[Row]:
    path = run / "metrics.jsonl"
    whole_lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return list(map(json.loads, whole_lines))
