"""Keeps NumPy's matrix products on one thread."""

import contextlib
import functools

from threadpoolctl import ThreadpoolController


def on_one_thread() -> contextlib.AbstractContextManager[object]:
    """Ours are too small to share out, and idle threads would spin on other processes' cores."""
    return _libraries().limit(limits=1)


@functools.cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
