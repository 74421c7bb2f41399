"""Times training beside the last release, and the networks that read feature layers."""

import argparse
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import releases
from recipes import read_flags
from results import record_table
from sc2a2c.config.options import read_options
from sc2a2c.config.preset import resolve
from sc2a2c.config.settings import Config
from sc2a2c.factories.networks import make_network, spec_of
from sc2a2c.system.allocator import keep_freed_memory
from timing import speed_and_share_of_games
from whole_runs import ROOT, train

RUNS = {
    name: f"--map {name} --steps 300k --anneal_steps 2.5M --device cpu --eval_seconds 0"
    for name in ("CollectMineralShards", "DefeatRoaches")
}
LAYERS = [
    f"--map DefeatRoaches --network {network} --res {size} --device cpu --threads 1"
    for network, size in (("fullyconv", 32), ("fullyconv", 16), ("atari", 32), ("unet", 32))
]
_TRAINING_SECONDS = 4.0


def release_rows(rounds: int) -> Iterator[tuple[str, ...]]:
    """The releases take turns, and each figure is a median, since a shared machine drifts."""
    with tempfile.TemporaryDirectory() as folder:
        releases.export(releases.LAST, release := Path(folder))
        train(release, "--map=MoveToBeacon", "--steps=1")  # compiles it
        for name in RUNS:
            turns = [[_rates(code, name) for code in (release, ROOT)] for _ in range(rounds)]
            before, now = np.median(turns, 0)
            for title, then, rate in zip(
                ("Two cores", "One core, twice"), before, now, strict=True
            ):
                yield name, title, _rounded(then), _rounded(rate), f"{rate / then:.0%}"


def _rates(checkout: Path, map_name: str) -> tuple[float, float]:
    """Of a run on two cores, and of two separate runs on one core each, together."""
    run = partial(train, checkout, *RUNS[map_name].split())
    together = run("--threads=2").steps_per_second
    with ThreadPoolExecutor(2) as pool:
        return together, sum(one.steps_per_second for one in pool.map(run, ["--threads=1"] * 2))


def layer_rows(rounds: int) -> Iterator[tuple[str, ...]]:
    """The networks take turns, and each figure is a median."""
    configs = [resolve(read_options(Config, read_flags(flags))) for flags in LAYERS]
    keep_freed_memory()
    turns = [
        [speed_and_share_of_games(one, _TRAINING_SECONDS) for one in configs] for _ in range(rounds)
    ]
    medians = np.median(turns, 0)
    for config, (rate, share) in zip(configs, medians, strict=True):
        weights = sum(part.numel() for part in make_network(config, spec_of(config)).parameters())
        network, size = config.values["network"], config.values["res"]
        speeds = _rounded(rate), f"{rate / medians[0, 0]:.1f}"
        yield f"`{network}`", str(size), f"{weights / 1e6:.2f}M", *speeds, f"{share:.0%}"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,g}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    tables = "release", "layers"
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--rounds", type=int, default=3)
    flags, command = parser.parse_args(), "python benchmarks/speed.py --tables"
    if "release" in flags.tables:
        header = ["Map", "Steps/s on", releases.LAST, "Now", "Ratio"]
        rows = release_rows(flags.rounds)
        record_table("release", header, rows, f"{command} release", RUNS.values())
    if "layers" in flags.tables:
        header = ["Network", "Pixels", "Weights", "Steps/s", "Ratio", "Game and drawing"]
        record_table("layers", header, layer_rows(flags.rounds), f"{command} layers", LAYERS)
