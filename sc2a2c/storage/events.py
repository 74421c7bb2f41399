"""Writes TensorBoard's files, laid out so that the results come first."""

import io
import os
import textwrap
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard.summary import custom_scalars, text

from sc2a2c.config.settings import Config
from sc2a2c.storage.checkpoint import Provenance
from sc2a2c.storage.config_file import to_plain, to_toml
from sc2a2c.system.files import writing

_PREFIX = "events.out.tfevents"
# TensorBoard sorts its cards by name, and opens the first two groups. These tags get copies there.
_FIRST_CARDS = {
    "eval/simulator_score": "1 Results/1 simulator score",
    "eval/win_rate": "1 Results/2 win rate",
    "eval/over_simple_play": "1 Results/3 score above idle and random play",
    "baseline/idle": "1 Results/4 idle play",
    "baseline/random": "1 Results/5 random play",
    "baseline/scripted": "1 Results/6 scripted play",
    "eval/match_wins": "1 Results/7 wins against the opponent",
    "eval/match_draws": "1 Results/8 draws against the opponent",
    "sc2/episode_score": "2 Training/1 score",
    "sc2/win_rate": "2 Training/2 win rate",
    "episode/kills": "2 Training/3 kills",
    "episode/losses": "2 Training/4 losses",
    "episode/length": "2 Training/5 episode length",
    "entropy/fn": "2 Training/6 function entropy",
}
_CHARTS = {
    "The agent beside the baselines": ["Multiline", ["^eval/simulator_score$", "^baseline/"]],
    "The training score by its parts": ["Multiline", ["^sc2/episode_score$", "^score/"]],
}


class EventFile:
    """Writes at once. torch's writer has a thread of its own, where a full disk goes unreported."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @classmethod
    def start(cls, folder: Path, config: Config, provenance: Provenance, steps: int) -> Self:
        """TensorBoard then hides what earlier files have after `steps`."""
        seconds, fraction = divmod(time.time_ns(), 10**9)
        file = cls(folder / f"{_PREFIX}.{seconds}.{fraction:09d}.{os.getpid()}")
        file._write(file_version="brain.Event:2")
        file._write(step=steps + 1, session_log=SessionLog(status=SessionLog.START))
        file.write_text(steps, "config", to_toml(config))
        file._write(step=steps, summary=custom_scalars({"Scores": _CHARTS}))
        # With no trial's name, and no list of columns, TensorBoard names the row after the run. It
        # shows the settings in which runs differ, and then the others by name, capitals first.
        values = {"Map": config.maps_name} | to_plain(config) | vars(provenance)
        del values["scenario_text"], values["other_scenarios"]  # they are shown under Text
        cells = {name: _as_cell(value) for name, value in values.items()}
        file._write(step=steps, summary=hparams_pb(cells, trial_id=""))
        return file

    @classmethod
    def latest(cls, folder: Path) -> Self | None:
        return cls(max(paths)) if (paths := list(folder.glob(f"{_PREFIX}.*"))) else None

    def write_scalars(self, steps: int, metrics: Mapping[str, float]) -> None:
        copies = {card: metrics[tag] for tag, card in _FIRST_CARDS.items() if tag in metrics}
        values = [Summary.Value(tag=t, simple_value=v) for t, v in {**metrics, **copies}.items()]
        self._write(step=steps, summary=Summary(value=values))

    def write_pictures(self, steps: int, pictures: Mapping[str, bytes]) -> None:
        """Each a PNG or a GIF file."""
        for tag, data in pictures.items():
            width, height = Image.open(io.BytesIO(data)).size
            image = Summary.Image(width=width, height=height, encoded_image_string=data)
            self._write(step=steps, summary=Summary(value=[Summary.Value(tag=tag, image=image)]))

    def write_text(self, steps: int, tag: str, lines: str) -> None:
        """As a block of code, so that none of it is read as Markdown."""
        self._write(step=steps, summary=text(tag, textwrap.indent(lines, "    ")))

    def _write(self, **fields: Any) -> None:
        event = Event(wall_time=time.time(), **fields)
        with writing(self._path), self._path.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())


def _as_cell(value: Any) -> bool | int | float | str:
    if isinstance(value, list | tuple):
        return ", ".join(value)
    return value if isinstance(value, bool | int | float) else str(value)
