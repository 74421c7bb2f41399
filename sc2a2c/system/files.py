"""Writes a file so that a crash or a full disk leaves the old one whole."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from sc2a2c.errors import UserError

PARTIAL_SUFFIX = ".partial"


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


def _replace(path: Path, data: bytes | memoryview) -> None:
    partial = path.with_name(path.name + PARTIAL_SUFFIX)
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
