"""Arrays that take memory only where they have been written.

A game's record has room for the largest map, so that one compilation serves every map. The system
hands out a page when it is first written, so a small map pays only for the part that it uses.
"""

import contextlib
import mmap
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np


def untouched_zeros(shape: Any, dtype: Any) -> np.ndarray:
    """`np.zeros` would ask for huge pages, each of which spans ten games."""
    count = int(np.prod(shape))
    memory = mmap.mmap(-1, max(1, count * np.dtype(dtype).itemsize), access=mmap.ACCESS_COPY)
    with contextlib.suppress(AttributeError, OSError):  # a system without huge pages
        memory.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(memory, dtype, count).reshape(shape)


def overwrite(target: np.ndarray, source: np.ndarray) -> None:
    """Copies the bytes that differ, and so touches no other pages."""
    target, source = target.view(np.uint8), source.view(np.uint8)
    np.copyto(target, source, where=target != source)


def packed(arrays: Mapping[str, np.ndarray]) -> dict[str, bytes]:
    return {name: zlib.compress(_as_bytes(array), 1) for name, array in arrays.items()}


def unpack_into(arrays: Mapping[str, np.ndarray], saved: Mapping[str, Any]) -> None:
    for name, array in arrays.items():
        raw = zlib.decompressobj().decompress(saved[name], array.nbytes)
        overwrite(_as_bytes(array), np.frombuffer(raw, np.uint8))


def _as_bytes(array: np.ndarray) -> Any:
    return array.reshape(-1).view(np.uint8)
