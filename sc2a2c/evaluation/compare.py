"""Groups runs that differ only in their seed, and scores each group."""

import dataclasses
import io
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sc2a2c.config.schema import Config, resolve
from sc2a2c.errors import UserError
from sc2a2c.evaluation.evaluate import EvalOptions, evaluate
from sc2a2c.storage.checkpoint import read_checkpoint
from sc2a2c.storage.logger import read_metrics
from sc2a2c.storage.run_folder import RunFolder, find_checkpoint

_RESAMPLES = 2000
_CURVE_POINTS = 100
_NAMING = ("map", "env", "algo", "network", "recurrent")
_INCIDENTAL = (
    "seed", "device", "threads", "compile", "log_steps", "checkpoint_steps", "keep_checkpoints",
    "eval_seconds", "game_timeout",
)  # fmt: skip


@dataclasses.dataclass(frozen=True)
class Group:
    name: str
    map: str
    simulated: bool
    scored_on: str  # "evaluation", or "training" for a run's last 100 episodes
    runs: list[str]
    run_means: list[float]
    mean: float
    ci95: tuple[float, float]
    steps: float  # the mean over its runs, as is `seconds`
    seconds: float


class _Run(NamedTuple):
    path: Path
    config: Config
    steps: int
    seconds: float
    simulated: bool
    scores: list[int]


def compare(paths: Sequence[Path], episodes: int) -> list[Group]:
    unique = {path.resolve(): path for path in paths}.values()
    groups: dict[tuple[Any, ...], list[_Run]] = {}
    for run in [_read_run(path) for path in unique]:
        settings = [v for name, v in vars(run.config).items() if name not in _INCIDENTAL]
        groups.setdefault((run.simulated, *settings), []).append(run)
    configs = [runs[0].config for runs in groups.values()]
    return [_score(runs, _name(runs[0].config, configs), episodes) for runs in groups.values()]


def bootstrap_interval(scores: Sequence[Sequence[int]]) -> tuple[float, float]:
    """For the mean over runs: draws the runs again, and then each one's episodes."""
    random = np.random.default_rng(0)
    means = np.empty((_RESAMPLES, len(scores)))
    for draw, runs in zip(means, random.integers(len(scores), size=means.shape), strict=True):
        draw[:] = [random.choice(scores[run], len(scores[run])).mean() for run in runs]
    low, high = np.percentile(means.mean(1), [2.5, 97.5])
    return float(low), float(high)


def plot(groups: Sequence[Group], file_format: str) -> bytes:
    """A panel for each map: each run's training score, and each group's mean."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise UserError("--plot needs matplotlib: pip install matplotlib") from None
    maps = list(dict.fromkeys(group.map for group in groups))
    figure = Figure(figsize=(8, 4.5 * len(maps)), layout="constrained")
    panels = dict(zip(maps, figure.subplots(len(maps), squeeze=False)[:, 0], strict=True))
    for index, group in enumerate(groups):
        panel, curves = panels[group.map], [_curve(Path(run)) for run in group.runs]
        curves = [curve for curve in curves if len(curve)]
        for curve in curves:
            panel.plot(*curve.T, color=f"C{index}", alpha=0.25, linewidth=0.8)
        if curves:
            steps = np.linspace(
                max(c[0, 0] for c in curves), min(c[-1, 0] for c in curves), _CURVE_POINTS
            )
            label = f"{group.name} ({'simulator' if group.simulated else 'real game'})"
            mean = np.mean([np.interp(steps, *curve.T) for curve in curves], 0)
            panel.plot(steps, mean, color=f"C{index}", label=_as_text(label))
            panel.legend(fontsize="small")
        panel.set(
            title=_as_text(Path(group.map).stem), xlabel="Agent steps", ylabel="Training score"
        )
    figure.savefig(file := io.BytesIO(), format=file_format, dpi=120)
    return file.getvalue()


def _as_text(name: str) -> str:
    return name.replace("$", r"\$")  # or matplotlib would read it as a formula


def _read_run(path: Path) -> _Run:
    folder = RunFolder(path)
    if not folder.config.exists():
        raise UserError(f"{path} is not a run's folder: it has no {folder.config.name}")
    latest = read_checkpoint((folder.checkpoints() or [find_checkpoint(path)])[-1])
    config, counters = latest.config, latest.counters
    simulated = config.env == "sim" or any(row.get("sc2/simulated") for row in _rows(path))
    return _Run(path, config, counters.steps, counters.seconds, simulated, counters.recent_scores)


def _score(runs: list[_Run], name: str, episodes: int) -> Group:
    config = runs[0].config
    evaluates = episodes > 0 and config.env == "sim" and config.network != "custom"
    options = EvalOptions(episodes=max(1, episodes))
    scores = [evaluate(run.path, options).scores if evaluates else run.scores for run in runs]
    if unscored := [run.path for run, its in zip(runs, scores, strict=True) if not its]:
        raise UserError(f"{unscored[0]} has finished no episode yet: train it for longer")
    means = list(map(statistics.fmean, scores))
    return Group(
        name=name,
        map=config.map,
        simulated=runs[0].simulated,
        scored_on="evaluation" if evaluates else "training",
        runs=[str(run.path) for run in runs],
        run_means=means,
        mean=statistics.fmean(means),
        ci95=bootstrap_interval(scores),
        steps=statistics.fmean(run.steps for run in runs),
        seconds=statistics.fmean(run.seconds for run in runs),
    )


def _name(config: Config, others: list[Config]) -> str:
    """Its map, algorithm and network, and what else tells it from another group of the same."""
    traits = {name: getattr(config, name) for name in _NAMING}
    rivals = [vars(other) for other in others if traits.items() <= vars(other).items()]
    usual = vars(resolve(traits))
    changes = [
        f"{name}={','.join(value) if isinstance(value, tuple) else value}"
        for name, value in vars(config).items()
        if name not in _INCIDENTAL
        and value != usual[name]
        and any(r[name] != value for r in rivals)
    ]
    kind = [config.algo, config.network, *["recurrent"] * config.recurrent]
    return " ".join([Path(config.map).stem, *kind, *["sc2"] * (config.env == "sc2"), *changes])


def _rows(path: Path) -> list[dict[str, Any]]:
    return read_metrics(RunFolder(path).metrics)


def _curve(path: Path) -> np.ndarray:
    """`[points, 2]`: steps and score."""
    tag = "sc2/episode_score"
    return np.array([(row["steps"], row[tag]) for row in _rows(path) if tag in row], float)
