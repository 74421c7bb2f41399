"""Short digests, by which runs with another scenario, start or code of their own are told apart."""

import dis
import functools
import hashlib
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

_PLAIN = (int, float, str, bytes, type(None))


def digest(data: str | bytes) -> str:
    return hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()[:8]


def code_digest(code: Any) -> str:
    """Of a function, class or callable object, with the constants and the helpers that it uses.

    Comments do not count. Nor do other modules, or lists and arrays, which may be working state.
    """
    inner = code
    while isinstance(inner, functools.partial):
        inner = inner.func
    return digest(repr(list(_meaning(code, getattr(inner, "__module__", None), set()))))


def _meaning(part: Any, module: str | None, seen: set[int]) -> Iterator[object]:
    if isinstance(part, _PLAIN):
        yield part
    elif isinstance(part, frozenset):
        yield sorted(map(repr, part))
    elif isinstance(part, tuple):
        for item in part:
            yield from _meaning(item, module, seen)
    elif id(part) not in seen:
        seen.add(id(part))
        yield from _meaning(_pieces(part, module), module, seen)


def _pieces(part: Any, module: str | None) -> tuple[Any, ...]:
    if isinstance(part, CodeType):
        return part.co_code, part.co_names, part.co_consts
    if isinstance(part, functools.partial):
        return part.func, part.args, *sorted(part.keywords.items())
    if inspect.ismethod(part):
        return part.__func__, part.__self__
    if inspect.ismodule(part) or getattr(part, "__module__", "") != module:
        return ()
    if isinstance(part, FunctionType):
        used = [part.__globals__.get(name) for name in _names_in(part.__code__)]
        enclosed = dict(inspect.getclosurevars(part).nonlocals) | (part.__kwdefaults__ or {})
        return part.__code__, part.__defaults__, *used, *enclosed.values()
    attributes = getattr(part, "__dict__", {}).items()
    own = [pair for pair in attributes if callable(pair[1]) or not pair[0].startswith("__")]
    return *own, part.__bases__ if isinstance(part, type) else type(part)


def _names_in(code: CodeType) -> list[str]:
    """The global ones that it reads, also in its inner functions and comprehensions."""
    own = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
    return own + [n for c in code.co_consts if isinstance(c, CodeType) for n in _names_in(c)]
