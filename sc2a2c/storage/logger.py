"""Writes metrics to TensorBoard and to metrics.jsonl."""

import contextlib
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
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard.summary import text

from sc2a2c.config.schema import Config
from sc2a2c.storage.run_folder import RunFolder
from sc2a2c.system.files import write_atomically, writing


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
        as_code = textwrap.indent(config.to_toml(), "    ")
        self._write_event(step=steps, summary=text("config", as_code))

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
        if self._run.metrics.exists():
            kept = [row for row in read_metrics(self._run.metrics) if row["steps"] <= steps]
            write_atomically(
                self._run.metrics, "".join(f"{json.dumps(r)}\n" for r in kept).encode()
            )


def read_metrics(path: Path) -> list[dict[str, Any]]:
    rows = []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with contextlib.suppress(ValueError, KeyError, TypeError):  # a row torn by a kill
            if (row := json.loads(line))["steps"] >= 0:
                rows.append(row)
    return rows
