"""`run.py sweep`."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sc2a2c.cli.compare import show
from sc2a2c.cli.parsing import OutputFlags, command_line, optional_path, parse, tool_line
from sc2a2c.cli.train import preset_defaults
from sc2a2c.config.settings import Config
from sc2a2c.errors import UserError
from sc2a2c.evaluation.compare import CompareOptions, compare_runs
from sc2a2c.evaluation.figure import NO_MATPLOTLIB, can_draw
from sc2a2c.evaluation.runs import FIGURES, LOGS, RESULTS
from sc2a2c.option import NO_NAMES, option
from sc2a2c.storage.run_folder import new_run_path
from sc2a2c.system.console import notify
from sc2a2c.training.sweep import plan, scheduler
from sc2a2c.training.sweep.grid import CONFIG, read_grid

_USAGE = "sweep --map MAP --vary SETTING=A,B... --out DIR [flags]"


# fmt: off
@dataclasses.dataclass(frozen=True)
class SweepFlags(OutputFlags):
    """The sweep"""

    vary: tuple[str, ...] = option(
        NO_NAMES, "A setting and its values, as in seed=1,2,3; once for each setting.",
        repeats=True)
    out: str = option("", "The folder for the runs; by default a new runs/sweep-<n>.")
    jobs: int = option(0, "Runs at a time; 0 for as many as the cores allow.", within=(0, 1024))
    config: str = option("", "A TOML file of settings for every run. Flags override it.")
# fmt: on


def run(arguments: Sequence[str]) -> int:
    groups = SweepFlags, CompareOptions, Config
    (given, options, settings), _ = parse(arguments, _USAGE, groups, defaults=_defaults)
    flags = SweepFlags(**given)
    if not flags.vary:
        raise UserError("say what to vary, as in: --vary seed=1,2,3 --vary lr=1e-3,3e-3")
    settings |= {CONFIG: flags.config} if flags.config else {}
    jobs = plan.plan_jobs(read_grid(flags.vary, settings), settings)
    if out := optional_path(flags.out):
        plan.check_folder(out, jobs)
    out = out or new_run_path("sweep")
    again = command_line("sweep", *arguments, *([] if flags.out else ["--out", out]))
    if not can_draw():
        notify(f"There will be a table only, as {NO_MATPLOTLIB}")

    with scheduler.locked(out):
        ending = _train(jobs, out, flags.jobs)
        if ending.signal is not None:
            notify(f"Stopped and saved. Go on with: {again}")
            return 128 + ending.signal
        if finished := [job for job in jobs if job.name not in ending.failures]:
            _compare(finished, out, CompareOptions(**options), flags.json, ending.failures)
    if ending.failures:
        causes = "".join(f"  {name}: {cause}\n" for name, cause in ending.failures.items())
        raise UserError(
            f"{len(ending.failures)} of {len(jobs)} runs failed:\n{causes}"
            f"Their logs are in {out / LOGS}. To try them again: {again}"
        )
    return 0


def _defaults(given: Mapping[str, Any]) -> dict[str, str]:
    own = {"threads": "1, or 0 for the convolutional networks"}
    return preset_defaults(given) | own | {"eval_steps": "enough for 8 to 25 evaluations"}


def _train(jobs: list[plan.Job], out: Path, at_once: int) -> scheduler.Ending:
    left = [job for job in jobs if not plan.is_done(job, out)]
    if len(left) < len(jobs):
        notify(f"Finished already: {len(jobs) - len(left)} of {len(jobs)} runs.")
    if not left:
        return scheduler.Ending({}, None)
    at_once = min(len(left), at_once or plan.default_parallel_runs(left))
    notify(f"Training {len(left)} run{'s' * (len(left) > 1)} in {out}, {at_once} at a time.")
    return scheduler.run_jobs(left, out, at_once)


def _compare(
    jobs: list[plan.Job], out: Path, options: CompareOptions, as_json: bool, failed: dict[str, str]
) -> None:
    networks = sorted(
        {job.typed["network"] for job in jobs if job.config.model.network == "custom"}
    )
    figures = [out / name for name in FIGURES if can_draw()]
    paths = [out / job.name for job in jobs]
    show(compare_runs(paths, options, networks, out / RESULTS, figures), as_json, failed=failed)
    notify(f"\nWrote {', '.join(map(str, [out / RESULTS, *figures]))}")
    notify(f"TensorBoard: {tool_line('tensorboard', '--logdir', out)}")
