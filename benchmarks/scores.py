"""Trains as a user would on one core, and records each run: `scores.py [CASE ...]`."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from results import print_table, record
from sc2a2c.agents.algorithms import ALGORITHMS
from sc2a2c.config.game import MAP_NAMES
from sc2a2c.storage.logger import read_metrics
from user_commands import evaluate, train

_EPISODES, _CURVE_POINTS = 200, 25
HELD_OUT = sorted(Path(__file__).with_name("scenarios").glob("*.toml"))

_CASES = {name: f"--map {name}" for name in MAP_NAMES}
_CASES |= {f"{name}-tuned": f"--map {name} --preset tuned --randomize" for name in MAP_NAMES}
_CASES |= {file.stem: f"--map benchmarks/scenarios/{file.name}" for file in HELD_OUT}
_CASES |= {
    f"roaches-{algo}": f"--map DefeatRoaches --algo {algo} --steps 500k" for algo in ALGORITHMS
}
_CASES |= {
    "DefeatRoaches-further": f"{_CASES['DefeatRoaches-tuned']} --init_from pretrained --steps 3M"
    " --late_steps 0 --exploration 1 --learning_rate 1e-3",
    "bumps": "--map MoveToBeacon --preset tuned --pointer bumps",
    "fullyconv": "--map MoveToBeacon --preset tuned --network fullyconv --res 16",
    "atari": "--map MoveToBeacon --preset tuned --network atari",
    "sc2le": "--map MoveToBeacon --preset sc2le --res 16 --minutes 30",
    "stand-in": "--map MoveToBeacon --preset tuned --env sc2",
}


def _score(run: Path | str, seed: int, *flags: str) -> tuple[float, float]:
    """The mean, and the half-width of its 95% interval."""
    result = evaluate(run, seed, _EPISODES, *flags)
    return round(result["mean"], 2), round(result["ci95"][1] - result["mean"], 2)


def _untrained_score(flags: list[str], seed: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as run:
        train(run, *flags, "--lr=0", "--steps=1", "--deal_functions=off", "--eval_seconds=0")
        return _score(run, seed)


def _shown(*scores: tuple[float, float]) -> list[str]:
    return [f"{mean:,.1f} ± {margin:.1f}" for mean, margin in scores]


def measure(case: str, seed: int, folder: Path) -> tuple[object, ...]:
    run, flags = folder / f"{case}-{seed}", [*_CASES[case].split(), f"--seed={seed}", "--threads=1"]
    train(run, *flags)
    scores = [_score(run, seed)]
    if seed == 1 and case in (*MAP_NAMES, *(file.stem for file in HELD_OUT)):
        scores += _score(run, seed, "--randomize"), _untrained_score(flags, seed)
    rows = read_metrics(run / "metrics.jsonl")
    points = [
        (row["steps"], row["sc2/episode_score"]) for row in rows if "sc2/episode_score" in row
    ]
    parts: list[np.ndarray] = np.array_split(np.array(points), min(_CURVE_POINTS, len(points)))
    curve = [(round(steps), round(score, 1)) for steps, score in (part.mean(0) for part in parts)]
    work = {"steps": rows[-1]["steps"], "seconds": round(rows[-1]["seconds"])}
    record("runs", run.name, {"case": case, "seed": seed, **work, "scores": scores, "curve": curve})
    return f"`{_CASES[case]}`", seed, *work.values(), *_shown(scores[0])


def scripted_rows() -> Iterator[tuple[str, ...]]:
    for file in HELD_OUT:
        yield file.stem, *_shown(_score("--agent=scripted", 1, f"--map={file}"))


def shipped_rows() -> Iterator[tuple[str, ...]]:
    for name in MAP_NAMES:
        agent = "pretrained", 1, f"--map={name}"
        yield name, *_shown(_score(*agent), _score(*agent, "--randomize"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(_CASES)}; the maps by default")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3, 4, 5])
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in")
    parser.add_argument("--shipped", action="store_true", help="only score the shipped agents")
    parser.add_argument("--scripted", action="store_true", help="only the script, on the scenarios")
    flags = parser.parse_args()
    if unknown := set(flags.cases) - set(_CASES):
        parser.error(f"unknown case {unknown.pop()!r}")
    if flags.scripted:
        print_table(("Scenario", "The script's simulator score"), scripted_rows(), "scripted")
    elif flags.shipped:
        print_table(("Shipped agent", "Simulator score", "Randomised"), shipped_rows(), "shipped")
    else:
        with tempfile.TemporaryDirectory() as scratch:
            kept, cases = (flags.keep or Path(scratch)).resolve(), flags.cases or MAP_NAMES
            runs = (measure(case, seed, kept) for case in cases for seed in flags.seeds)
            print_table(("`run.py train`", "Seed", "Steps", "Seconds", "Simulator score"), runs)
