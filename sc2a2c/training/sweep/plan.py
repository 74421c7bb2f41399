"""Settles and checks every run of a sweep, before any of them starts."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil
import torch

from sc2a2c.config.options import as_typed, user_path
from sc2a2c.config.preset import resolve
from sc2a2c.config.settings import CONVOLUTIONAL, Config
from sc2a2c.config.user_code import take_user_code
from sc2a2c.errors import UserError
from sc2a2c.evaluation.grouping import settings_of
from sc2a2c.evaluation.runs import is_finished
from sc2a2c.factories.networks import device_for
from sc2a2c.option import AUTO
from sc2a2c.storage.checkpoint import Provenance, read_checkpoint
from sc2a2c.storage.config_file import read_config_file
from sc2a2c.storage.run_folder import RunFolder
from sc2a2c.system.console import notify
from sc2a2c.system.cores import usable_cores
from sc2a2c.training import launch
from sc2a2c.training.other_agents import Records, records_of
from sc2a2c.training.sweep.grid import CONFIG

_FEWEST_POINTS, _MOST_POINTS = 8, 25  # of a curve
_STEPS_WORTH_AN_EVALUATION = 8192  # which takes about as long as training on this many
_LEAST_BYTES_A_RUN = 2**30  # torch, the simulator and a small network


@dataclasses.dataclass(frozen=True)
class Job:
    name: str  # of its folder
    config: Config
    provenance: Provenance
    typed: dict[str, Any]  # its flags, from which alone the user's code is imported
    records: Records  # so that it starts with the agents that it was checked with

    @property
    def uses_a_gpu(self) -> bool:
        return device_for(self.config).type == "cuda"


def plan_jobs(grid: Mapping[str, Mapping[str, Any]], flags: Mapping[str, Any]) -> list[Job]:
    jobs = []
    checked: dict[tuple[Any, ...], Job] = {}  # seeds share their warnings
    for name, point in grid.items():
        cell = tuple(pair for pair in point.items() if pair[0] != "seed")
        if cell not in checked:
            try:
                checked[cell] = _settle(name, {**flags, **point})
            except UserError as error:
                raise UserError(f"the run {name} cannot start, so none has: {error}") from None
        config = checked[cell].config
        config = config.replace(seed=point.get("seed", config.run.seed))
        jobs.append(dataclasses.replace(checked[cell], name=name, config=config))
    return jobs


def _settle(name: str, typed: dict[str, Any]) -> Job:
    from_file = read_config_file(user_path(file)) if (file := typed.pop(CONFIG, "")) else {}
    settings, code = take_user_code(typed)
    plan, provenance = launch.check([from_file, settings], code)
    config = plan.config
    steps, reporting = config.run.steps, config.reporting
    if not steps and not config.run.minutes:
        raise UserError("it would never end. Give --steps or --minutes.")
    if config.model.network not in CONVOLUTIONAL and "threads" not in {**from_file, **settings}:
        config = config.replace(threads=1)  # separate runs share the cores best
    if steps and reporting.eval_seconds and not reporting.eval_steps and "eval_steps" not in typed:
        densest, sparsest = steps // _MOST_POINTS, steps // _FEWEST_POINTS
        gap = max(1, densest, min(_STEPS_WORTH_AN_EVALUATION, sparsest))
        config = config.replace(eval_steps=gap)
    return Job(name, config, provenance, typed, plan.records)


def check_folder(out: Path, jobs: list[Job]) -> None:
    """Runs that are there already must be the ones asked for, though their limits may differ."""
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file: give --out a folder")
    if RunFolder(out).metrics.exists():
        raise UserError(f"{out} holds a single run: choose another --out")
    for job in jobs:
        if not (saved := RunFolder(out / job.name).config).exists():
            continue
        old = resolve(stored := read_config_file(saved))
        theirs = records_of(RunFolder(saved.parent), stored)
        before, after = (
            settings_of(config)
            | {"seed": config.run.seed, "steps": 0, "minutes": 0}
            | {role: record.weights for role, record in records.items()}
            for config, records in ((old, theirs), (job.config, job.records))
        )
        if after["anneal_steps"] == AUTO:  # it goes on toward the new limit
            del after["anneal_steps"]
        checkpoint = RunFolder(saved.parent).peek()
        if checkpoint and checkpoint.provenance.rules:  # an earlier release recorded none
            before |= vars(checkpoint.provenance)
            after |= {"init_from": job.provenance.init_from, "own_code": job.provenance.own_code}
        if name := next((name for name in after if before[name] != after[name]), None):
            raise UserError(
                f"{saved.parent} was trained with {name} = {as_typed(before[name])}, not"
                f" {as_typed(after[name])}. Keep its settings, or choose another --out."
            )


def is_done(job: Job, out: Path) -> bool:
    checkpoints = RunFolder(out / job.name).checkpoints()
    try:
        return bool(checkpoints) and is_finished(
            job.config, read_checkpoint(checkpoints[-1]).counters
        )
    except UserError:  # resuming goes back to an earlier one
        return False


def default_parallel_runs(jobs: list[Job]) -> int:
    """As many as the cores, GPUs and memory allow. A run of the game has a process for each one."""
    cores = usable_cores()
    configs = [job.config for job in jobs]
    busy = max(
        (config.hardware.threads or cores) + config.experience.envs * (config.game.env == "sc2")
        for config in configs
    )
    by_cores = max(1, min(len(jobs), cores // busy))
    if any(job.uses_a_gpu for job in jobs):
        by_cores = min(len(jobs), torch.cuda.device_count(), cores)
    by_memory = max(1, psutil.virtual_memory().available // _LEAST_BYTES_A_RUN)
    if by_memory < by_cores:
        notify(f"Free memory allows {by_memory} at a time. --jobs overrides that.")
    return min(by_cores, by_memory)
