"""Starts or resumes a run: settles its folder and its settings before anything is written."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from agents.policy import Policy
from sc2a2c import assembly
from sc2a2c.checkpoint import Checkpoint, Counters, read_checkpoint
from sc2a2c.config import Config, override, read_config_file, resolve
from sc2a2c.errors import UserError
from sc2a2c.files import write_atomically
from sc2a2c.limits import check_memory
from sc2a2c.progress import notify
from sc2a2c.run_folder import RunFolder, find_checkpoint, latest_run_path, new_run_path
from sc2a2c.trainer import Trainer

Settings = Sequence[Mapping[str, Any]]  # checked values; a later layer overrides an earlier one

# What gives the weights their meaning.
_NETWORK_SETTINGS = (
    "network", "width", "attention", "res", "step_loops", "functions",
    "screen_layers", "minimap_layers",
)  # fmt: skip
_FIXED_IN_A_RUN = ("map", "algo", "optimizer", "seed", *_NETWORK_SETTINGS)


@dataclasses.dataclass(frozen=True)
class Outcome:
    run: Path
    config: Config
    counters: Counters
    signal: int | None  # the one that stopped the run early


def train(
    settings: Settings, out: Path | None = None, resume: bool = False, init_from: Path | None = None
) -> Outcome:
    if resume and out is None:
        out = _run_to_resume(settings)
    continues = resume and out is not None and RunFolder(out).config.exists()
    if out is not None and not continues:
        _require_empty(RunFolder(out))
        if resume and not any("map" in layer for layer in settings):
            raise UserError(f"there is no run to resume in {out}")

    first = read_checkpoint(find_checkpoint(init_from)) if init_from else None
    if out is not None and continues:
        config = _resumed_config(RunFolder(out), settings)
    else:
        config = _new_config(settings, first)
    device = assembly.pick_device(config.device)
    assembly.use_threads(config.threads)
    spec = assembly.spec_of(config)
    if device.type == "cpu":
        check_memory(config, spec)
    network = assembly.make_network(config, spec)
    if first:
        first.check_can_play(config.map)
        first.load_into(network)

    run = RunFolder(out or new_run_path(config.map))
    with run.locked():
        if not continues:
            _require_empty(run)  # again, now that no other process can be writing
        saved = run.read_latest()
        if saved:
            _refuse_changes(vars(saved.config), vars(config), run)
            saved.load_into(network)
            notify(f"Resuming {run.path} from step {saved.counters.steps:,}.")
        elif resume:
            notify(f"{run.path} has no checkpoint yet, so training starts from the beginning.")
        write_atomically(run.config, config.to_toml().encode())
        notify(f"Training {config.network} on {config.map} (simulator, {device}) in {run.path}")
        with assembly.open_env(config.map, spec, config.envs, config.randomize) as env:
            trainer = Trainer(config, run, env, Policy(network, device), saved)
            if first and not saved:
                trainer.save()  # or a resumed run would lose the first weights
            signal = trainer.run()
    return Outcome(run.path, config, trainer.counters, signal)


def _run_to_resume(settings: Settings) -> Path:
    maps = [layer["map"] for layer in settings if "map" in layer]
    if not maps:
        raise UserError("say which run to resume, with --out DIR or --map NAME")
    if (path := latest_run_path(maps[-1])) is None:
        raise UserError(f"there is no run of {maps[-1]} under runs/: give its folder with --out")
    return path


def _require_empty(run: RunFolder) -> None:
    if run.path.exists() and not run.path.is_dir():
        raise UserError(f"{run.path} is a file: give --out a folder")
    if run.config.exists():
        raise UserError(
            f"{run.path} already holds a run: add --resume to continue it, or choose another --out"
        )
    if not run.is_empty():
        raise UserError(f"{run.path} is not empty and holds no run: choose another --out")


def _new_config(settings: Settings, first: Checkpoint | None) -> Config:
    if first is None:
        return resolve(*settings)
    inherited = {name: getattr(first.config, name) for name in ("map", *_NETWORK_SETTINGS)}
    return resolve(inherited, *settings)


def _resumed_config(run: RunFolder, settings: Settings) -> Config:
    before = resolve(read_config_file(run.config))
    chosen = {name: value for layer in settings for name, value in layer.items()}
    _refuse_changes(vars(before), chosen, run)
    return override(before, *settings)


def _refuse_changes(before: Mapping[str, Any], after: Mapping[str, Any], run: RunFolder) -> None:
    for name in _FIXED_IN_A_RUN:
        if after.get(name, before[name]) != before[name]:
            raise UserError(
                f"{name} = {after[name]!r} does not fit the run in {run.path}, which has"
                f" {name} = {before[name]!r}. Keep that, or start a new run with another --out."
            )
