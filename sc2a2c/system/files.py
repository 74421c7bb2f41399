"""Writes a file so that a crash or a full disk leaves the old one whole."""

import contextlib
import errno
import os
import time
from collections.abc import Iterator
from pathlib import Path

from sc2a2c.errors import UserError

PARTIAL_SUFFIX = ".partial"
_RENAME_PAUSES = (0.05, 0.1, 0.2, 0.5, 1, 2, 4)  # seconds


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns a failure to write into a message."""
    try:
        yield
    except OSError as error:
        fix = "Choose a folder that you can write to, with --out."
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            fix = "What was saved before is intact: free some space, then add --resume."
        raise UserError(f"cannot write {path}: {error.strerror or error}. {fix}") from None


def write_atomically(path: Path, data: bytes | memoryview) -> None:
    with writing(path):
        _replace(path, data)


def write_output(path: Path, data: bytes) -> None:
    """For a file that is no part of a run, where the advice about runs would mislead."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _replace(path, data)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def rename(source: Path, target: Path) -> None:
    """Windows refuses while either is open, as it may be in `eval`, a sweep or a virus scanner."""
    for pause in _RENAME_PAUSES:
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    source.replace(target)


def _replace(path: Path, data: bytes | memoryview) -> None:
    partial = path.with_name(path.name + PARTIAL_SUFFIX)
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        rename(partial, path)
    finally:
        partial.unlink(missing_ok=True)
