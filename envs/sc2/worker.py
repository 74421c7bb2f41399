"""A process that launches the game, and that leaves nothing behind however either of them ends."""

import contextlib
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
import uuid
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.processes import ignore_ctrl_c, send_output_to, wait

SPAWN = multiprocessing.get_context("spawn")
_LOG = "output.log"
_LOG_LINES_SHOWN = 3


class KilledError(GameError):
    """The game or its worker was killed from outside, as it is when memory runs out."""


class Worker:
    """Runs `work(connection, *arguments)` in a new process. If that raises, so does `receive`."""

    def __init__(self, work: Callable[..., None], *arguments: Any) -> None:
        # The worker makes its own folder, so none is left if we die before it has started.
        self._folder = Path(tempfile.gettempdir(), f"sc2a2c-{uuid.uuid4().hex}")
        self._connection, theirs = SPAWN.Pipe()
        self._process = SPAWN.Process(
            target=_run, args=(theirs, self._folder, work, *arguments), daemon=True
        )
        self._process.start()
        theirs.close()
        self._descendants: list[psutil.Process] = []

    def send(self, message: Any) -> None:
        with contextlib.suppress(OSError):  # `receive` will tell
            self._connection.send(message)

    def receive(self, seconds: float) -> Any:
        try:
            if not wait([self._connection], seconds):
                raise GameError(f"the game gave no answer in {seconds:g} seconds")
            answer = self._connection.recv()
        except (EOFError, OSError):
            answer = KilledError("the process that ran the game was killed")
        if isinstance(answer, GameError):
            raise type(answer)(f"{answer}{self._last_words()}")
        return answer

    def note_descendants(self) -> None:
        """Once the worker is dead, there is no finding them."""
        with contextlib.suppress(psutil.Error):
            self._descendants += psutil.Process(self._process.pid).children(recursive=True)

    def stop(self, seconds: float = 0.0) -> None:
        """Gives it `seconds` to end by itself, then kills it and its game."""
        if self._connection.closed:
            return
        self.note_descendants()
        self._process.join(seconds)
        if hasattr(os, "killpg") and self._process.pid:
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()
        self._connection.close()
        _clean_up(self._descendants, self._folder)

    def _last_words(self) -> str:
        with contextlib.suppress(OSError), (self._folder / _LOG).open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - 500))
            lines = log.read().decode(errors="replace").strip().splitlines()
            if lines:
                return f" (its last output: {' | '.join(lines[-_LOG_LINES_SHOWN:])})"
        return ""


def _run(connection: Connection, folder: Path, work: Callable[..., None], *arguments: Any) -> None:
    ignore_ctrl_c()
    folder.mkdir(0o700)
    tempfile.tempdir = str(folder)
    send_output_to(folder / _LOG)  # the game is talkative
    signal.signal(signal.SIGTERM, lambda *_: _leave(folder))
    threading.Thread(target=_leave_with_parent, args=[folder], daemon=True).start()
    try:
        work(connection, *arguments)
    except Exception as error:  # pysc2's errors share no base class
        cause = str(error) if isinstance(error, GameError) else f"{type(error).__name__}: {error}"
        kind = KilledError if isinstance(error, KilledError) else GameError
        connection.send(kind(" ".join(cause.split())[:500]))
        while connection.recv() is not None:  # the parent reads the log, then stops us
            pass
    finally:
        _leave(folder)


def _leave_with_parent(folder: Path) -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _leave(folder)


def _leave(folder: Path) -> None:
    os.closerange(1, 3)  # Windows deletes no open file
    _clean_up(psutil.Process().children(recursive=True), folder)
    if hasattr(os, "killpg"):  # with a game that the other thread has launched meanwhile
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


def _clean_up(processes: list[psutil.Process], folder: Path) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()
    if os.name == "nt":  # a dying game still holds its files
        psutil.wait_procs(processes, timeout=5)
    shutil.rmtree(folder, ignore_errors=True)
