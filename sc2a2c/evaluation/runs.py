"""Finds runs under folders, and reads what a comparison needs from each."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sc2a2c.config.game import GameSettings
from sc2a2c.config.settings import Config
from sc2a2c.errors import UserError
from sc2a2c.storage.checkpoint import Counters, Provenance, read_checkpoint
from sc2a2c.storage.logger import Row, read_metrics
from sc2a2c.storage.run_folder import RunFolder, find_checkpoint
from sc2a2c.system.console import notify

# What a sweep writes beside its runs.
LOGS, RESULTS, FIGURES = "logs", "results.csv", ("curves.png", "curves.pdf")
_DEEPEST = 3  # folders between the one given and a run
_MOST_NAMED = 8


@dataclasses.dataclass(frozen=True)
class SavedRun:
    path: Path
    config: Config
    counters: Counters
    provenance: Provenance
    rows: list[Row]
    opponent: str  # the name of a trained one's weights, or else the setting
    map_number: int = 0  # a run on several maps is compared on each

    @property
    def game(self) -> GameSettings:
        return self.config.games[self.map_number]

    @property
    def simulated(self) -> bool:
        return self.config.game.env == "sim" or any(row.get("sc2/simulated") for row in self.rows)

    def curve(self, metric: str) -> np.ndarray:
        """`[points, 3]`: steps, the metric and seconds, in order of steps."""
        own = f"map/{self.game.map_name}/{metric.removeprefix('sc2/')}"
        metric = own if any(own in row for row in self.rows) else metric
        points = {
            row["steps"]: (row["steps"], row[metric], row["seconds"])
            for row in self.rows
            if metric in row and abs(row[metric]) < 1e300
        }
        return np.array(sorted(points.values()), float).reshape(-1, 3)


def is_finished(config: Config, counters: Counters) -> bool:
    return config.run.share_done(counters.steps, counters.seconds) == 1


def read_runs(paths: Iterable[Path]) -> list[SavedRun]:
    """Each run that is one of `paths` or lies under one, once for each of its maps."""
    found: dict[Path, Path] = {}
    others: list[Path] = []
    for path in (match for pattern in paths for match in _expand(pattern)):
        inside, skipped = _search(path, _DEEPEST)
        found |= {run.resolve(): run for run in inside}
        others += skipped
    if others:
        named = ", ".join(map(str, others[:_MOST_NAMED]))
        more = f" and {len(others) - _MOST_NAMED} more" * (len(others) > _MOST_NAMED)
        notify(f"Skipped what is not a run's folder and holds none: {named}{more}")
    runs = []
    for path in found.values():
        try:
            runs += _read_run(path)
        except (UserError, OSError) as error:
            notify(f"Skipped {path}: {error}")
    return runs


def _expand(pattern: Path) -> list[Path]:
    """Windows shells leave a * to the program."""
    if pattern.exists():
        return [pattern]
    if "*" in pattern.name and (matches := sorted(pattern.parent.glob(pattern.name))):
        return matches
    raise UserError(f"there is no run or folder at {pattern}")


def _search(path: Path, depth: int) -> tuple[list[Path], list[Path]]:
    """The runs at or under `path`, and the topmost paths that hold none."""
    run = RunFolder(path)
    runs, others = [], []
    try:
        if run.config.is_file() and (run.metrics.exists() or run.best.parent.exists()):
            return [path], []
        entries = sorted(path.iterdir()) if path.is_dir() and depth else []
    except PermissionError:
        entries = []
    for entry in entries:
        if not entry.name.startswith("."):
            inside, skipped = _search(entry, depth - 1)
            runs += inside
            others += skipped * (entry.name not in (LOGS, RESULTS, *FIGURES))
    return (runs, others) if runs else ([], [path])


def _read_run(path: Path) -> list[SavedRun]:
    folder = RunFolder(path)
    latest = read_checkpoint((folder.checkpoints() or [find_checkpoint(path)])[-1])
    config, counters = latest.config, latest.counters
    if (config.run.steps or config.run.minutes) and not is_finished(config, counters):
        notify(f"{path} is unfinished: it is compared as it was at step {counters.steps:,}.")
    copy = folder.copy_of("opponent")
    opponent = read_checkpoint(copy).name if copy.exists() else config.game.opponent
    parts = path, config, counters, latest.provenance, read_metrics(folder.metrics), opponent
    return [SavedRun(*parts, number) for number in range(len(config.games))]
