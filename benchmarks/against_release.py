"""The tables of speed.py that set whole runs beside those of an earlier release, and of IPPO."""

import statistics
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from whole_runs import ROOT, Row, Run, train

RELEASE = "cd6fdb6"
GOAL = 125
_A2C = "--algo=a2c", "--device=cpu"
_TUNED = "--preset=tuned"  # which is all that the release has
_SHORT = "--minutes=0.15"
_SIZES = "width", "envs", "rollout"
_SEEDS = (1, 2, 3)


def speed_rows(
    release: Path, maps: Sequence[str], rounds: int, *flags: str
) -> Iterator[tuple[str, ...]]:
    """Each has its own defaults, but both have the release's functions and step length.

    Without `flags`, a second ratio is that with the release's sizes of network and batch too.
    The two take turns, and the figures are medians, since a shared machine's speed drifts.
    """
    for name in maps:
        before, now, alike = [], [], []
        for _ in range(rounds):
            short = f"--map={name}", *_A2C, _SHORT
            before.append(old := train(release, *short, *flags))
            same = [f"--functions={','.join(old.config['functions'])}", *_flags(old, "step_loops")]
            same.append(_TUNED)
            now.append(train(ROOT, *short, *same))
            if not flags and _flags(now[-1], *_SIZES) != _flags(old, *_SIZES):
                alike.append(train(ROOT, *short, *same, *_flags(old, *_SIZES)))
        old_rate, rate = _median_rate(before), _median_rate(now)
        cells = [name, _hundreds(old_rate), _hundreds(rate), f"{rate / old_rate:.1f}"]
        cells += [] if flags else [f"{_median_rate(alike or now) / old_rate:.1f}"]
        yield *cells, f"{max(run.gigabytes for run in now):.1f}"


def goal_rows(release: Path) -> Iterator[tuple[object, ...]]:
    """Seconds of training until a row's episodes average `GOAL` on the shards."""
    for seed in _SEEDS:
        flags = "--map=CollectMineralShards", *_A2C, f"--seed={seed}", "--minutes=10"
        runs = [train(release, *flags, until=_has_reached)]
        runs.append(train(ROOT, *flags, _TUNED, until=_has_reached))
        before, now = (next(filter(_has_reached, run.rows), None) for run in runs)
        ratio = f"{before['seconds'] / now['seconds']:.1f}" if before and now else ""
        yield seed, _moment(before), _moment(now), ratio


def ippo_rows(python: str, checkout: Path) -> Iterator[tuple[str, str]]:
    command = python, Path(__file__).with_name("ippo.py"), checkout
    yield "JaxMARL's IPPO on SMAX", _hundreds(float(subprocess.check_output(command).split()[-1]))
    for title, flags in {
        "`a2c`": _A2C,
        "`ppo`, one epoch": ("--algo=ppo", "--device=cpu"),
        "`ppo` with IPPO's four epochs and a memory": (
            *("--algo=ppo", "--device=cpu", "--epochs=4", "--minibatches=4", "--recurrent"),
            *("--envs=128", "--rollout=128"),
        ),
    }.items():
        run = train(ROOT, "--map=5m_vs_6m", _TUNED, "--step_loops=8", "--minutes=0.4", *flags)
        yield title, _hundreds(run.steps_per_second)


def _has_reached(row: Row) -> bool:
    return row.get("sc2/episode_score", 0) >= GOAL


def _moment(row: Row | None) -> str:
    return f"{row['seconds']:.1f} s, {row['steps']:,} steps" if row else "not in ten minutes"


def _median_rate(runs: list[Run]) -> float:
    return statistics.median(run.steps_per_second for run in runs)


def _flags(run: Run, *names: str) -> list[str]:
    return [f"--{name}={run.config[name]}" for name in names]


def _hundreds(number: float) -> str:
    return f"{round(number, -2):,.0f}"
