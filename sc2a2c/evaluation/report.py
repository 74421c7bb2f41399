"""The result of a comparison, and its forms as a table and as CSV."""

import csv
import dataclasses
import datetime
import io
import re
from collections.abc import Sequence
from typing import Any

from sc2a2c.config.options import as_typed
from sc2a2c.evaluation.grouping import IN_EVERY_NAME

_NUMBER = re.compile(r"-?[\d.]+(e[-+]?\d+)?")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Group:
    """The runs that share their settings, and how they did."""

    name: str
    map: str
    settings: dict[str, Any]  # its value of each setting in which the groups differ
    simulated: bool
    scored_on: str  # "evaluation", or "training" for a run's last 100 episodes
    runs: list[str]
    run_means: list[float]
    mean: float
    ci95: tuple[float, float]
    win_rate: float | None
    steps: float  # the mean over its runs, as is `seconds`
    seconds: float
    metric: str  # the tag of the curves
    threshold: float | None = None
    reached: int | None = None  # how many of its runs reached the threshold
    steps_to_threshold: float | None = None  # the median; None unless most runs reached it
    seconds_to_threshold: float | None = None
    rating: float | None = None  # Elo's, from matches; the mean over all the runs is 0


def to_table(groups: Sequence[Group]) -> str:
    rows = [_cells(group) for group in groups]
    titles = [title for title in rows[0] if any(row[title] for row in rows)]
    table = [titles, *([row[title] or "-" for title in titles] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    if groups[0].threshold is not None:
        lines.append(f"\nThe threshold is on {groups[0].metric}. Its steps and time are medians.")
    return "\n".join([*lines, *_unnamed_differences(groups)])


def to_csv(groups: Sequence[Group]) -> str:
    """A row for each group. A setting's column starts with `config.`, as `steps` is both."""
    rows = []
    for group in groups:
        row: dict[str, Any] = {}
        for name, value in vars(group).items():
            if name == "settings":
                row |= {f"config.{setting}": as_typed(its) for setting, its in value.items()}
            elif name == "ci95":
                row |= {"ci95_low": value[0], "ci95_high": value[1]}
            elif name == "run_means":
                row[name] = " ".join(map(str, value))
            else:
                row[name] = len(value) if name == "runs" else value
        rows.append({name: _as_text_cell(value) for name, value in row.items()})
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _as_text_cell(value: Any) -> Any:
    """Keeps a spreadsheet from running text as a formula."""
    if not isinstance(value, str) or not value.lstrip().startswith(("=", "+", "-", "@")):
        return value
    if all(_NUMBER.fullmatch(word) for word in value.split()):  # it must still split into numbers
        return f" {value}" if " " in value else value
    return f"'{value}"


def _cells(group: Group) -> dict[str, str]:
    cells = {
        "Settings": group.name,
        "Runs": str(len(group.runs)),
        "Mean": f"{group.mean:.2f}",
        "95% interval": "{:.2f} to {:.2f}".format(*group.ci95),
        "Wins": "" if group.win_rate is None else f"{group.win_rate:.0%}",
        "Rating": "" if group.rating is None else f"{group.rating:+.0f}",
        "Steps": f"{group.steps:,.0f}",
        "Time": _clock(group.seconds),
    }
    if group.threshold is not None:
        steps, seconds = group.steps_to_threshold, group.seconds_to_threshold
        cells[f"Reached {group.threshold:g}"] = f"{group.reached} of {len(group.runs)}"
        cells["At step"] = "-" if steps is None else f"{steps:,.0f}"
        cells["At time"] = "-" if seconds is None else _clock(seconds)
    source = "simulator" if group.simulated else "real game"
    return cells | {"Score from": f"{source}, {group.scored_on}"}


def _unnamed_differences(groups: Sequence[Group]) -> list[str]:
    """The settings that differ only because presets do, which would swamp the names."""
    lines = []
    for name in groups[0].settings:
        if name not in (*IN_EVERY_NAME, "scenario") and f" {name}=" not in groups[0].name:
            lines.append(f"  {name}: {', '.join(as_typed(g.settings[name]) for g in groups)}")
    return ["\nTheir presets also differ in these settings, given row by row:", *lines] * bool(
        lines
    )


def _clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))
