"""Trains and evaluates as a user would, through run.py."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from whole_runs import ROOT

_RUN = [sys.executable, str(ROOT / "run.py")]
_FIRST_EVALUATION_SEED = 1000  # no preset was chosen on these games


def train(run: Path | str, *flags: str) -> None:
    with tempfile.TemporaryDirectory() as game:
        if "sc2" in flags:
            subprocess.run([*_RUN, "install-sim", game], check=True, stdout=sys.stderr)
        command = [*_RUN, "train", *flags, f"--out={run}"]
        environment = os.environ | {"SC2PATH": game}
        subprocess.run(command, cwd=ROOT, env=environment, check=True, stdout=sys.stderr)


def evaluate(agent: Path | str, seed: int, episodes: int, *flags: str) -> dict[str, Any]:
    """What `eval --json` prints."""
    games = f"--seed={_FIRST_EVALUATION_SEED + seed}", f"--episodes={episodes}"
    command = [*_RUN, "eval", str(agent), "--json", *games, *flags]
    return json.loads(subprocess.check_output(command, cwd=ROOT))
