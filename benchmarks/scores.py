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
from whole_runs import ROOT, gigabytes_of

_RUN = [sys.executable, str(ROOT / "run.py")]
_EPISODES = 200
_FIRST_EVALUATION_SEED = 1000  # no preset was chosen on these games
_HELD_OUT = sorted(Path(__file__).with_name("scenarios").glob("*.toml"))
_ABLATIONS = {
    "whole": "",
    "undealt": "--deal_functions off",
    "unscaled": "--normalize_rewards off",
    "unstaggered": "--stagger off",
    "staggered": "--stagger on",
    "unannealed": "--anneal_to 1",
    "unexplored": "--exploration 1",
    "unfloored": "--advantage_floor 0",
}
# What follows `--map`, and the ablations that are run on it.
_ABLATED = {
    "shards": ("CollectMineralShards", "whole undealt unscaled unstaggered unannealed"),
    "minerals": ("CollectMineralsAndGas", "whole undealt unscaled staggered unannealed"),
    "zerglings": ("FindAndDefeatZerglings", "unstaggered unexplored"),
    "roaches": ("DefeatRoaches", "unexplored"),
    "banelings": ("DefeatZerglingsAndBanelings", "undealt unexplored"),
    "kiting": (
        "benchmarks/scenarios/hit_and_run.toml --steps 2M --anneal_steps 2M",
        "whole unexplored",
    ),
    "barracks": ("benchmarks/scenarios/first_barracks.toml --steps 1.2M", "whole unfloored"),
}

_CASES = {name: f"--map {name}" for name in MAP_NAMES}
_CASES |= {f"{name}-tuned": f"--map {name} --preset tuned --randomize" for name in MAP_NAMES}
_CASES |= {file.stem: f"--map benchmarks/scenarios/{file.name} --minutes 5" for file in _HELD_OUT}
for _short, (_map, _parts) in _ABLATED.items():
    for _part in _parts.split():
        _CASES[f"{_short}-{_part}"] = f"--map {_map} {_ABLATIONS[_part]}".strip()
for _algo in ALGORITHMS:
    _CASES[f"beacon-{_algo}"] = f"--map MoveToBeacon --algo {_algo} --steps 5e5 --anneal_steps 5e5"
    _CASES[f"roaches-{_algo}"] = _CASES[f"beacon-{_algo}"].replace("MoveToBeacon", "DefeatRoaches")
_CASES |= {
    "beacon": "--map MoveToBeacon --pointer bumps",
    "shards": "--map CollectMineralShards --pointer bumps",
    "fullyconv": "--map MoveToBeacon --network fullyconv --res 16",
    "recurrent": "--map MoveToBeacon --network fullyconv --res 16 --recurrent",
    "atari": "--map MoveToBeacon --network atari --res 16",
    "sc2le-beacon": "--map MoveToBeacon --preset sc2le --res 16 --minutes 30",
    "sc2le-shards": "--map CollectMineralShards --preset sc2le --res 16 --minutes 30",
    "stand-in": "--map MoveToBeacon --preset tuned --env sc2 --envs 4",
    "half-hour": "--map DefeatZerglingsAndBanelings --minutes 30",
}


def _train(arguments: list[str], environment: dict[str, str]) -> tuple[float, str]:
    """The seconds, and the most memory held in the second tenth of the run and in the last."""
    command, began, gigabytes = [*_RUN, "train", *arguments], time.perf_counter(), []
    with psutil.Popen(command, cwd=ROOT, env=environment, stdout=sys.stderr) as process:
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


def _untrained_score(arguments: list[str], seed: int) -> str:
    with tempfile.TemporaryDirectory() as run:
        frozen = "--lr=0", "--steps=1", "--deal_functions=off", "--eval_seconds=0", f"--out={run}"
        command = [*_RUN, "train", *arguments, *frozen]
        subprocess.run(command, cwd=ROOT, check=True, stdout=sys.stderr)
        return _score(run, seed)


def rows(
    cases: list[str], seeds: list[int], folder: Path, threads: int
) -> Iterator[tuple[object, ...]]:
    for case in cases:
        for seed in seeds:
            run = folder.resolve() / f"{case}-{seed}"
            arguments = [*_CASES[case].split(), f"--seed={seed}"]
            arguments += [f"--threads={threads}"] if threads else []
            with tempfile.TemporaryDirectory() as game:
                if case == "stand-in":
                    subprocess.run([*_RUN, "install-sim", game], check=True, stdout=sys.stderr)
                environment = os.environ | {"SC2PATH": game}
                seconds, memory = _train([*arguments, f"--out={run}"], environment)
            steps = json.loads((run / "metrics.jsonl").read_text().splitlines()[-1])["steps"]
            scores = [_score(run, seed), "", ""]
            if case.removesuffix("-tuned") in (*MAP_NAMES, *(file.stem for file in _HELD_OUT)):
                scores[1:] = _score(run, seed, "--randomize"), _untrained_score(arguments, seed)
            yield f"`{_CASES[case]}`", seed, f"{steps:,}", f"{seconds:.0f}", memory, *scores


def scripted_rows() -> Iterator[tuple[str, str]]:
    for file in _HELD_OUT:
        yield file.stem, _score("--agent=scripted", 1, f"--map={file}")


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
    parser.add_argument("--scripted", action="store_true", help="only the script, on the scenarios")
    parser.add_argument("--threads", type=int, default=0, help="the cores of each run; 0 is all")
    flags = parser.parse_args()
    if flags.scripted:
        print_table(("Scenario", "The script's simulator score"), scripted_rows())
        sys.exit()
    if flags.shipped:
        print_table(("Shipped agent", "Simulator score", "Randomised"), shipped_rows())
        sys.exit()
    if unknown := set(flags.cases) - set(_CASES):
        parser.error(f"unknown case {unknown.pop()!r}")
    header = "`run.py train`", "Seed", "Steps", "Seconds", "GB"
    scores = "Simulator score", "Randomised", "Untrained"
    with tempfile.TemporaryDirectory() as scratch:
        kept = flags.keep or Path(scratch)
        cases = flags.cases or list(MAP_NAMES)
        print_table(header + scores, rows(cases, flags.seeds, kept, flags.threads))
