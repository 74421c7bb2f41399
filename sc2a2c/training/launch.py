"""Starts or resumes a run: settles its folder and its settings before anything is written."""

import contextlib
import dataclasses
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch

from sc2a2c.agents.distributed import ALONE, Ranks
from sc2a2c.config.schema import Config, map_of, merge, override, read_config_file, resolve
from sc2a2c.config.user_code import NO_CODE, UserCode
from sc2a2c.envs.scenario import ScenarioError
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.errors import UserError
from sc2a2c.networks.base import Network
from sc2a2c.storage.checkpoint import Checkpoint, Counters, read_checkpoint
from sc2a2c.storage.run_folder import (
    RUNS,
    RunFolder,
    find_checkpoint,
    latest_run_path,
    new_run_path,
)
from sc2a2c.system.allocator import keep_freed_memory
from sc2a2c.system.console import notify
from sc2a2c.system.cores import usable_cores
from sc2a2c.system.files import write_atomically
from sc2a2c.system.limits import check_memory
from sc2a2c.training import checks, distributed, environments, factories, shards
from sc2a2c.training.loop import Trainer

Settings = Sequence[Mapping[str, Any]]  # checked values; a later layer overrides an earlier one

# What gives the weights their meaning.
_NETWORK_SETTINGS = (
    "network", "pointer", "recurrent", "width", "attention", "res", "step_loops", "functions",
    "screen_layers", "minimap_layers",
)  # fmt: skip
_FIXED_IN_A_RUN = ("map", "env", "preset", "algo", "optimizer", "seed", *_NETWORK_SETTINGS)


@dataclasses.dataclass(frozen=True)
class Outcome:
    run: Path
    config: Config
    counters: Counters
    simulated: bool
    signal: int | None  # the one that stopped the run early
    leads: bool  # false on every rank but the first


class _Plan(NamedTuple):
    """What rank 0 settles and sends to the others, which need not share its disk."""

    config: Config
    out: Path | None
    resume: bool
    continues: bool  # the folder holds a run already
    first: Checkpoint | None  # of --init_from
    trained: EnvSpec | None  # of the weights that training starts from


def train(
    settings: Settings,
    out: Path | None = None,
    resume: bool = False,
    init_from: Path | None = None,
    code: UserCode = NO_CODE,
) -> Outcome:
    with distributed.joined() as ranks:
        plan = distributed.on_leader(ranks, lambda: _make_plan(settings, out, resume, init_from))
        factories.use_threads(factories.torch_threads(plan.config))
        device, network = _prepare(plan, code, ranks)
        count = shards.count_shards(plan.config, code, device) if ranks.size == 1 else 1
        if count == 1:
            return _train(plan, code, device, network, ranks)
        factories.use_threads(1)
        with environments.open_env(plan.config, network.spec, 1):
            pass  # so that the simulator is compiled once
        followers_code = UserCode(callback=bool if code.callback else None)  # they never call it
        with shards.started(count, partial(_follow, plan, network.spec, followers_code)) as ranks:
            return _train(plan, code, device, network, ranks)


def _follow(plan: _Plan, spec: EnvSpec, code: UserCode, ranks: Ranks) -> None:
    keep_freed_memory()
    factories.use_threads(1)
    _train(plan, code, torch.device("cpu"), _first_network(plan, spec, code), ranks)


