"""Shares out the games of a kernel's call among threads. Kernels release Python's lock."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, starmap
from typing import Any

import numpy as np

from sc2a2c.envs.interface import Observation


class Threads:
    def __init__(self, games: int = 1, threads: int = 1) -> None:
        threads = min(threads, games)
        self._shares = list(starmap(slice, pairwise(np.linspace(0, games, threads + 1, dtype=int))))
        self._pool = ThreadPoolExecutor(threads) if threads > 1 else None

    def sharing(self, kernel: Callable[..., object]) -> Callable[..., object]:
        """Each thread gets its rows of every array and observation among the arguments."""
        if (pool := self._pool) is None:
            return kernel
        return lambda *arguments: list(
            pool.map(lambda rows: kernel(*(_rows_of(a, rows) for a in arguments)), self._shares)
        )

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()


def _rows_of(argument: Any, rows: slice) -> Any:
    if isinstance(argument, Observation):
        return argument.rows(rows)
    return argument[rows] if isinstance(argument, np.ndarray) else argument
