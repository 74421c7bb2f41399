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

from table import print_table

_RUN = [sys.executable, str(Path(__file__).parents[1] / "run.py")]
_CASES = {
    "beacon": "--map MoveToBeacon",
    "shards": "--map CollectMineralShards",
    "fullyconv": "--map MoveToBeacon --network fullyconv --res 16",
    "recurrent": "--map MoveToBeacon --network fullyconv --res 16 --recurrent",
    "atari": "--map MoveToBeacon --network atari --res 16",
    "stand-in": "--map MoveToBeacon --env sc2 --envs 4",
}
for _algo in ("a2c", "ppo", "reinforce", "qcritic"):
    _CASES[f"beacon-{_algo}"] = f"--map MoveToBeacon --algo {_algo}"
    _CASES[f"roaches-{_algo}"] = (
        f"--map DefeatRoaches --algo {_algo} --steps 5e5 --anneal_steps 5e5"
    )
_FROM_A_COLD_START = ("beacon", "shards")


def rows(cases: list[str], seeds: list[int]) -> Iterator[tuple[object, ...]]:
    for case in cases:
        for seed in seeds:
            with tempfile.TemporaryDirectory() as folder:
                environment = os.environ | {"SC2PATH": str(Path(folder, "game"))}
                if case in _FROM_A_COLD_START:  # the time then includes compilation
                    environment["NUMBA_CACHE_DIR"] = str(Path(folder, "cache"))
                else:
                    install = [*_RUN, "install-sim", environment["SC2PATH"]]
                    subprocess.run(install, check=True, stdout=sys.stderr)
                run, began = Path(folder, "run"), time.perf_counter()
                train = ["train", *_CASES[case].split(), f"--seed={seed}", f"--out={run}"]
                subprocess.run([*_RUN, *train], env=environment, check=True, stdout=sys.stderr)
                seconds = time.perf_counter() - began
                steps = json.loads((run / "metrics.jsonl").read_text().splitlines()[-1])["steps"]
                result = json.loads(
                    subprocess.check_output([*_RUN, "eval", str(run), "--json"], env=environment)
                )
            score = f"{result['mean']:.1f} ± {result['ci95'][1] - result['mean']:.1f}"
            yield f"`{_CASES[case]}`", seed, f"{steps:,}", f"{seconds:.0f}", score


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(_CASES)}; all by default")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    flags = parser.parse_args()
    if unknown := set(flags.cases) - set(_CASES):
        parser.error(f"unknown case {unknown.pop()!r}")
    header = "`run.py train`", "Seed", "Steps", "Seconds", "Simulator score"
    print_table(header, rows(flags.cases or list(_CASES), flags.seeds))
