"""The process of one run. It saves and ends when the sweep asks it to, or is gone."""

import contextlib
import os
import signal
import threading
import time
import traceback
from multiprocessing.connection import Connection, wait
from pathlib import Path

import filelock
import torch

from sc2a2c.config.user_code import take_user_code
from sc2a2c.envs.errors import GameError
from sc2a2c.envs.processes import send_output_to
from sc2a2c.errors import UserError
from sc2a2c.storage.config_file import RECORDS
from sc2a2c.system.allocator import keep_freed_memory
from sc2a2c.training import launch
from sc2a2c.training.sweep.plan import Job

SECONDS_TO_SAVE = 120.0
_LONGEST_MESSAGE = 1000  # characters, so that it fits in the pipe before anyone reads it


def work(
    job: Job, slot: int, folder: Path, log: Path, leash: Connection, failure: Connection
) -> None:
    """The closing of `leash` stops the run. If it fails, the cause is sent to `failure`.

    No other run in progress has the same `slot`.
    """
    threading.Thread(target=_stop_when_closed, args=(leash,), daemon=True).start()
    try:
        send_output_to(log)
        if job.uses_a_gpu:
            torch.cuda.set_device(slot % torch.cuda.device_count())
        keep_freed_memory()
        _, code = take_user_code(job.typed)
        # After a sweep is killed, its runs take a moment to save. The next sweep's wait for them.
        with filelock.FileLock(log.with_name(f".{log.stem}.lock")):
            settings = job.config.values | {RECORDS: job.records}
            outcome = launch.train([settings], folder, True, code)
    except Exception as error:  # the user's own code may raise anything
        is_expected = isinstance(error, UserError | GameError)
        cause = str(error) if is_expected else f"{type(error).__name__}: {error}"
        with contextlib.suppress(OSError):
            failure.send(cause[:_LONGEST_MESSAGE])
            traceback.print_exception(error.__cause__ or error, limit=0 if is_expected else None)
        raise SystemExit(1) from None
    raise SystemExit(0 if outcome.signal is None else 128 + outcome.signal)


def _stop_when_closed(leash: Connection) -> None:
    wait([leash])
    signal.raise_signal(signal.SIGTERM)
    time.sleep(SECONDS_TO_SAVE)
    os._exit(1)  # it is stuck, and must not outlive the sweep
