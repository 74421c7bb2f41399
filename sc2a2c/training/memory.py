"""Refuses settings that cannot fit in memory, before the system kills the process for them."""

import contextlib
import os
from pathlib import Path

import psutil
import torch

from sc2a2c.config.settings import Config
from sc2a2c.errors import UserError
from sc2a2c.training.footprint import PROCESS, peak_memory
from sc2a2c.training.workers import count_workers

# Of the estimate, where the allocator hands freed memory back, as it does under the Python API.
_LEAST_SHARE = 0.8
# A container's limit, under cgroup v2 and v1.
_LIMIT_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_memory(config: Config, device: torch.device, joined: int = 1) -> list[str]:
    """Refuses what cannot fit in the machine. Returns a warning if too little of it is free.

    `joined` is the number of torchrun's workers, on all machines.
    """
    if device.type != "cpu":
        return []
    workers, share = count_workers(config, device), 1.0
    if joined > 1:
        workers = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        share = workers / joined
    needed, present = peak_memory(config, workers, share), _total_memory()
    advice = _advice(config, joined == 1 and workers > 1)
    if needed * _LEAST_SHARE > present:
        raise UserError(
            f"these settings need about {needed / 1e9:,.1f} GB of memory, and this machine has"
            f" {present / 1e9:,.1f} GB. {advice}"
        )
    if needed - PROCESS > (free := psutil.virtual_memory().available):
        return [
            f"Warning: these settings need about {needed / 1e9:,.1f} GB of memory, and"
            f" {free / 1e9:,.1f} GB is free, so the system may kill the run. {advice}"
        ]
    return []


def _advice(config: Config, starts_workers: bool) -> str:
    """Only what would help this run."""
    interface, has_scenarios = config.interface, any(game.scenario for game in config.games)
    has_pixels = interface.screen_layers or interface.minimap_layers or config.teaching.teacher
    flags = ["--envs", "--rollout"] + ["--threads"] * starts_workers
    flags += ["--res"] * bool(has_pixels and not config.game.by_units)
    ways = [f"Lower {', '.join(flags[:-1])} or {flags[-1]}"]
    ways += ["train on fewer maps"] * (len(config.games) > 1)
    ways += ["give the map fewer units"] * has_scenarios
    return f"{', or '.join(ways)}."


def _total_memory() -> int:
    limits = [psutil.virtual_memory().total]
    for file in _LIMIT_FILES:
        with contextlib.suppress(OSError, ValueError):  # no such file, or a limit of "max"
            limits.append(int(Path(file).read_text("ascii")))
    return int(min(limits))
