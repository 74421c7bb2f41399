"""Writes metrics to TensorBoard and to metrics.jsonl."""

import codecs
import io
import json
import os
import textwrap
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard.summary import text

from sc2a2c.config.settings import Config
from sc2a2c.storage.config_file import to_plain, to_toml
from sc2a2c.storage.run_folder import RunFolder
from sc2a2c.system.console import notify
from sc2a2c.system.files import write_atomically, writing

_MOST_LINES_NAMED = 5
_TAIL_BYTES = 2**17  # more than two rows, even with a tag for every function

Row = dict[str, Any]


class Logger:
    """Writes at once. torch's writer has a thread of its own, where a full disk goes unreported."""

    def __init__(self, run: RunFolder, config: Config, steps: int) -> None:
        """What an earlier process logged after `steps` is dropped: those steps will be redone."""
        self._run = run
        seconds, fraction = divmod(time.time_ns(), 10**9)
        self._events = run.path / f"events.out.tfevents.{seconds}.{fraction:09d}.{os.getpid()}"
        self._drop_rows_after(steps)
        self._write_event(file_version="brain.Event:2")
        self._write_event(step=steps + 1, session_log=SessionLog(status=SessionLog.START))
        as_code = textwrap.indent(to_toml(config), "    ")
        self._write_event(step=steps, summary=text("config", as_code))
        # With no trial's name, and no list of columns, TensorBoard names the row after the run and
        # puts first the settings in which runs differ.
        settings = {name: _as_cell(value) for name, value in to_plain(config).items()}
        settings.pop("scenario_text", None)  # too long for a cell, and shown under Text
        self._write_event(step=steps, summary=hparams_pb(settings, trial_id=""))

    def write(self, steps: int, seconds: float, metrics: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in metrics.items()]
        self._write_event(step=steps, summary=Summary(value=values))
        row = json.dumps({"steps": steps, "seconds": round(seconds, 3), **metrics})
        with writing(self._run.metrics), self._run.metrics.open("a", encoding="utf-8") as file:
            file.write(row + "\n")

    def write_pictures(self, steps: int, pictures: Mapping[str, bytes]) -> None:
        """Each a PNG or a GIF file."""
        for tag, data in pictures.items():
            width, height = Image.open(io.BytesIO(data)).size
            image = Summary.Image(width=width, height=height, encoded_image_string=data)
            self._write_event(
                step=steps, summary=Summary(value=[Summary.Value(tag=tag, image=image)])
            )

    def _write_event(self, **fields: Any) -> None:
        event = Event(wall_time=time.time(), **fields)
        with writing(self._events), self._events.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())

    def _drop_rows_after(self, steps: int) -> None:
        path = self._run.metrics
        if not path.exists():
            return
        rows, damaged = _read_lines(path)
        if damaged:
            aside = path.with_name(f"{path.name}.damaged")
            with writing(aside), aside.open("ab") as file:
                file.writelines(line + b"\n" for line in damaged.values())
            notify(f"Moved {_name_lines(damaged, path)} to {aside.name}.")
        kept = [row for row in rows if row["steps"] <= steps]
        write_atomically(path, "".join(f"{json.dumps(row)}\n" for row in kept).encode())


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


def _as_cell(value: Any) -> bool | int | float | str:
    if isinstance(value, list):
        return ", ".join(value)
    return value if isinstance(value, bool | int | float) else str(value)
