"""Trains and evaluates as a user would, through run.py."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from whole_runs import ROOT

_RUN = [sys.executable, str(ROOT / "run.py")]
_FIRST_EVALUATION_SEED = 1000  # no preset was chosen on these games


@contextlib.contextmanager
def stand_in() -> Iterator[dict[str, str]]:
    """The environment variables with which `--env sc2` finds it."""
    with tempfile.TemporaryDirectory() as game:
        subprocess.run([*_RUN, "install-sim", game], check=True, stdout=sys.stderr)
        yield os.environ | {"SC2PATH": game}


def train(run: Path | str, *flags: str) -> None:
    with stand_in() if "sc2" in flags else contextlib.nullcontext() as environment:
        command = [*_RUN, "train", *flags, f"--out={run}"]
        subprocess.run(command, cwd=ROOT, env=environment, check=True, stdout=sys.stderr)


def evaluate(
    agent: Path | str,
    seed: int,
    episodes: int,
    *flags: str,
    environment: dict[str, str] | None = None,
) -> dict[str, Any]:
    """What `eval --json` prints."""
    games = f"--seed={_FIRST_EVALUATION_SEED + seed}", f"--episodes={episodes}"
    command = [*_RUN, "eval", str(agent), "--json", *games, *flags]
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=environment))
