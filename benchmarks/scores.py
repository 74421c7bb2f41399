"""Trains as a user would on one core, and records each run: `scores.py [CASE ...]`."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cases import measure_each, parser_for
from results import record_run, record_table
from sc2a2c.config.game import MAP_NAMES
from sc2a2c.storage.logger import read_metrics
from tables import with_margin
from user_commands import evaluate, mean_and_margin, train, work_of

_EPISODES, _CURVE_POINTS = 200, 25

CASES = {name: f"--map {name}" for name in MAP_NAMES}
# These made the shipped agents, apart from the banelings', which is a default one.
CASES |= {
    f"{name}-tuned": f"--map {name} --preset tuned"
    for name in MAP_NAMES
    if name != "DefeatZerglingsAndBanelings"
}
CASES["DefeatRoaches-further"] = (
    f"{CASES['DefeatRoaches-tuned']} --init_from pretrained --steps 3M"
    " --late_steps 0 --exploration 1 --learning_rate 1e-3 --anneal_from 1"
)


def _score(run: Path | str, seed: int, *flags: str) -> tuple[float, float]:
    mean, margin = mean_and_margin(evaluate(run, seed, _EPISODES, *flags))
    return round(mean, 2), round(margin, 2)


def _untrained_score(flags: str, seed: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as run:
        train(run, flags, seed, "--lr=0", "--steps=1", "--deal_functions=off", "--eval_seconds=0")
        return _score(run, seed)


def _curve(run: Path) -> list[tuple[int, float]]:
    rows = read_metrics(run / "metrics.jsonl")
    points = [
        (row["steps"], row["sc2/episode_score"]) for row in rows if "sc2/episode_score" in row
    ]
    parts: list[np.ndarray] = np.array_split(np.array(points), min(_CURVE_POINTS, len(points)))
    return [(round(steps), round(score, 1)) for steps, score in (part.mean(0) for part in parts)]


def measure(case: str, seed: int, folder: Path) -> tuple[object, ...]:
    run, flags = folder / f"{case}-{seed}", CASES[case]
    train(run, flags, seed)
    scores, work = [_score(run, seed)], work_of(run)
    if case in MAP_NAMES:  # no table shows the others' runs
        if seed == 1:
            scores += _score(run, seed, "--randomize"), _untrained_score(flags, seed)
        figures = {"case": case, "seed": seed, **work, "scores": scores, "curve": _curve(run)}
        record_run(run.name, figures, f"python benchmarks/scores.py {case} --seeds {seed}", [flags])
    return *work.values(), with_margin(*scores[0])


def shipped_rows() -> Iterator[tuple[str, ...]]:
    for name in MAP_NAMES:
        agent = "pretrained", 1, f"--map={name}"
        yield name, with_margin(*_score(*agent)), with_margin(*_score(*agent, "--randomize"))


if __name__ == "__main__":
    parser = parser_for(__doc__, CASES, [1], usual=MAP_NAMES)
    parser.add_argument("--shipped", action="store_true", help="only score the shipped agents")
    flags = parser.parse_args()
    if flags.shipped:
        header = "Shipped agent", "Simulator score", "Drawn rules"
        record_table("shipped", header, shipped_rows(), "python benchmarks/scores.py --shipped")
    else:
        measure_each(flags, measure, "Steps", "Seconds", "Simulator score")
