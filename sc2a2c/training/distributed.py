"""Joins the other processes that `torchrun` started."""

import contextlib
import datetime
import os
import socket
import time
import uuid
from collections.abc import Callable, Iterator
from typing import TypeVar

import psutil
import torch
from torch import distributed

from sc2a2c.agents.distributed import ALONE, RankLostError, Ranks
from sc2a2c.envs.errors import GameError
from sc2a2c.envs.names import UnknownNameError
from sc2a2c.errors import UserError

_Result = TypeVar("_Result")

_PATIENCE = datetime.timedelta(minutes=10)  # a rank may be compiling, or launching its games
_LOOPBACK = ("127.0.0.1", "localhost")


@contextlib.contextmanager
def joined() -> Iterator[Ranks]:
    rank, size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    if size == 1 or "MASTER_ADDR" not in os.environ:
        yield ALONE
        return
    has_nccl = torch.cuda.is_available() and distributed.is_nccl_available()
    try:
        store = _open_store(rank, size)
        store = distributed.PrefixStore(_agree_on_a_fresh_name(store, rank, size), store)
        backend = "cpu:gloo,cuda:nccl" if has_nccl else "gloo"
        distributed.init_process_group(
            backend, store=store, rank=rank, world_size=size, timeout=_PATIENCE
        )
    except RuntimeError as error:
        raise RankLostError(f"cannot reach the other ranks: {str(error).splitlines()[0]}") from None
    try:
        yield Ranks(rank, size)
    finally:
        distributed.destroy_process_group()


def local_rank() -> int:
    return int(os.environ.get("LOCAL_RANK", 0))


def local_size() -> int:
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


def launch_id() -> str:
    """The same for every restart by one `torchrun`, and empty without it."""
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        return ""
    launcher = psutil.Process(os.getppid())
    return f"{os.environ['TORCHELASTIC_RUN_ID']} {launcher.pid} {launcher.create_time()}"


def on_leader(ranks: Ranks, work: Callable[[], _Result]) -> _Result:
    """Rank 0 alone does the work. Every rank gets its result, or its refusal."""
    if ranks.size == 1:
        return work()
    result, refusal = None, None
    if ranks.leads:
        try:
            result = work()
        except (UserError, UnknownNameError, GameError) as error:
            refusal = str(error)
    shared, refusal = ranks.broadcast((result, refusal))
    if refusal:
        raise UserError(refusal)
    return shared


def _open_store(rank: int, size: int) -> distributed.Store:
    host, port = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    hosts = rank == 0 and os.environ.get("TORCHELASTIC_USE_AGENT_STORE") != "True"
    # Left to itself, torch listens on every interface.
    listener = socket.create_server((host, port)).detach() if hosts and host in _LOOPBACK else None
    return distributed.TCPStore(
        host, port, size, hosts, _PATIENCE, wait_for_workers=False, master_listen_fd=listener
    )


def _agree_on_a_fresh_name(store: distributed.Store, rank: int, size: int) -> str:
    """torchrun keeps its store across restarts, with the dead ranks' addresses still in it, and
    its machines may disagree on how many restarts there have been.
    """
    name = uuid.uuid4().hex
    if rank > 0:
        store.set(f"sc2a2c/asks/{rank}", name)
        name = store.get(f"sc2a2c/answer/{name}").decode()
        store.set(f"sc2a2c/{name}/heard/{rank}", "")
        return name
    deadline = time.monotonic() + _PATIENCE.total_seconds()
    for other in range(1, size):
        while not store.check([f"sc2a2c/{name}/heard/{other}"]):
            if time.monotonic() > deadline:
                raise RuntimeError(f"rank {other} did not answer")
            store.set(f"sc2a2c/answer/{store.get(f'sc2a2c/asks/{other}').decode()}", name)
            time.sleep(0.05)
    return name
