"""Spares a training process from asking the system for the same memory at every update."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h
_NEVER = -1
_USERS_SETTINGS = ("MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_MAX_", "GLIBC_TUNABLES")


def keep_freed_memory() -> None:
    """glibc hands a large tensor's pages back when it is freed, and faulting them in again can
    take as long as the arithmetic. This lasts for the whole process, so the Python API leaves it.
    """
    if platform.libc_ver()[0] == "glibc" and not any(n in os.environ for n in _USERS_SETTINGS):
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, _NEVER)
