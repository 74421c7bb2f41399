"""Trains as a user would and scores each run: `python benchmarks/scores.py [CASE ...]`."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from sc2a2c.agents.algorithms import ALGORITHMS
from sc2a2c.config.schema import MAP_NAMES
from table import print_table
from whole_runs import gigabytes_of

_RUN = [sys.executable, str(Path(__file__).parents[1] / "run.py")]
_EPISODES = 200
_FIRST_EVALUATION_SEED = 1000  # no preset was chosen on these games
_A2C_STEPS = {"FindAndDefeatZerglings": 2e6, "CollectMineralsAndGas": 6e5, "BuildMarines": 6e5}
_GENERAL_STEPS = {"MoveToBeacon": 1e6, "CollectMineralsAndGas": 1e6, "BuildMarines": 1e6}

_CASES = {name: f"--map {name}" for name in MAP_NAMES}
for _map in MAP_NAMES[1:]:  # the beacon's preset is a2c already
    _steps = int(_A2C_STEPS.get(_map, 1e6))
    _CASES[f"{_map}-a2c"] = f"--map {_map} --algo a2c --steps {_steps} --anneal_steps {_steps}"
for _map in MAP_NAMES:
    _steps = int(_GENERAL_STEPS.get(_map, 2.5e6))
    _CASES[f"{_map}-general"] = (
        f"--map {_map} --preset general --steps {_steps} --anneal_steps {_steps}"
    )
for _algo in ALGORITHMS:
    _CASES[f"beacon-{_algo}"] = f"--map MoveToBeacon --algo {_algo}"
    _CASES[f"roaches-{_algo}"] = (
        f"--map DefeatRoaches --algo {_algo} --steps 5e5 --anneal_steps 5e5 --late_steps 0"
    )
_CASES |= {
    "beacon": "--map MoveToBeacon --pointer bumps",
    "shards": "--map CollectMineralShards --pointer bumps",
    "fullyconv": "--map MoveToBeacon --network fullyconv --res 16",
    "recurrent": "--map MoveToBeacon --network fullyconv --res 16 --recurrent",
    "atari": "--map MoveToBeacon --network atari --res 16",
    "sc2le-beacon": "--map MoveToBeacon --preset sc2le --res 16 --minutes 30",
    "sc2le-shards": "--map CollectMineralShards --preset sc2le --res 16 --minutes 30",
    "stand-in": "--map MoveToBeacon --env sc2 --envs 4",
    "half-hour": "--map DefeatZerglingsAndBanelings --minutes 30",
}


def _train(arguments: list[str], environment: dict[str, str]) -> tuple[float, str]:
    """The seconds, and the most memory held in the second tenth of the run and in the last."""
    began, gigabytes = time.perf_counter(), []
    with psutil.Popen([*_RUN, "train", *arguments], env=environment, stdout=sys.stderr) as process:
        while process.poll() is None:
            gigabytes.append(gigabytes_of(process))
            time.sleep(0.5)
    if process.returncode:
        sys.exit("training failed")
    tenth = max(1, len(gigabytes) // 10)
    early, late = max(gigabytes[tenth : 2 * tenth]), max(gigabytes[-tenth:])
    return time.perf_counter() - began, f"{early:.2f}, {late:.2f}"


def _score(run: Path | str, seed: int, *flags: str) -> str:
    command = ["eval", str(run), "--json", f"--seed={_FIRST_EVALUATION_SEED + seed}", *flags]
    result = json.loads(subprocess.check_output([*_RUN, *command, f"--episodes={_EPISODES}"]))
    return f"{result['mean']:,.1f} ± {result['ci95'][1] - result['mean']:.1f}"


def rows(cases: list[str], seeds: list[int], folder: Path) -> Iterator[tuple[object, ...]]:
    for case in cases:
        for seed in seeds:
            run = folder / f"{case}-{seed}"
            with tempfile.TemporaryDirectory() as game:
                if case == "stand-in":
                    subprocess.run([*_RUN, "install-sim", game], check=True, stdout=sys.stderr)
                arguments = [*_CASES[case].split(), f"--seed={seed}", f"--out={run}"]
                seconds, memory = _train(arguments, os.environ | {"SC2PATH": game})
            steps = json.loads((run / "metrics.jsonl").read_text().splitlines()[-1])["steps"]
            scores = (
                _score(run, seed),
                _score(run, seed, "--randomize") if case in MAP_NAMES else "",
            )
            yield f"`{_CASES[case]}`", seed, f"{steps:,}", f"{seconds:.0f}", memory, *scores


def shipped_rows() -> Iterator[tuple[str, ...]]:
    for name in MAP_NAMES:
        agent = "pretrained", 1, f"--map={name}"
        yield name, _score(*agent), _score(*agent, "--randomize")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(_CASES)}; the maps by default")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in, for publish.py")
    parser.add_argument("--shipped", action="store_true", help="only score the shipped agents")
    flags = parser.parse_args()
    if flags.shipped:
        print_table(("Shipped agent", "Simulator score", "Randomised"), shipped_rows())
        sys.exit()
    if unknown := set(flags.cases) - set(_CASES):
        parser.error(f"unknown case {unknown.pop()!r}")
    header = "`run.py train`", "Seed", "Steps", "Seconds", "GB", "Simulator score", "Randomised"
    with tempfile.TemporaryDirectory() as scratch:
        kept = flags.keep or Path(scratch)
        print_table(header, rows(flags.cases or list(MAP_NAMES), flags.seeds, kept))
