"""Prints speed and memory against the last release and a plain FullyConv; or a GPU's."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

import plain_fullyconv
from results import print_table
from sc2a2c.agents.policy.policy import PolicyAgent
from sc2a2c.config.game import MAP_NAMES
from sc2a2c.config.preset import resolve
from sc2a2c.evaluation.play import play
from sc2a2c.factories.networks import make_network, spec_of
from sc2a2c.pretrained import pretrained_path
from sc2a2c.storage.trained import read_trained
from sc2a2c.system.allocator import keep_freed_memory
from sc2a2c.system.devices import use_threads
from timing import TimedEnv, speed_and_share_of_games, steps_per_second, with_peak_memory
from whole_runs import RELEASE, ROOT, exported, train

_TIMED_MAPS = ("CollectMineralShards", "DefeatRoaches")
_A_RUNS_START = "--device=cpu", "--steps=300k", "--anneal_steps=2.5M", "--eval_seconds=0"
_TRAINING_SECONDS, _DEVICE_SECONDS = 4.0, 3.0
_GAMES, _ROUNDS = 32, 3
_LAYERS_HEADER = "Network", "Pixels", "Weights", "Steps/s", "Ratio", "Game and drawing"
_START = (
    "from sc2a2c.envs.sim.env import SimEnv; from sc2a2c.envs.tables import make_spec;"
    " SimEnv('MoveToBeacon', make_spec(), 1).reset(0)"
)


def release_rows(rounds: int) -> Iterator[tuple[str, ...]]:
    """The releases take turns, and each figure is a median, since a shared machine drifts."""
    with exported(RELEASE) as release:
        for name in _TIMED_MAPS:
            turns = [[_rates(code, name) for code in (release, ROOT)] for _ in range(rounds)]
            before, now = np.median(turns, 0)
            for title, then, rate in zip(
                ("Two cores", "One core, twice"), before, now, strict=True
            ):
                yield name, title, _rounded(then), _rounded(rate), f"{rate / then:.0%}"
            yield name, "The first over the second", *(f"{a / b:.0%}" for a, b in (before, now)), ""


def _rates(checkout: Path, map_name: str) -> tuple[float, float]:
    """Of a run on two cores, and of two separate runs on one core each, together."""
    run = partial(train, checkout, f"--map={map_name}", *_A_RUNS_START)
    together = run("--threads=2").steps_per_second
    with ThreadPoolExecutor(2) as pool:
        return together, sum(one.steps_per_second for one in pool.map(run, ["--threads=1"] * 2))


def start_up_rows() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as cache:
        for title in ("First, compiling", "Later, from the cache"):
            began = time.perf_counter()
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run([sys.executable, "-c", _START], env=environment, check=True)
            yield title, f"{time.perf_counter() - began:.1f}"


def fullyconv_rows(rounds: int) -> Iterator[tuple[str, ...]]:
    """Ours is timed on the barest layers, and on the most varied."""
    plain = partial(plain_fullyconv.steps_per_second, _TRAINING_SECONDS)
    cases = {"Plain FullyConv": plain}
    for name in ("MoveToBeacon", "BuildMarines"):
        config = resolve({"map": name, "preset": "sc2le", "device": "cpu"})
        cases[f"`fullyconv`, {name}"] = partial(steps_per_second, config, _TRAINING_SECONDS)
    medians = np.median([list(map(with_peak_memory, cases.values())) for _ in range(rounds)], 0)
    for title, (rate, gigabytes) in zip(cases, medians, strict=True):
        yield title, _rounded(rate), f"{rate / medians[0, 0]:.1f}", f"{gigabytes:.1f}"


def layer_rows(rounds: int) -> Iterator[tuple[str, ...]]:
    """The networks take turns, and each figure is a median."""
    cases = ("fullyconv", 32), ("fullyconv", 16), ("atari", 32), ("unet", 32)
    base = {"map": "DefeatRoaches", "device": "cpu", "threads": 1}
    configs = [resolve(base, {"network": network, "res": size}) for network, size in cases]
    keep_freed_memory()
    turns = [
        [speed_and_share_of_games(one, _TRAINING_SECONDS) for one in configs] for _ in range(rounds)
    ]
    medians = np.median(turns, 0)
    for config, (network, size), (rate, share) in zip(configs, cases, medians, strict=True):
        weights = sum(part.numel() for part in make_network(config, spec_of(config)).parameters())
        speeds = _rounded(rate), f"{rate / medians[0, 0]:.1f}"
        yield f"`{network}`", str(size), f"{weights / 1e6:.2f}M", *speeds, f"{share:.0%}"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,g}"


def _simulator_rate(map_name: str, games: int) -> float:
    """While the pretrained agent plays, as random play seldom fights or builds."""
    use_threads(1)
    trained = read_trained(pretrained_path(map_name), "cpu")
    env = TimedEnv(map_name, trained.checkpoint.spec, games)
    play(env, PolicyAgent(trained.policy, games, 0), games, 1)
    return env.steps / env.seconds


def simulator_rows() -> Iterator[tuple[str, str]]:
    for name in MAP_NAMES:
        yield name, f"{round(_simulator_rate(name, _GAMES), -2):,.0f}"


def device_rows(device: str) -> Iterator[tuple[str, ...]]:
    """Each beside the CPU, in the same run. A GPU needs more games than the presets have."""
    for network, games in (("units", 1024), ("unet", 512), ("fullyconv", 128), ("atari", 256)):
        base = {"map": "DefeatRoaches", "network": network, "envs": games}
        base["threads"] = int(network == "units")
        variants: list[dict[str, Any]] = [
            {"device": "cpu"},
            {"device": device, "precision": "float32"},
            {"device": device, "precision": "bfloat16"},
            {"device": device, "compile": True},
        ]
        cpu, *others = (steps_per_second(resolve(base, one), _DEVICE_SECONDS) for one in variants)
        cells = (f"{rate:,.0f} ({rate / cpu:.1f}x)" for rate in others)
        yield f"`{network}`, {games} games", f"{cpu:,.0f}", *cells


def print_device_table(device: str) -> None:
    name = torch.cuda.get_device_name() if device == "cuda" else device
    titles = "DefeatRoaches, steps/s", "CPU", f"{name}, float32", "bfloat16", "and `--compile`"
    print_table(titles, device_rows(device))


def print_cpu_table(name: str, flags: argparse.Namespace) -> None:
    header, rows = {
        "release": (("Map", "Steps/s on", RELEASE, "Now", "Ratio"), release_rows(flags.rounds)),
        "fullyconv": (("Network", "Steps/s", "Ratio", "Peak GB"), fullyconv_rows(flags.rounds)),
        "layers": (_LAYERS_HEADER, layer_rows(flags.rounds)),
        "simulator": (("Simulator alone, one core", "Steps/s"), simulator_rows()),
        "start": (("Start of the simulator", "Seconds"), start_up_rows()),
    }[name]
    print_table(header, rows, name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    tables = "release", "fullyconv", "layers", "simulator", "start"
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--rounds", type=int, default=_ROUNDS)
    flags = parser.parse_args()
    if flags.device == "cpu":
        for name in flags.tables:
            print_cpu_table(name, flags)
    elif torch.cuda.is_available():
        print_device_table("cuda")
    else:
        parser.error("torch finds no usable GPU")
