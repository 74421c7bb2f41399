"""results.json, in which the benchmarks record every figure that the docs show."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import filelock
import numpy as np

FILE = Path(__file__).with_name("results.json")


def read() -> dict[str, Any]:
    """It has `tables` by their names, and `runs` by their case and seed."""
    return json.loads(FILE.read_text("utf-8"))


def record(section: str, name: str, entry: object) -> None:
    """With a line for each entry, so that a change is easy to see."""
    with filelock.FileLock(FILE.with_suffix(".lock")):
        results = read()
        results[section][name] = entry
        sections = (f'"{title}": {{\n{_lines(entries)}\n}}' for title, entries in results.items())
        FILE.write_text("{\n" + ",\n".join(sections) + "\n}\n", "utf-8")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], name: str = "") -> None:
    """Prints each row as soon as it is measured. A table with a `name` is recorded."""
    table = [list(header)]
    print(as_markdown(table), flush=True)
    for row in rows:
        table.append(list(map(str, row)))
        print(_row(table[-1]), flush=True)
    print()
    if name:
        record("tables", name, table)


def mean_of(values: Iterable[float | None], digits: int = 1) -> str:
    """Of those that are neither None nor NaN, with the half-width of its 95% interval."""
    known = np.array(list(values), float)
    known = known[~np.isnan(known)]
    return f"{known.mean():,.{digits}f} ± {1.96 * known.std() / len(known) ** 0.5:.{digits}f}"


def as_markdown(table: Sequence[Sequence[str]]) -> str:
    header, *rows = table
    return "\n".join([_row(header), "|" + "---|" * len(header), *map(_row, rows)])


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _lines(entries: dict[str, Any]) -> str:
    lines = (
        f'"{name}": {json.dumps(entries[name], ensure_ascii=False)}' for name in sorted(entries)
    )
    return ",\n".join(lines)
