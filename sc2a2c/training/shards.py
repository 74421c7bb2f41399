"""Shares a run's environments among processes, one for each core, which sum their gradients.

The `units` network is too small to gain from torch's threads, and Python's lock rules out ours.
"""

import contextlib
import multiprocessing
import pickle
import signal
import sys
import traceback
import types
import warnings
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from sc2a2c.agents.distributed import ALONE, RankLostError, Ranks
from sc2a2c.config.schema import Config
from sc2a2c.config.user_code import UserCode
from sc2a2c.system.cores import usable_cores

_Item = TypeVar("_Item")

_FEWEST_ENVS = 16  # in a shard: with fewer, a step takes no less time
_MOST_SHARDS = 8  # unless `threads` asks for more: the first adds up all the gradients alone


def count_shards(config: Config, code: UserCode, device: torch.device) -> int:
    """The user's own reward, algorithm or network may hold state, so it stays in one process."""
    is_ours = config.network == "units" and not (code.reward or code.algo)
    may_have_children = not multiprocessing.current_process().daemon
    if not (is_ours and may_have_children and config.env == "sim" and device.type == "cpu"):
        return 1
    wanted = config.threads or min(usable_cores(), _MOST_SHARDS)
    return max(1, min(wanted, config.envs // max(_FEWEST_ENVS, config.minibatches)))


class _Failure(NamedTuple):
    error: Exception


class Shards(Ranks):
    """The first has a pipe to each of the others. A shard that waits sleeps, and frees its core."""

    def __init__(self, rank: int, size: int, pipes: Sequence[Connection]) -> None:
        super().__init__(rank, size)
        self._pipes = pipes

    def own_envs(self, envs: int) -> int:
        return (envs + self.rank) // self.size

    def sum(self, tensor: Tensor) -> Tensor:
        total = self._combine(tensor.numpy(force=True), lambda parts: sum(parts[1:], parts[0]))
        return torch.from_numpy(np.asarray(total))

    def gather(self, item: _Item) -> list[_Item]:
        # The usual pickler would hand tensors over in shared memory, which a container may lack.
        return [pickle.loads(packed) for packed in self._combine(pickle.dumps(item), list)]

    def broadcast(self, item: Any) -> Any:
        return self.gather(item if self.leads else None)[0]

    def _combine(self, own: Any, combine: Callable[[list[Any]], Any]) -> Any:
        with self._waiting():
            if not self.leads:
                self._pipes[0].send(own)
                return self._pipes[0].recv()
            with _noticing_a_loss():
                parts = [own, *(pipe.recv() for pipe in self._pipes)]
            if failure := next((part for part in parts if isinstance(part, _Failure)), None):
                raise failure.error
            combined = combine(parts)
            with _noticing_a_loss():
                for pipe in self._pipes:
                    pipe.send(combined)
            return combined


@contextlib.contextmanager
def _noticing_a_loss() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise RankLostError(
            "one of the run's processes was ended, perhaps for lack of memory. Go on from the"
            " last checkpoint with --resume. With --threads 1, a run has one process."
        ) from None


@contextlib.contextmanager
def started(size: int, work: Callable[[Ranks], object]) -> Iterator[Ranks]:
    """Calls `work` in `size - 1` new processes, which end with the context or with this process."""
    if size == 1:
        yield ALONE
        return
    # A fork shares what is loaded, which saves seconds. torch forbids it beside a GPU's threads.
    forks = sys.platform == "linux" and not torch.accelerator.is_available()
    context: Any = multiprocessing.get_context("fork" if forks else "spawn")
    pipes: list[Connection] = []
    with contextlib.ExitStack() as stack:
        for rank in range(1, size):
            ours, theirs = context.Pipe()
            pipes.append(stack.enter_context(ours))
            arguments = work, Shards(rank, size, [theirs]), theirs, pipes if forks else []
            process = context.Process(target=_follow, args=arguments, daemon=True)
            with theirs, _without_main(), warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*multi-threaded.*fork", DeprecationWarning)
                process.start()
            stack.callback(process.join)
            stack.callback(process.kill)  # it writes no files
        yield Shards(0, size, pipes)


@contextlib.contextmanager
def _without_main() -> Iterator[None]:
    """Or a spawned process would run the user's script again."""
    main, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _follow(
    work: Callable[[Ranks], object], shards: Shards, pipe: Connection, inherited: list[Connection]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the first shard answers it
    for leaders_end in inherited:  # while it is open here, the first shard's death goes unnoticed
        leaders_end.close()
    try:
        work(shards)
    except Exception as error:
        error.add_note(f"In shard {shards.rank}:\n{traceback.format_exc()}")
        with contextlib.suppress(OSError):
            pipe.send(_Failure(error))
