"""Writes metrics to TensorBoard and to metrics.jsonl."""

import codecs
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sc2a2c.config.settings import Config
from sc2a2c.storage.checkpoint import Counters, Provenance
from sc2a2c.storage.events import EventFile
from sc2a2c.storage.run_folder import RunFolder
from sc2a2c.system.console import notify
from sc2a2c.system.files import write_atomically, writing

_MOST_LINES_NAMED = 5
_TAIL_BYTES = 2**17  # more than two rows, even with a tag for every function

Row = dict[str, Any]


class Logger:
    def __init__(
        self, run: RunFolder, config: Config, provenance: Provenance, counters: Counters
    ) -> None:
        self._metrics = run.metrics
        if run.metrics.exists():
            _rewind(run.metrics, counters)
        self.events = EventFile.start(run.path, config, provenance, counters.logged_steps)

    def write(self, steps: int, seconds: float, metrics: Mapping[str, float]) -> None:
        self.events.write_scalars(steps, metrics)
        row = {"steps": steps, "seconds": round(seconds, 3), **metrics}
        _append(self._metrics, [_as_line(row)])


def _rewind(path: Path, counters: Counters) -> None:
    """Takes out the rows of steps that will be done again, and sets aside what would be lost."""
    rows, damaged = _read_lines(path)
    if damaged:
        _append(aside := path.with_name(f"{path.name}.damaged"), damaged.values())
        notify(f"Moved {_name_lines(damaged, path)} to {aside.name}.")
    if any(row["steps"] > counters.steps for row in rows):  # more than a provisional row
        later = [row for row in rows if row["steps"] > counters.logged_steps]
        _append(aside := path.with_name(f"{path.name}.undone"), map(_as_line, later))
        notify(f"Moved the metrics after step {counters.logged_steps:,} to {aside.name}.")
    kept = (_as_line(row) + b"\n" for row in rows if row["steps"] <= counters.logged_steps)
    write_atomically(path, b"".join(kept))


def _as_line(row: Row) -> bytes:
    return json.dumps(row).encode()


def _append(path: Path, lines: Iterable[bytes]) -> None:
    with writing(path), path.open("ab") as file:
        file.writelines(line + b"\n" for line in lines)


def read_metrics(path: Path) -> list[Row]:
    """The rows of a metrics.jsonl. A notice names the lines that are not rows."""
    rows, damaged = _read_lines(path) if path.exists() else ([], {})
    if damaged:
        notify(f"Skipped {_name_lines(damaged, path)}.")
    return rows


def read_last_row(path: Path) -> Row | None:
    """The latest whole row of a file that a run may be writing to."""
    if not path.exists():
        return None
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        return next(filter(None, map(_parse_row, reversed(file.readlines()))), None)


def _read_lines(path: Path) -> tuple[list[Row], dict[int, bytes]]:
    """The rows, and the damaged lines by their numbers."""
    rows, damaged = [], {}
    for number, line in enumerate(path.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        if row := _parse_row(line):
            rows.append(row)
        elif line.strip():
            damaged[number] = line
    return rows, damaged


def _parse_row(line: bytes) -> Row | None:
    """A row is an object of numbers. A metric may be NaN, but its steps and seconds may not."""
    try:
        row = json.loads(line)
        are_numbers = all(type(value) in (int, float) for value in row.values())
        is_placed = are_numbers and all(0 <= row[name] < 1e18 for name in ("steps", "seconds"))
        return row if is_placed else None
    except (ValueError, KeyError, AttributeError, RecursionError):
        return None


def _name_lines(damaged: Mapping[int, bytes], path: Path) -> str:
    numbers = ", ".join(map(str, list(damaged)[:_MOST_LINES_NAMED]))
    if len(damaged) > _MOST_LINES_NAMED:
        numbers += f" and {len(damaged) - _MOST_LINES_NAMED} more"
    return f"damaged line{'s' * (len(damaged) > 1)} {numbers} of {path}"
