"""Scores the default agent and the generalist on maps that played no part in making either."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from results import print_table, record
from user_commands import evaluate, train

MAPS = {file.stem: file for file in sorted(Path(__file__).with_name("unseen").glob("*.toml"))}
AGENTS = ("Idle", "The script", "From scratch", "Generalist", "After a minute")
_EPISODES = 100


def _standing(agent: Path | str, name: str, seed: int) -> dict[str, Any]:
    result = evaluate(agent, seed, _EPISODES, f"--map={MAPS[name]}")
    margin = result["ci95"][1] - result["mean"]
    return {"score": f"{result['mean']:,.1f} ± {margin:.1f}", "wins": result.get("win_rate")}


def _trained(run: Path, name: str, seed: int, minutes: float, *flags: str) -> Path:
    train(
        run, f"--map={MAPS[name]}", f"--seed={seed}", f"--minutes={minutes}", "--threads=1", *flags
    )
    return run


def compare(name: str, folder: Path) -> list[str]:
    scratch = _trained(folder / name, name, 1, 5)
    adapted = _trained(folder / f"{name}-adapted", name, 1, 1, "--init_from=generalist")
    agents = "--agent=idle", "--agent=scripted", scratch, "--agent=generalist", adapted
    standings = [_standing(agent, name, 1) for agent in agents]
    record("runs", f"unseen-{name}", {"case": "unseen", "map": name, "standings": standings})
    return [name, *(standing["score"] for standing in standings)]


def repeat(name: str, seed: int, folder: Path) -> list[object]:
    run = _trained(folder / f"{name}-{seed}", name, seed, 1)
    standing = _standing(run, name, seed)
    record("runs", run.name, {"case": name, "seed": seed, **standing})
    return [name, seed, *standing.values()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", help=f"any of {', '.join(MAPS)}; all by default")
    parser.add_argument("--seeds", nargs="+", type=int, help="only train each for a minute")
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in")
    flags = parser.parse_args()
    if unknown := set(flags.maps) - set(MAPS):
        parser.error(f"unknown map {unknown.pop()!r}")
    with tempfile.TemporaryDirectory() as temporary:
        kept, names = (flags.keep or Path(temporary)).resolve(), flags.maps or MAPS
        if flags.seeds:
            runs = (repeat(name, seed, kept) for name in names for seed in flags.seeds)
            print_table(("Map", "Seed", "Simulator score", "Wins"), runs)
        else:
            print_table(("Simulator score", *AGENTS), (compare(name, kept) for name in names))
