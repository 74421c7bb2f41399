"""Ships the tuned runs that `scores.py --keep DIR` left, and draws the general ones."""

import argparse
import dataclasses
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from sc2a2c.config.schema import MAP_NAMES
from sc2a2c.pretrained import pretrained_path
from sc2a2c.storage.checkpoint import read_checkpoint
from sc2a2c.storage.logger import read_metrics
from sc2a2c.storage.run_folder import RunFolder, find_checkpoint

_CURVES = Path(__file__).parents[1] / "docs" / "curves.png"
_POINTS = 40


def ship(run: Path) -> None:
    checkpoint = read_checkpoint(find_checkpoint(run))
    weights_only = dataclasses.replace(checkpoint, optimizer={}, target={}, collectors=[])
    pretrained_path(checkpoint.config.map).write_bytes(weights_only.to_bytes())


def _curve(run: Path) -> np.ndarray:
    """`[points, 2]`: minutes and training score."""
    rows = [row for row in read_metrics(RunFolder(run).metrics) if "sc2/episode_score" in row]
    points = np.array([(row["seconds"] / 60, row["sc2/episode_score"]) for row in rows])
    return np.array([part.mean(0) for part in np.array_split(points, min(_POINTS, len(points)))])


def draw_curves(folder: Path) -> None:
    figure = Figure(figsize=(12, 5.5), layout="constrained")
    *panels, spare = figure.subplots(2, 4).flat
    for name, panel in zip(MAP_NAMES, panels, strict=True):
        for run in sorted(folder.glob(f"{name}-[0-9]*")):
            panel.plot(*_curve(run).T, color="C0", linewidth=1)
        panel.set(title=name, xlabel="Minutes", ylabel="Simulator score in training")
    spare.set_axis_off()
    figure.savefig(_CURVES, dpi=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--maps", nargs="*", default=MAP_NAMES, help="whose agents to replace")
    flags = parser.parse_args()
    for map_name in flags.maps:
        ship(flags.folder / f"{map_name}-tuned-1")  # always the first seed, not the better one
    draw_curves(flags.folder)
