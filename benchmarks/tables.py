"""Formats figures and tables."""

from collections.abc import Iterable, Sequence

import numpy as np

Table = list[list[str]]


def with_margin(mean: float, margin: float, digits: int = 1) -> str:
    return f"{mean:,.{digits}f} ± {margin:.{digits}f}"


def mean_of(values: Iterable[float | None], digits: int = 1) -> str:
    """Of those that are neither None nor NaN, with the half-width of its 95% interval."""
    known = np.array(list(values), float)
    known = known[~np.isnan(known)]
    return with_margin(known.mean(), 1.96 * known.std() / len(known) ** 0.5, digits)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Prints each row as soon as it is measured."""
    table = [list(header)]
    print(as_markdown(table), flush=True)
    for row in rows:
        table.append(list(map(str, row)))
        print(_row(table[-1]), flush=True)
    print()
    return table


def as_markdown(table: Sequence[Sequence[str]]) -> str:
    header, *rows = table
    return "\n".join([_row(header), "|" + "---|" * len(header), *map(_row, rows)])


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
