"""Scores idle play, the script and a default run on the maps in examples/."""

import argparse
import tempfile
from pathlib import Path

from results import print_table, record
from sc2a2c.storage.logger import read_metrics
from user_commands import evaluate, train

# Those that their authors play by units are played so here.
CONTROLS = dict.fromkeys(
    ("ramp", "blink", "marauders", "defeat_zealots", "flower_fields"), "functions"
)
CONTROLS |= dict.fromkeys(
    ("5z_vs_1ul", "1o2r_vs_4r", "defense_infantry", "defense_armored"), "units"
)
_EPISODES = 200


def _standing(agent: Path | str, seed: int, *flags: str) -> str:
    result = evaluate(agent, seed, _EPISODES, *flags)
    wins = "" if result.get("win_rate") is None else f" ({result['win_rate']:.0%})"
    return f"{result['mean']:,.1f}{wins}"


def measure(name: str, seed: int, folder: Path) -> list[object]:
    run, game = (
        folder / f"{name}-{seed}",
        (f"--map=examples/{name}.toml", f"--control={CONTROLS[name]}"),
    )
    train(run, *game, f"--seed={seed}", "--threads=1")
    last = read_metrics(run / "metrics.jsonl")[-1]
    standings = [_standing(f"--agent={agent}", seed, *game) for agent in ("idle", "scripted")]
    standings.append(_standing(run, seed))
    work = {"steps": last["steps"], "seconds": round(last["seconds"])}
    record("runs", run.name, {"case": name, "seed": seed, **work, "standings": standings})
    return [name, seed, *work.values(), *standings]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", help=f"any of {', '.join(CONTROLS)}; all by default")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in")
    flags = parser.parse_args()
    if unknown := set(flags.maps) - set(CONTROLS):
        parser.error(f"unknown map {unknown.pop()!r}")
    with tempfile.TemporaryDirectory() as scratch:
        kept = (flags.keep or Path(scratch)).resolve()
        runs = (
            measure(name, seed, kept) for name in flags.maps or CONTROLS for seed in flags.seeds
        )
        print_table(("Map", "Seed", "Steps", "Seconds", "Idle", "Script", "Agent"), runs)
