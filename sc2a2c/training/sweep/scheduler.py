"""Keeps a number of runs going until all have ended, or the sweep is told to stop."""

import collections
import contextlib
import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from multiprocessing import resource_tracker
from pathlib import Path
from typing import NamedTuple

import filelock

from sc2a2c.envs.processes import SIGKILL, wait
from sc2a2c.errors import UserError
from sc2a2c.evaluation.runs import LOGS
from sc2a2c.factories.environments import compile_simulator
from sc2a2c.factories.networks import spec_of
from sc2a2c.storage.logger import read_last_row
from sc2a2c.storage.run_folder import RunFolder
from sc2a2c.system.console import SweepDisplay, notify
from sc2a2c.system.files import writing
from sc2a2c.system.signals import StopRequest
from sc2a2c.training.sweep.plan import Job
from sc2a2c.training.sweep.worker import SECONDS_TO_SAVE, work

_SPAWN = multiprocessing.get_context("spawn")
_SECONDS_BETWEEN_LOOKS = 0.5


class Ending(NamedTuple):
    failures: dict[str, str]  # the cause, by the run's name
    signal: int | None  # the one that stopped the sweep early


@contextlib.contextmanager
def locked(out: Path) -> Iterator[None]:
    """The system frees the lock when the process ends, however it ends."""
    lock = filelock.FileLock(out / LOGS / ".sweep.lock", blocking=False)
    with writing(out):
        (out / LOGS).mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise UserError(
                f"another sweep is running in {out}: stop it, or choose another --out"
            ) from None
    try:
        yield
    finally:
        lock.release()


def run_jobs(jobs: Sequence[Job], out: Path, at_once: int) -> Ending:
    first = jobs[0].config.on(jobs[0].config.game)
    compile_simulator(first.game, spec_of(first))
    waiting, running = collections.deque(jobs), list[_Running]()
    failures: dict[str, str] = {}
    with StopRequest() as stop, SweepDisplay(len(jobs)) as display:
        try:
            while (waiting or running) and stop.signal is None:
                while waiting and len(running) < at_once and stop.signal is None:
                    slot = min(set(range(at_once)) - {run.slot for run in running})
                    running.append(_Running(waiting.popleft(), slot, out))
                display.show({run.job.name: run.fraction() for run in running})
                wait([run.process.sentinel for run in running], _SECONDS_BETWEEN_LOOKS)
                for run in [run for run in running if not run.process.is_alive()]:
                    running.remove(run)
                    if not (cause := run.finish()):
                        display.end(run.job.name, "finished")
                    elif stop.signal is None:  # a signal to the whole group reaches the runs too
                        failures[run.job.name] = cause
                        display.end(run.job.name, f"failed: {cause}")
        finally:
            if running:
                notify("Saving the runs in progress.")
            for run in running:
                run.leash.close()
            for run in running:
                run.finish()
    return Ending(failures, stop.signal)


class _Running:
    def __init__(self, job: Job, slot: int, out: Path) -> None:
        self.job, self.slot, self._folder = job, slot, RunFolder(out / job.name)
        held, self.leash = _SPAWN.Pipe(duplex=False)
        self._failure, reporter = _SPAWN.Pipe(duplex=False)
        log = out / LOGS / f"{job.name}.log"
        self.process = _SPAWN.Process(
            target=work, args=(job, slot, self._folder.path, log, held, reporter)
        )
        with _deaf_to_ctrl_c():
            self.process.start()
        held.close()
        reporter.close()

    def fraction(self) -> float:
        row = read_last_row(self._folder.metrics)
        return self.job.config.run.share_done(row["steps"], row["seconds"]) if row else 0.0

    def finish(self) -> str | None:
        """Waits for the process, and returns why it failed if it did."""
        self.process.join(SECONDS_TO_SAVE)
        self.process.kill()
        self.process.join()
        self.leash.close()
        status = self.process.exitcode or 0
        with self._failure, contextlib.suppress(EOFError, OSError):
            if self._failure.poll():
                return self._failure.recv()
        if status < 0:
            hint = ", perhaps for want of memory: lower --jobs" * (status == -SIGKILL)
            return f"its process was killed by signal {-status}{hint}"
        return f"its process ended with status {status}" if status else None


@contextlib.contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A new process inherits this, or Ctrl-C would have it print a traceback as it loads torch."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # starting it would lift the block
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
