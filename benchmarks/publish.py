"""Ships the tuned runs that `scores.py --keep DIR` left, and draws the others' curves."""

import argparse
import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from sc2a2c.config.schema import MAP_NAMES
from sc2a2c.pretrained import pretrained_path
from sc2a2c.storage.checkpoint import read_checkpoint
from sc2a2c.storage.logger import read_metrics
from sc2a2c.storage.run_folder import RunFolder, find_checkpoint

_DOCS = Path(__file__).parents[1] / "docs"
_POINTS, _COLUMNS = 40, 4


def ship(run: Path) -> None:
    checkpoint = read_checkpoint(find_checkpoint(run))
    weights_only = dataclasses.replace(checkpoint, optimizer={}, target={}, collectors=[])
    pretrained_path(checkpoint.config.map).write_bytes(weights_only.to_bytes())


def _curve(run: Path) -> np.ndarray:
    """`[points, 2]`: minutes and training score."""
    rows = [row for row in read_metrics(RunFolder(run).metrics) if "sc2/episode_score" in row]
    points = np.array([(row["seconds"] / 60, row["sc2/episode_score"]) for row in rows])
    return np.array([part.mean(0) for part in np.array_split(points, min(_POINTS, len(points)))])


def draw_curves(folder: Path, cases: Sequence[str], picture: str) -> None:
    runs = {case: found for case in cases if (found := sorted(folder.glob(f"{case}-[0-9]*/")))}
    if not runs:
        return
    columns = min(_COLUMNS, len(runs))
    rows = -(-len(runs) // columns)
    figure = Figure(figsize=(3 * columns, 2.75 * rows), layout="constrained")
    for number, case in enumerate(runs, 1):
        panel = figure.add_subplot(rows, columns, number)
        for run in runs[case]:
            panel.plot(*_curve(run).T, color="C0", linewidth=1)
        panel.set(title=case, xlabel="Minutes", ylabel="Simulator score in training")
    figure.savefig(_DOCS / picture, dpi=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--maps", nargs="*", default=MAP_NAMES, help="whose agents to replace")
    flags = parser.parse_args()
    for map_name in flags.maps:
        ship(flags.folder / f"{map_name}-tuned-1")  # always the first seed, not the better one
    draw_curves(flags.folder, MAP_NAMES, "curves.png")
    draw_curves(flags.folder, ("sc2le-beacon", "sc2le-shards"), "sc2le.png")
