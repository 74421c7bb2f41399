"""Refuses settings that cannot fit in memory, before the system kills the process for them."""

import contextlib
from pathlib import Path

import psutil

from sc2a2c.config.settings import CONVOLUTIONAL, Config
from sc2a2c.envs.spec import PLAYER
from sc2a2c.errors import UserError

_FLOAT = 4
_PROCESS = 0.4e9  # bytes: Python, torch and the simulator
_GAME = 30e3  # the part of its state that the smallest map uses
# In floats for each pixel.
_FULLYCONV_ACTIVATIONS = 250
_FULLYCONV_CHANNELS, _MEMORY_CHANNELS, _DENSE_WIDTH = 64 + len(PLAYER), 16, 256
_HEAD_ACTIVATIONS = 3
# In floats for each unit in a rollout, each of its channels in an update, and each pair of units.
_UNIT_FEATURES, _UNIT_ACTIVATIONS, _ATTENTION_ACTIVATIONS = 200, 7, 5
# A container's limit, under cgroup v2 and v1.
_LIMIT_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_memory(config: Config) -> list[str]:
    """Refuses what cannot fit in the machine. Returns a warning if too little of it is free."""
    needed, present = peak_memory(config), _total_memory()
    advice = "Lower --res, --envs or --rollout, or give the map fewer units."
    if needed > present:
        raise UserError(
            f"these settings need about {needed / 1e9:,.1f} GB of memory, and this machine has"
            f" {present / 1e9:,.1f} GB. {advice}"
        )
    if needed - _PROCESS > (free := psutil.virtual_memory().available):
        return [
            f"Warning: these settings need about {needed / 1e9:,.1f} GB of memory, and"
            f" {free / 1e9:,.1f} GB is free, so the system may kill the run. {advice}"
        ]
    return []


def peak_memory(config: Config) -> float:
    """In bytes, on the CPU. It errs low, so that what can run is not refused."""
    envs = config.experience.envs
    samples = envs * config.experience.rollout // config.learner.minibatches
    floats = samples * _HEAD_ACTIVATIONS
    if config.model.network == "fullyconv":
        dense = (_FULLYCONV_CHANNELS + _MEMORY_CHANNELS * config.model.recurrent) * _DENSE_WIDTH
        # Copies of that layer: its weights, the optimiser's state, and any target network.
        saved = (
            1 + (1 if config.learner.optimizer == "rmsprop" else 2) + (config.run.algo == "qcritic")
        )
        # An update adds the gradient and the activations, and a save the whole checkpoint as bytes.
        floats = (2 * saved + 1) * dense + samples * _FULLYCONV_ACTIVATIONS
    total = config.interface.res**2 * floats + _floats_for_units(config)
    return _PROCESS + total * _FLOAT + envs * _GAME


def _floats_for_units(config: Config) -> float:
    """As if all of a scenario's were in view. The mini-games have too few to matter."""
    model, scenario = config.model, config.game.scenario
    if scenario is None or model.network in CONVOLUTIONAL:
        return 0
    units = sum(group.number for group in scenario.groups)
    learning = model.width * _UNIT_ACTIVATIONS + model.attention * units * _ATTENTION_ACTIVATIONS
    each = _UNIT_FEATURES + learning / config.learner.minibatches
    return config.experience.envs * config.experience.rollout * units * each


def _total_memory() -> int:
    limits = [psutil.virtual_memory().total]
    for file in _LIMIT_FILES:
        with contextlib.suppress(OSError, ValueError):  # no such file, or a limit of "max"
            limits.append(int(Path(file).read_text("ascii")))
    return int(min(limits))
