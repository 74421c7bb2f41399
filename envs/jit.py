"""Rules and kernels, and the cache of compiled code. They extend Numba, so setup.py pins it."""

import contextlib
import functools
import gc
import hashlib
import logging
import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

from sc2a2c.envs.compiler import KernelCompiler, register_rule

Function = TypeVar("Function", bound=Callable[..., object])

# Compiled code allocates nothing, so it needs no reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SHARED_SOURCES = ("compiler", "jit", "spec", "interface")


class _CheckedFiles(caching.IndexDataCacheFile):
    """Stores machine code with a checksum and its key. Numba would run whatever it found."""

    def save(self, key: object, data: object) -> None:
        super().save(key, zlib.compress(self._dump((key, data)), 1))

    def load(self, key: object) -> object:
        if (packed := super().load(key)) is None:
            return None
        stored_key, data = pickle.loads(zlib.decompress(packed))
        # The index is written first, so after an interruption it may point to older code.
        return data if stored_key == key else None


class _KernelCache(caching.FunctionCache):
    """Numba watches a kernel's own file only, and would miss an edit to a rule that it calls."""

    def __init__(self, function: Callable[..., object], source_hash: str) -> None:
        super().__init__(function)
        self._source_hash = source_hash
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def _index_key(self, signature: object, codegen: object) -> tuple[object, ...]:
        key = super()._index_key(signature, codegen)
        return (*key, self._source_hash, bool(numba.config.BOUNDSCHECK))

    def load_overload(self, signature: object, target: object) -> object:
        try:
            return super().load_overload(signature, target)
        except Exception:  # damaged, or from another release: unpickling can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, data: object) -> None:
        try:
            super().save_overload(signature, data)
        except Exception as error:  # a full disk, or a damaged index that cannot be replaced
            cause = getattr(error, "strerror", None) or "its index is damaged"
            _warn_of_no_cache(f"in {self.cache_path} ({cause})")


class _NoCache(caching.NullCache):
    def save_overload(self, signature: object, data: object) -> None:
        _warn_of_no_cache("in the package's folder or in your own cache folder")


@functools.cache  # so that it is said once, not for each kernel
def _warn_of_no_cache(where: str) -> None:
    logging.getLogger(__name__).warning(
        "The compiled code cannot be saved %s, so every start will compile it again. Set"
        " NUMBA_CACHE_DIR to a folder that you can write to.",
        where,
    )


def rule(function: Function) -> Function:
    """A function that kernels and other rules can call."""
    register_rule(function, _OPTIONS)
    return function


def rare_rule(function: Function) -> Function:
    """A rule that is never inlined. Its callers then compile sooner, and run faster without it."""
    register_rule(function, _OPTIONS, is_rare=True)
    return function


def vectorised_rule(function: Function) -> Function:
    """A rule that may add up in any order, and fuse a product with a sum."""
    register_rule(function, _OPTIONS | {"fastmath": {"reassoc", "contract", "nsz"}})
    return function


def hash_sources(paths: Iterable[Path]) -> str:
    """Of these files, and of those in this folder that all compiled code depends on."""
    shared = (Path(__file__).with_name(f"{name}.py") for name in _SHARED_SOURCES)
    texts = sorted(path.read_text("utf-8") for path in (*paths, *shared))  # alike on any system
    return hashlib.sha256("".join(texts).encode()).hexdigest()


@contextlib.contextmanager
def _collecting_no_garbage() -> Iterator[None]:
    """Compiling makes millions of lasting objects, which the collector would go through."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def kernel_of(source_hash: str) -> Callable[[Function], Function]:
    """The decorator for entry points from Python, given the hash of all that they call.

    A kernel is compiled on first use, cached on disk, and free of the GIL.
    """

    def kernel(function: Function) -> Function:
        dispatcher: Any = numba.njit(
            function, nogil=True, pipeline_class=KernelCompiler, **_OPTIONS
        )
        dispatcher._compiler.compile = _collecting_no_garbage()(dispatcher._compiler.compile)
        try:
            dispatcher._cache = _KernelCache(function, source_hash)
        except RuntimeError:  # nowhere to write
            dispatcher._cache = _NoCache()
        return cast(Function, dispatcher)

    return kernel


def specialised(function: Function, *examples: object) -> Function:
    """A kernel that skips the check of its arguments' types, which can outlast a small step.

    Call it only with arguments of the same types as `examples`.
    """
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, examples))))


class _FirstCompilation(event.Listener):
    def __init__(self, announce: Callable[[], None]) -> None:
        self._pending = [announce]

    def on_start(self, event: event.Event) -> None:
        while self._pending:
            self._pending.pop()()

    def on_end(self, event: event.Event) -> None:
        pass


@contextlib.contextmanager
def announcing_compilation(announce: Callable[[], None]) -> Iterator[None]:
    """Calls `announce` once, if a kernel turns out not to be in the cache."""
    with event.install_listener("numba:compile", _FirstCompilation(announce)):
        yield
