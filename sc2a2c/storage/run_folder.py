"""Where a run keeps its files, and the lock that keeps a second process out."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

from sc2a2c.errors import UserError
from sc2a2c.pretrained import is_shipped, shipped_path, spelled
from sc2a2c.storage.checkpoint import Checkpoint, DamagedCheckpointError, read_checkpoint
from sc2a2c.system.console import notify
from sc2a2c.system.files import PARTIAL_SUFFIX, rename, write_atomically, writing

RUNS = Path("runs")
_LOCK, _CHECKPOINTS = ".lock", "checkpoints"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.toml"
        self.metrics = path / "metrics.jsonl"
        self.launch = path / ".launch"  # names the torchrun that may restart into this folder
        self.best = path / _CHECKPOINTS / "best.pt"

    def copy_of(self, role: str, number: int = 0) -> Path:
        """Of the agent that this setting names. A later map's teacher has a later number."""
        return self.path / (f"{role}-{number + 1}.pt" if number else f"{role}.pt")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when the process ends, however it ends."""
        lock = filelock.FileLock(self.path / _LOCK, blocking=False)
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except filelock.Timeout:
                raise UserError(
                    f"another process is training in {self.path}: stop it, or choose another --out"
                ) from None
        try:
            yield
        finally:
            lock.release()

    def was_launched_by(self, launch_id: str) -> bool:
        return self.launch.is_file() and self.launch.read_text("utf-8") == launch_id

    def is_empty(self) -> bool:
        """But for hidden files, and what a run leaves if it is killed before it has saved any."""
        leftover = self.config.name + PARTIAL_SUFFIX
        entries = self.path.iterdir() if self.path.is_dir() else ()
        return all(entry.name == leftover or entry.name.startswith(".") for entry in entries)

    def checkpoints(self) -> list[Path]:
        """Oldest first, without the best."""
        return _numbered(self.best.parent, r"step-(\d+)\.pt")

    def peek(self) -> Checkpoint | None:
        """The newest checkpoint that can be read. This writes nothing, so it needs no lock."""
        for path in self._newest_first():
            with contextlib.suppress(UserError):  # `read_latest` will report it
                return read_checkpoint(path)
        return None

    def _newest_first(self) -> list[Path]:
        return [*reversed(self.checkpoints()), *filter(Path.exists, [self.best])]

    def read_latest(self) -> Checkpoint | None:
        """The newest checkpoint that is whole. Damaged ones after it are set aside."""
        damaged: dict[Path, Exception] = {}
        for path in self._newest_first():
            try:
                checkpoint = read_checkpoint(path)
            except DamagedCheckpointError as error:
                damaged[path] = error
                continue
            for bad, cause in damaged.items():
                notify(f"Going back to {path.name}, since {cause}")
                with writing(bad):
                    rename(bad, bad.with_suffix(".damaged"))
            return checkpoint
        if damaged:
            raise next(iter(damaged.values()))
        return None

    def save_as_best(self, checkpoint: Checkpoint) -> None:
        with writing(self.best.parent):
            self.best.parent.mkdir(exist_ok=True)
            write_atomically(self.best, checkpoint.to_bytes())

    def save(self, checkpoint: Checkpoint) -> None:
        folder, keep = self.best.parent, checkpoint.config.reporting.keep_checkpoints
        with writing(folder):
            folder.mkdir(exist_ok=True)
            path = folder / f"step-{checkpoint.counters.steps:010d}.pt"
            write_atomically(path, checkpoint.to_bytes())
            for old in [*self.checkpoints()[:-keep], *folder.glob(f"*.pt{PARTIAL_SUFFIX}")]:
                with contextlib.suppress(PermissionError):  # open on Windows: it goes next time
                    old.unlink()


def new_run_path(map_name: str) -> Path:
    """Claim `runs/<map>-<n>`, with n past every earlier one."""
    latest = latest_run_path(map_name)
    first = int(latest.name.rpartition("-")[2]) + 1 if latest else 1
    with writing(RUNS):
        RUNS.mkdir(exist_ok=True)
        for number in itertools.count(first):
            with contextlib.suppress(FileExistsError):
                (path := RUNS / f"{map_name}-{number}").mkdir()
                break
    return path


def latest_run_path(map_name: str) -> Path | None:
    runs = _numbered(RUNS, rf"{re.escape(map_name)}-(\d+)")
    return runs[-1] if runs else None


def find_checkpoint(path: Path, settings: Mapping[str, Any] | None = None) -> Path:
    """A checkpoint itself, or a run's best, or its latest while it has no best.

    A name among `SHIPPED_AGENTS` stands for that agent of the map and the control in `settings`.
    """
    if is_shipped(path) and not _holds_checkpoints(path):
        return shipped_path(spelled(path), settings or {})
    if not path.exists():
        raise UserError(f"there is no run or checkpoint at {path}")
    if not path.is_dir():
        return path
    is_inside_a_run = path.resolve().name == _CHECKPOINTS and not _holds_checkpoints(path)
    run = RunFolder(Path(os.path.normpath(path / "..")) if is_inside_a_run else path)
    if run.best.exists():
        return run.best
    if checkpoints := run.checkpoints():
        return checkpoints[-1]
    raise UserError(f"{path} holds no checkpoint: give a run's folder or a .pt file")


def _holds_checkpoints(path: Path) -> bool:
    return (path / _CHECKPOINTS).is_dir()


def _numbered(folder: Path, pattern: str) -> list[Path]:
    entries = folder.iterdir() if folder.is_dir() else ()
    found = [(int(match[1]), p) for p in entries if (match := re.fullmatch(pattern, p.name))]
    return [path for _, path in sorted(found)]
