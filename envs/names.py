"""Looks up the names that users type, whatever their letter case."""

import difflib
from collections.abc import Iterable

_MOST_LISTED = 12


class UnknownNameError(ValueError):
    """Its message suggests the nearest known name."""


def match_name(name: str, known: Iterable[str], what: str) -> str:
    """The known spelling of `name`. `what` words the error, as in "unknown map"."""
    spellings = {_fold(candidate): candidate for candidate in known}
    if _fold(name) in spellings:
        return spellings[_fold(name)]
    message = f"unknown {what} {name[:80]!r}."
    if nearest := difflib.get_close_matches(_fold(name[:80]), spellings, n=1, cutoff=0.4):
        message += f" Did you mean {spellings[nearest[0]]!r}?"
    if 0 < len(spellings) <= _MOST_LISTED:
        message += f" The choices are {', '.join(spellings.values())}."
    raise UnknownNameError(message)


def _fold(name: str) -> str:
    return name.strip().casefold().replace("-", "_")
