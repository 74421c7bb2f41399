"""Prints speed and memory against an earlier release, a plain FullyConv and peers; or a GPU's."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

import against_release
import costs
import plain_fullyconv
from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.policy import PolicyAgent
from sc2a2c.config.schema import MAP_NAMES, Config, resolve
from sc2a2c.evaluation.evaluate import play
from sc2a2c.pretrained import pretrained_path
from sc2a2c.storage.load import read_trained
from sc2a2c.training import factories
from table import print_table
from timing import TimedEnv, Timing, assemble, keep_training, train, with_peak_memory
from whole_runs import exported

_TRAINING_SECONDS, _DEVICE_SECONDS = 4.0, 3.0
_GAMES, _ROUNDS = 32, 3
_START = (
    "from sc2a2c.envs.sim.env import SimEnv; from sc2a2c.envs.tables import make_spec;"
    " SimEnv('MoveToBeacon', make_spec(), 1).reset(0)"
)


class _Case(NamedTuple):
    title: str
    work: Callable[[], Timing]
    share_of: str = ""
    tuned: bool = True


def _a2c(map_name: str, **settings: Any) -> Config:
    usual = {"preset": "tuned", "algo": "a2c", "device": "cpu", "step_loops": 8}
    return resolve({"map": map_name}, usual, settings)


def start_up_rows() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as cache:
        for title in ("First, compiling", "Later, from the cache"):
            began = time.perf_counter()
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run([sys.executable, "-c", _START], env=environment, check=True)
            yield title, f"{time.perf_counter() - began:.1f}"


def _convolve(config: Config, seconds: float) -> Timing:
    """The share is its products' operations a second, over those of one large product."""
    _, collector, learner = parts = assemble(config)
    rate = keep_training(config, parts, seconds).steps_per_second
    with FlopCounterMode(display=False) as counter:
        learner.update(rollout := factories.collect(config, collector), Schedule())
    square = torch.randn(2048, 2048)
    peak = 2 * len(square) ** 3 / min(timeit.repeat(lambda: square @ square, number=1))
    return Timing(rate, counter.get_total_flops() / rollout.steps * rate / peak)


def _train_plainly() -> Timing:
    return Timing(plain_fullyconv.steps_per_second(_TRAINING_SECONDS), 0)


def _training_cases() -> Iterator[_Case]:
    yield _Case("Plain FullyConv", _train_plainly, tuned=False)
    yield _Case("The same, keeping freed memory", _train_plainly)
    convolving = {"network": "fullyconv", "res": 32, "threads": 0, "envs": 32, "rollout": 16}
    convolving |= {"screen_layers": plain_fullyconv.SCREEN, "functions": ("all",)}
    convolving |= {"minimap_layers": plain_fullyconv.MINIMAP}
    for name in ("MoveToBeacon", "BuildMarines"):  # the barest layers, and the most varied
        work = partial(_convolve, _a2c(name, **convolving), _TRAINING_SECONDS)
        yield _Case(f"`fullyconv`, {name}", work, share_of="of the matrix-product rate")


def training_rows(rounds: int) -> Iterator[tuple[str, ...]]:
    """Medians of rounds, since a shared machine's speed drifts within one."""
    cases = list(_training_cases())
    results = [[with_peak_memory(c.work, tuned=c.tuned) for c in cases] for _ in range(rounds)]
    table = np.array([[(*timing, memory) for timing, memory in row] for row in results])
    medians = np.median(table, 0)
    for case, (rate, share, memory), rates in zip(cases, medians, table[..., 0].T, strict=True):
        speeds = f"{_rounded(rate)} ({_rounded(rates.min())} to {_rounded(rates.max())})"
        remark = f"{share:.0%} {case.share_of}" if case.share_of else ""
        ratios = (_rounded(rate / plain) for plain in medians[:2, 0])
        yield case.title, speeds, *ratios, f"{memory:.1f}", remark


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,g}"


def _simulator_rate(map_name: str, games: int) -> float:
    """While the pretrained agent plays, as random play seldom fights or builds."""
    factories.use_threads(1)
    trained = read_trained(pretrained_path(map_name), "cpu")
    env = TimedEnv(map_name, trained.checkpoint.spec, games)
    play(env, PolicyAgent(trained.policy, games, 0), games, 1)
    return env.steps / env.seconds


def simulator_rows(smax_python: str | None) -> Iterator[tuple[str, str]]:
    for name in MAP_NAMES:
        yield name, f"{round(_simulator_rate(name, _GAMES), -2):,.0f}"
    if smax_python:
        rate = subprocess.check_output([smax_python, Path(__file__).with_name("smax.py")])
        yield "JaxMARL's SMAX, `5m_vs_6m`", f"{round(float(rate.split()[-1]), -2):,.0f}"


