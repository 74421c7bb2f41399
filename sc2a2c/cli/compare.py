"""`run.py compare`."""

import dataclasses
import datetime
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from sc2a2c.cli.parsing import OutputFlags, optional_path, parse
from sc2a2c.config.options import option
from sc2a2c.errors import UserError
from sc2a2c.evaluation.compare import compare, plot
from sc2a2c.system.files import write_output

_PLOT_FORMATS = ("png", "svg", "pdf")


@dataclasses.dataclass(frozen=True)
class CompareFlags(OutputFlags):
    plot: str = option("", "Draw the learning curves into this .png, .svg or .pdf file.")
    episodes: int = option(
        100, "Episodes to play for each run; 0 to take its last in training.", within=(0, 10**5)
    )


def run(arguments: Sequence[str]) -> int:
    (given,), paths = parse(arguments, "compare RUN... [flags]", (CompareFlags,), sys.maxsize)
    flags = CompareFlags(**given)
    if not paths:
        raise UserError("say which runs to compare, as in: compare runs/*")
    picture = optional_path(flags.plot)
    if picture and picture.suffix.lower()[1:] not in _PLOT_FORMATS:
        raise UserError(f"--plot takes a name that ends in .{', .'.join(_PLOT_FORMATS)}")
    # Windows shells leave a * to the program.
    runs = [p for path in paths for p in ([] if path.exists() else _matches(path)) or [path]]
    groups = compare(runs, flags.episodes)
    if flags.json:
        print(json.dumps({"groups": [dataclasses.asdict(group) for group in groups]}))
    else:
        rows = [("Settings", "Runs", "Mean", "95% interval", "Steps", "Time", "Score from")]
        for group in groups:
            score = f"{group.mean:.2f}", "{:.2f} to {:.2f}".format(*group.ci95)
            cost = f"{group.steps:,.0f}", str(datetime.timedelta(seconds=round(group.seconds)))
            source = f"{'simulator' if group.simulated else 'real game'}, {group.scored_on}"
            rows.append((group.name, str(len(group.runs)), *score, *cost, source))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
    if picture:
        write_output(picture, plot(groups, picture.suffix.lower()[1:]))
    return 0


def _matches(pattern: Path) -> list[Path]:
    return sorted(pattern.parent.glob(pattern.name)) if "*" in pattern.name else []