def _train(
    plan: _Plan, code: UserCode, device: torch.device, network: Network, ranks: Ranks
) -> Outcome:
    config, is_shard = plan.config, isinstance(ranks, shards.Shards)
    own_cores = config.threads or max(1, usable_cores() // distributed.local_size())
    threads = 1 if is_shard else own_cores
    with contextlib.ExitStack() as stack:
        run, saved = distributed.on_leader(ranks, lambda: _claim_folder(plan, network, stack))
        if saved:
            saved.load_into(network)
        objective = factories.make_objective(config, code.algo)
        stagger = config.stagger and not factories.plays_whole_episodes(config, objective)
        with environments.open_env(
            config, network.spec, ranks.own_envs(config.envs), threads=threads, stagger=stagger
        ) as env:
            if ranks.leads:
                where = f"{environments.label(config.env, env.simulated)}, {device}"
                where += f", {ranks.size} {'cores' if is_shard else 'ranks'}" * (ranks.size > 1)
                what = f"{config.network} on {config.map_name} ({where})"
                notify(f"Training {what} with {_recipe(config, network.spec)}, in {run.path}")
            policy = factories.make_policy(config, network, device)
            trainer = Trainer(config, run, env, policy, saved, ranks, code, plan.first)
            if plan.first and not saved:
                trainer.save()  # or a resumed run would lose the first weights
            signal = trainer.run()
    return Outcome(run.path, config, trainer.counters, env.simulated, signal, ranks.leads)


def _recipe(config: Config, spec: EnvSpec) -> str:
    parts = [f"the {config.preset} preset", config.algo_class or config.algo]
    parts.append(f"{len(spec.function_ids)} functions" + " dealt at random" * config.deal_functions)
    if late := config.withheld_at(0):
        parts.append(f"no {' or '.join(late)} before step {config.late_steps:,}")
    return ", ".join(parts)


def check(settings: Settings, init_from: Path | None = None, code: UserCode = NO_CODE) -> Config:
    """The config of a new run, or the refusal that `train` would start with. Writes nothing."""
    plan = _make_plan(settings, None, False, init_from)
    _prepare(plan, code, ALONE)
    return plan.config


def _prepare(plan: _Plan, code: UserCode, ranks: Ranks) -> tuple[torch.device, Network]:
    """All that can be refused before there is a run folder."""
    config = plan.config
    checks.check_code_is_given(config, code)
    checks.check_algorithm(config, code, ranks.size)
    device, spec = factories.pick_device(config.device), factories.spec_of(config, plan.trained)
    warnings = checks.missing_abilities(config)
    if device.type == "cpu":
        warnings += check_memory(config, spec)
    network = _first_network(plan, spec, code)
    if config.env == "sc2":
        environments.match_for(config)  # raises if the game or the map is missing
        warnings += environments.game_warnings(config.balance)
    for warning in warnings if ranks.leads else ():
        notify(warning)
    return device, network


def _first_network(plan: _Plan, spec: EnvSpec, code: UserCode) -> Network:
    network = factories.make_network(plan.config, spec, code.network)
    if plan.first:
        plan.first.check_can_play(plan.config)
        plan.first.load_into(network)
    return network


def _make_plan(settings: Settings, out: Path | None, resume: bool, init_from: Path | None) -> _Plan:
    if restarted := _run_of_this_launch(out):
        out, resume = restarted, True
    if resume and out is None:
        out = _run_to_resume(settings)
    continues = resume and out is not None and RunFolder(out).config.exists()
    if out is not None and not continues:
        _require_empty(RunFolder(out))
        if resume and not init_from and not _named_map(settings):
            raise UserError(f"there is no run to resume in {out}")

    first = None
    if init_from:
        first = read_checkpoint(find_checkpoint(init_from, _named_map(settings)))
    trained = first.spec if first else None
    if out is not None and continues:
        config = _resumed_config(RunFolder(out), settings)
        trained = RunFolder(out).saved_spec() or trained
    else:
        config = _new_config(settings, first)
    return _Plan(config, out, resume, continues, first, trained)


def _claim_folder(
    plan: _Plan, network: Network, stack: contextlib.ExitStack
) -> tuple[RunFolder, Checkpoint | None]:
    """Locks the folder until `stack` closes, and finds the checkpoint to go on from."""
    run = RunFolder(plan.out or new_run_path(plan.config.map_name))
    stack.enter_context(run.locked())
    if not plan.continues:
        _require_empty(run)  # again, now that no other process can be writing
    saved = run.read_latest()
    if saved:
        _refuse_changes(vars(saved.config), vars(plan.config), run)
        saved.load_into(network)  # refuses a misfit before the config is written over
        notify(f"Resuming {run.path} from step {saved.counters.steps:,}.")
    elif plan.resume:
        notify(f"{run.path} has no checkpoint yet, so training starts from the beginning.")
    if launch_id := distributed.launch_id():
        write_atomically(run.launch, launch_id.encode())
    write_atomically(run.config, plan.config.to_toml().encode())
    return run, saved


def _run_of_this_launch(out: Path | None) -> Path | None:
    """After a failure torchrun runs the same command again, which must go on with its own run."""
    if not (launch_id := distributed.launch_id()):
        return None
    folders = [out] if out else RUNS.glob("*")
    return next((path for path in folders if RunFolder(path).was_launched_by(launch_id)), None)


def _named_map(settings: Settings) -> str:
    return merge(*settings).get("map", "")


def _run_to_resume(settings: Settings) -> Path:
    if not (map_name := Path(_named_map(settings)).stem):
        raise UserError("say which run to resume, with --out DIR or --map NAME")
    with contextlib.suppress(ScenarioError):  # the run holds its scenario, and needs no file
        map_name = map_of(merge(*settings)).map_name
    if (path := latest_run_path(map_name)) is None:
        raise UserError(f"there is no run of {map_name} under runs/: give its folder with --out")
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
    names = "map", "scenario_text", "balance", "network_class", "late_functions", *_NETWORK_SETTINGS
    inherited = {name: getattr(first.config, name) for name in names}
    inherited["preset"] = first.config.preset
    inherited["late_steps"] = max(0, first.config.late_steps - first.counters.steps)
    if not first.config.is_simulated_map:
        inherited["env"] = first.config.env
    return resolve(inherited, *settings)


def _resumed_config(run: RunFolder, settings: Settings) -> Config:
    before = resolve(read_config_file(run.config))
    chosen = merge(*settings)
    if before.scenario and "map" in chosen:
        _refuse_another_scenario(before, chosen, run)
        chosen |= {"map": before.map, "scenario_text": before.scenario_text}
    _refuse_changes(vars(before), chosen, run)
    return override(before, chosen)


def _refuse_another_scenario(before: Config, chosen: Mapping[str, Any], run: RunFolder) -> None:
    named = Path(chosen["map"])
    is_only_a_name = named.name.casefold() == before.map.casefold() and not named.is_file()
    if not is_only_a_name and map_of(chosen).scenario != before.scenario:
        raise UserError(
            f"{named.name} differs from the scenario that the run in {run.path} holds. To go on"
            f" with that one, leave out --map and give --out {run.path}. To train on this one,"
            " start a new run, perhaps with --init_from."
        )


def _refuse_changes(before: Mapping[str, Any], after: Mapping[str, Any], run: RunFolder) -> None:
    for name in _FIXED_IN_A_RUN:
        if after.get(name, before[name]) != before[name]:
            raise UserError(
                f"{name} = {after[name]!r} does not fit the run in {run.path}, which has"
                f" {name} = {before[name]!r}. Keep that, or start a new run with another --out."
            )