def device_rows(device: str) -> Iterator[tuple[str, ...]]:
    """Each beside the CPU, in the same run. A GPU needs more games than the presets have."""
    for network, games in (("units", 1024), ("fullyconv", 128), ("atari", 256)):
        base = {"map": "DefeatRoaches", "algo": "a2c", "network": network, "envs": games}
        base["preset"] = "tuned"
        variants: list[dict[str, Any]] = [
            {"device": "cpu", "threads": int(network == "units")},
            {"device": device, "precision": "float32"},
            {"device": device, "precision": "bfloat16"},
            {"device": device, "compile": True},
        ]
        cpu, *others = (train(resolve(base, variant), _DEVICE_SECONDS)[0] for variant in variants)
        cells = (f"{rate:,.0f} ({rate / cpu:.1f}x)" for rate in others)
        yield f"`{network}`, {games} games", f"{cpu:,.0f}", *cells


def print_device_table(device: str) -> None:
    name = torch.cuda.get_device_name() if device == "cuda" else device
    titles = "DefeatRoaches, steps/s", "CPU", f"{name}, float32", "bfloat16", "and `--compile`"
    print_table(titles, device_rows(device))


def cost_rows(maps: list[str]) -> Iterator[tuple[str, ...]]:
    for name in maps:
        shares, _ = with_peak_memory(costs.time_shares, _a2c(name))
        parts = shares["environments"], shares["products"]
        cells = (f"{share:.0%}" for share in (*parts, sum(parts), shares["features"]))
        yield name, *cells, f"{costs.state_kilobytes(name):.0f}"


def print_release_tables(flags: argparse.Namespace) -> None:
    commit = against_release.RELEASE
    with exported(commit) as release:
        speeds = f"Steps/s at {commit}", "Steps/s now", "Ratio"
        rows = partial(against_release.speed_rows, release, flags.maps, flags.rounds)
        print_table(("Its functions", *speeds, "At its sizes", "Peak GB"), rows())
        print_table(("All functions", *speeds, "Peak GB"), rows("--functions=all"))


def print_goal_table(flags: argparse.Namespace) -> None:
    with exported(against_release.RELEASE) as release:
        header = f"To {against_release.GOAL} at {against_release.RELEASE}", "Now", "Ratio"
        print_table(("Seed", *header), against_release.goal_rows(release))


def print_cost_tables(flags: argparse.Namespace) -> None:
    header = "Map", "Simulator", "Matrix products", "Both", "Features", "KB of a game's state"
    print_table(header, cost_rows(flags.maps))
    economy = "BuildMarines", "Microseconds a step", "Workers", "Microseconds a worker"
    print_table(economy, costs.economy_rows())


def print_network_tables(flags: argparse.Namespace) -> None:
    header = "With `a2c`", "Steps/s", "Ratio", "To the second", "Peak GB", "Its time"
    print_table(header, training_rows(flags.rounds))


def print_simulator_tables(flags: argparse.Namespace) -> None:
    print_table(("Start of the simulator", "Seconds"), start_up_rows())
    print_table(("Simulator alone, one core", "Steps/s"), simulator_rows(flags.smax))


def print_ippo_table(flags: argparse.Namespace) -> None:
    if flags.smax and flags.jaxmarl:
        rows = against_release.ippo_rows(flags.smax, flags.jaxmarl)
        print_table(("5m_vs_6m", "Game steps/s"), rows)


_TABLES = {
    "release": print_release_tables,
    "goal": print_goal_table,
    "costs": print_cost_tables,
    "networks": print_network_tables,
    "simulator": print_simulator_tables,
    "ippo": print_ippo_table,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--tables", nargs="+", choices=_TABLES, default=list(_TABLES))
    parser.add_argument("--maps", nargs="+", choices=MAP_NAMES, default=list(MAP_NAMES))
    parser.add_argument("--rounds", type=int, default=_ROUNDS)
    parser.add_argument("--smax", metavar="PYTHON", help="an interpreter that has jaxmarl")
    parser.add_argument("--jaxmarl", type=Path, help="with --smax, a clone, for its IPPO")
    flags = parser.parse_args()
    if flags.device == "cpu":
        for name in flags.tables:
            _TABLES[name](flags)
    elif torch.cuda.is_available():
        print_device_table("cuda")
    else:
        parser.error("torch finds no usable GPU")
