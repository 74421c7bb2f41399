"""results.json, in which the benchmarks record every figure that the docs show.

It has `runs` by their case and seed, and `tables` by their names. Beside its figures, an entry has
the `command` that measures it, its `rules`, and `recipes` by the flags of what it trained. Those
two are stored as their differences from a `base`, which is one of the `bases`.
"""

import functools
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import filelock

import rules
from tables import print_table

FILE = Path(__file__).with_name("results.json")
SECTIONS = "runs", "tables"

Entry = dict[str, Any]

_MOST_DIFFERENCES = 4
_todays_rules = functools.cache(rules.fingerprint)


def read() -> dict[str, dict[str, Entry]]:
    """With each entry's rules and recipes in full."""
    results = json.loads(FILE.read_text("utf-8"))
    bases = results.pop("bases")

    def whole(stored: Entry) -> Entry:
        return bases[stored.pop("base")] | stored

    for entries in results.values():
        for entry in entries.values():
            entry["rules"] = whole(entry["rules"])
            entry["recipes"] = {flags: whole(one) for flags, one in entry["recipes"].items()}
    return results


def write(results: dict[str, dict[str, Entry]]) -> None:
    """With a line for each entry, so that a change is easy to see."""
    bases: dict[str, Entry] = {}

    def shortened(entry: Entry) -> Entry:
        recipes = {flags: _on_a_base(one, bases) for flags, one in entry["recipes"].items()}
        return entry | {"rules": _on_a_base(entry["rules"], bases), "recipes": recipes}

    stored = {
        title: {name: shortened(results[title][name]) for name in sorted(results[title])}
        for title in SECTIONS
    }
    parts = (
        f'"{title}": {{\n{_lines(one)}\n}}' for title, one in (stored | {"bases": bases}).items()
    )
    FILE.write_text("{\n" + ",\n".join(parts) + "\n}\n", "utf-8")


def record_run(name: str, figures: Entry, command: str, trained: Iterable[str]) -> None:
    """`trained` has the flags of each training behind the figures, as in `--map 3m --steps 1M`."""
    _record("runs", name, figures, command, trained)


def record_table(
    name: str,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    command: str,
    trained: Iterable[str] = (),
) -> None:
    """It is printed too."""
    _record("tables", name, {"rows": print_table(header, rows)}, command, trained)


def _record(section: str, name: str, figures: Entry, command: str, trained: Iterable[str]) -> None:
    from recipes import recipe_of  # it loads torch, which some benchmarks time without

    recipes = {flags: recipe_of(flags) for flags in trained}
    entry = figures | {"command": command, "rules": _todays_rules(), "recipes": recipes}
    with filelock.FileLock(FILE.with_suffix(".lock")):
        results = read()
        results[section][name] = entry
        write(results)


def _on_a_base(values: Entry, bases: dict[str, Entry]) -> Entry:
    """They become a base themselves if none is near."""
    for key, base in bases.items():
        if base.keys() == values.keys():
            differences = {name: value for name, value in values.items() if value != base[name]}
            if len(differences) <= _MOST_DIFFERENCES:
                return {"base": key, **differences}
    bases[key := rules.digest(values)] = values
    return {"base": key}


def _lines(entries: dict[str, Entry]) -> str:
    lines = (f'"{name}": {json.dumps(one, ensure_ascii=False)}' for name, one in entries.items())
    return ",\n".join(lines)
