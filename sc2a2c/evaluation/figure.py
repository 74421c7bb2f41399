"""Draws learning curves: a panel for each map, and a line and a band for each group of seeds."""

import importlib.util
import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sc2a2c.config.options import as_typed
from sc2a2c.errors import UserError
from sc2a2c.evaluation.grouping import Seeds
from sc2a2c.system.console import notify

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NO_MATPLOTLIB = "a figure needs matplotlib: pip install matplotlib"
_SUFFIXES = (".png", ".svg", ".pdf")
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_DASHES = ("-", "--", ":", "-.")
_AXIS_LABELS = {
    "eval/simulator_score": "Evaluation score",
    "eval/win_rate": "Evaluation win rate",
    "sc2/episode_score": "Training score",
    "sc2/win_rate": "Training win rate",
}
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "0.92",
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "text.parse_math": False,  # a $ in a name is no formula
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
_PANEL_INCHES = (5.2, 3.2)
_LEGEND_LETTERS = 70  # that fit across a panel
_MOST_POINTS = 400


def can_draw() -> bool:
    return importlib.util.find_spec("matplotlib") is not None


def check_figure_name(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise UserError(f"--plot takes a name that ends in {', '.join(_SUFFIXES)}")
    if not can_draw():
        raise UserError(NO_MATPLOTLIB)


def draw_curves(groups: Sequence[Seeds], metric: str, threshold: float, suffix: str) -> bytes:
    """`threshold` is NaN for none."""
    import matplotlib
    from matplotlib.figure import Figure

    panels: dict[str, list[Seeds]] = {}
    for group in groups:
        run = group.runs[0]
        is_simulated = run.simulated or metric.startswith("eval/")
        title = f"{run.game.map_name} ({'simulator' if is_simulated else 'real game'})"
        panels.setdefault(title, []).append(group)
    looks = _looks([_legend_words(group) for group in groups])
    columns = math.ceil(math.sqrt(len(panels)))
    rows = math.ceil(len(panels) / columns)
    with matplotlib.rc_context(_STYLE):
        size = _PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows
        figure = Figure(figsize=size, layout="constrained")
        lines = {}
        for place, (title, members) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, place)
            for group in members:
                words = _legend_words(group)
                if line := _draw_group(axes, group, metric, looks[words]):
                    lines[", ".join(words) or group.runs[0].config.run.algo] = line
            _label_axes(axes, title, metric, threshold)
        if lines:
            across = _LEGEND_LETTERS * columns // (max(map(len, lines)) + 6)
            figure.legend(
                lines.values(),
                lines,
                loc="upper center",
                bbox_to_anchor=(0.5, 0),
                ncols=max(1, min(across, 2 * columns)),
                title=_band_caption(groups),
            )
        file = io.BytesIO()
        figure.savefig(file, format=suffix.lower()[1:], dpi=300, bbox_inches="tight")
    return file.getvalue()


def mean_curve(curves: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Steps, mean and standard error, each `[points]`, where all the `[points, 2+]` curves lie."""
    steps = np.unique(np.concatenate([curve[:, 0] for curve in curves]))
    first, last = max(curve[0, 0] for curve in curves), min(curve[-1, 0] for curve in curves)
    steps = steps[(first <= steps) & (steps <= last)]
    values = np.array([np.interp(steps, curve[:, 0], curve[:, 1]) for curve in curves])
    if len(steps) > _MOST_POINTS:  # averaged in bins, as more would only show as noise
        starts = np.linspace(0, len(steps), _MOST_POINTS, endpoint=False).astype(int)
        sizes = np.diff(starts, append=len(steps))
        steps, values = (np.add.reduceat(array, starts, -1) / sizes for array in (steps, values))
    error = values.std(0) / math.sqrt(max(1, len(curves) - 1))
    return steps, values.mean(0), error


def _draw_group(axes: "Axes", group: Seeds, metric: str, look: dict[str, Any]) -> Any:
    curves = [curve for run in group.runs if len(curve := run.curve(metric))]
    if len(curves) < len(group.runs):
        notify(f"The figure leaves out the runs of {group.name} that have no {metric}.")
    if not curves:
        return None
    steps, mean, error = mean_curve(curves)
    axes.fill_between(steps, mean - error, mean + error, color=look["color"], alpha=0.15, lw=0)
    return axes.plot(steps, mean, linewidth=1.5, marker="o" if len(steps) == 1 else "", **look)[0]


def _label_axes(axes: "Axes", title: str, metric: str, threshold: float) -> None:
    from matplotlib.ticker import EngFormatter, PercentFormatter

    axes.set(title=title, xlabel="Agent steps", ylabel=_AXIS_LABELS.get(metric, metric))
    axes.margins(x=0.01)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if metric.endswith("/win_rate"):
        axes.set_ylim(-0.02, 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    if not math.isnan(threshold):
        axes.axhline(threshold, color="0.45", linewidth=0.7, linestyle=(0, (6, 3)), zorder=1.6)
        place: dict[str, Any] = {
            "xycoords": ("axes fraction", "data"),
            "textcoords": "offset points",
        }
        axes.annotate("threshold", (0, threshold), (4, 3), color="0.35", size=8, **place)


def _legend_words(group: Seeds) -> tuple[str, ...]:
    chosen = {name: value for name, value in group.chosen.items() if name != "map"}
    return tuple(v if n == "algo" else f"{n} = {as_typed(v)}" for n, v in chosen.items())


def _looks(labels: Sequence[tuple[str, ...]]) -> dict[tuple[str, ...], dict[str, Any]]:
    """A colour for each, so that bands can be told apart; and dashes, for print in grey."""
    return {
        label: {
            "color": _COLOURS[index % len(_COLOURS)],
            "linestyle": _DASHES[(index + index // len(_COLOURS)) % len(_DASHES)],
        }
        for index, label in enumerate(dict.fromkeys(labels))
    }


def _band_caption(groups: Sequence[Seeds]) -> str:
    fewest, most = (pick(len(group.runs) for group in groups) for pick in (min, max))
    seeds = str(most) if fewest == most else f"{fewest} to {most}"
    return "One seed each" if most == 1 else f"Mean ± standard error of {seeds} seeds"
