"""Times `run.py train` as a user runs it, in this checkout or in an earlier release."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]

Row = dict[str, float]


class Run(NamedTuple):
    rows: list[Row]  # of metrics.jsonl

    @property
    def steps_per_second(self) -> float:
        """After the first row of training, which pays for loading the compiled code."""
        first, *_, last = (row for row in self.rows if row["steps"] > 0)
        return (last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"])


def train(checkout: Path, *flags: str) -> Run:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "run.py", "train", f"--out={out}", *flags]
        subprocess.run(command, cwd=checkout, stdout=sys.stderr, check=True)
        return Run(list(map(json.loads, Path(out, "metrics.jsonl").read_text().splitlines())))
