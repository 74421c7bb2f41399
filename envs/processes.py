"""What a child process and its parent must do differently for Windows."""

import contextlib
import ctypes
import os
import signal
import sys
import time
from collections.abc import Sequence
from multiprocessing import connection
from pathlib import Path
from typing import Any

SIGKILL = 9  # Windows lacks the name


def send_output_to(log: Path) -> None:
    """That of this process, and of those that it starts."""
    with log.open("ab") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
    # The streams of a Windows console would go on writing to it, and fail.
    sys.stdout = sys.stderr = os.fdopen(
        2, "w", buffering=1, encoding="utf-8", errors="backslashreplace", closefd=False
    )


def ignore_ctrl_c() -> None:
    """In this process and those that it starts, so that the parent has time to save."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
    else:
        os.setsid()


def wait(awaited: Sequence[Any], seconds: float) -> list[Any]:
    """The connections and sentinels that are ready. On Windows, Ctrl-C would break it off."""
    deadline = time.monotonic() + seconds
    while True:
        with contextlib.suppress(InterruptedError):
            return connection.wait(awaited, max(0.0, deadline - time.monotonic()))
