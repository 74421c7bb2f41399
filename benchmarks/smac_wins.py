"""Trains the default agent on SMAC as a user would, and records each run."""

import argparse
import tempfile
from pathlib import Path

from results import print_table, record
from sc2a2c.storage.logger import read_metrics
from user_commands import evaluate, train

_EPISODES = 500

# Per cent of wins in the real game after 10M steps: pymarl2's QMIX, tuned for each map (MAPPO on
# 10m_vs_11m, for which it gives none), and the QMIX of SMACv2's authors.
PUBLISHED = {
    "2s_vs_1sc": 100, "2s3z": 100, "3s5z": 100, "1c3s5z": 100, "10m_vs_11m": 97, "2c_vs_64zg": 100,
    "bane_vs_bane": 100, "5m_vs_6m": 90, "3s_vs_5z": 100, "3s5z_vs_3s6z": 93, "6h_vs_8z": 93,
    "27m_vs_30m": 100, "MMM2": 100, "corridor": 100,
    "protoss_5_vs_5": 71, "terran_5_vs_5": 62, "zerg_5_vs_5": 39,
}  # fmt: skip
# Only the length differs between maps. These are easy, or their steps are slow.
_STEPS = {
    "600k": ("2s_vs_1sc", "2s3z", "3s5z", "1c3s5z", "bane_vs_bane", "2c_vs_64zg"),
    "1M": ("3s_vs_5z", "MMM2", "corridor", "10m_vs_11m", "27m_vs_30m"),
}
_CASES = {name: f"--map {name}" for name in PUBLISHED}
_CASES |= {name: f"--map {name} --steps {steps}" for steps in _STEPS for name in _STEPS[steps]}
ABLATED = "3s_vs_5z", "MMM2", "corridor"
ABLATIONS = {
    "unweakened": "--weaken_enemy off",
    "adam": "--optimizer adam --learning_rate 2e-3",
}
_CASES |= {
    f"{name}-{ablation}": f"{_CASES[name]} {flags}"
    for name in ABLATED
    for ablation, flags in ABLATIONS.items()
}


def measure(case: str, seed: int, folder: Path) -> tuple[object, ...]:
    run, flags = folder / f"{case}-{seed}", _CASES[case].split()
    train(run, *flags, f"--seed={seed}", "--threads=1", "--eval_seconds=0")
    wins = evaluate(run, seed, _EPISODES)["win_rate"]
    last = read_metrics(run / "metrics.jsonl")[-1]
    result = {"steps": last["steps"], "seconds": round(last["seconds"]), "wins": wins}
    record("runs", run.name, {"case": case, "seed": seed, **result})
    return f"`{_CASES[case]}`", seed, *result.values()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(_CASES)}; the maps by default")
    parser.add_argument("--seeds", nargs="+", type=int, default=[3, 4])
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in")
    flags = parser.parse_args()
    if unknown := set(flags.cases) - set(_CASES):
        parser.error(f"unknown case {unknown.pop()!r}")
    with tempfile.TemporaryDirectory() as scratch:
        kept, cases = (flags.keep or Path(scratch)).resolve(), flags.cases or PUBLISHED
        runs = (measure(case, seed, kept) for case in cases for seed in flags.seeds)
        print_table(("`run.py train`", "Seed", "Steps", "Seconds", "Simulator wins"), runs)
