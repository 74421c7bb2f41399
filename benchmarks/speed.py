"""Prints speed and memory against a plain FullyConv and our peers; or a GPU's speed."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

import plain_fullyconv
from agents.objectives.base import Progress
from agents.policy import PolicyAgent
from sc2a2c import assembly
from sc2a2c.config import MAP_NAMES, Config, resolve
from sc2a2c.evaluation import play
from sc2a2c.pretrained import pretrained_path
from sc2a2c.trained import read_trained
from table import print_table
from timing import TimedEnv, assemble, train, with_peak_memory

_TRAINING_SECONDS, _DEVICE_SECONDS = 4.0, 3.0
_GAMES = 32
_START = (
    "from envs.sim.env import SimEnv; from envs.tables import make_spec;"
    " SimEnv('MoveToBeacon', make_spec(), 1).reset(0)"
)


def _a2c(map_name: str, **settings: Any) -> Config:
    return resolve({"map": map_name, "algo": "a2c", "device": "cpu", "step_loops": 8}, settings)


def start_up_rows() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as cache:
        for title in ("First, compiling", "Later, from the cache"):
            began = time.perf_counter()
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run([sys.executable, "-c", _START], env=environment, check=True)
            yield title, f"{time.perf_counter() - began:.1f}"


def _share_of_products(config: Config, steps_per_second: float) -> float:
    """The operations a second in its matrix products, over those of one large product."""
    _, collector, learner = assemble(config)
    with FlopCounterMode(display=False) as counter:
        learner.update(rollout := assembly.collect(config, collector), Progress())
    square, seconds = torch.randn(2048, 2048), []
    for _ in range(5):
        began = time.perf_counter()
        torch.mm(square, square)
        seconds.append(time.perf_counter() - began)
    peak = 2 * len(square) ** 3 / min(seconds)
    return counter.get_total_flops() / rollout.steps * steps_per_second / peak


def training_rows() -> Iterator[tuple[str, ...]]:
    plain, memory = with_peak_memory(plain_fullyconv.steps_per_second, 2 * _TRAINING_SECONDS)
    yield "Plain FullyConv", "All", f"{plain:,.0f}", "1", memory, ""
    layers = {"screen_layers": plain_fullyconv.SCREEN, "minimap_layers": plain_fullyconv.MINIMAP}
    convolving = {"network": "fullyconv", "res": 32, "threads": 0, "envs": 32, "rollout": 16}
    for title, settings in (
        ("`fullyconv`, the same layers and functions", layers | {"functions": ("all",)}),
        ("`fullyconv`, its preset's", {}),
    ):
        config = _a2c("MoveToBeacon", **convolving, **settings)
        (rate, _), memory = with_peak_memory(train, config, _TRAINING_SECONDS)
        # Not in this process, whose peak memory every later one would inherit.
        part, _ = with_peak_memory(_share_of_products, config, rate)
        share = f"{part:.0%} of the matrix-product rate"
        yield title, "All", f"{rate:,.0f}", f"{rate / plain:.1f}", memory, share
    for name in MAP_NAMES:
        (rate, part), memory = with_peak_memory(train, _a2c(name), _TRAINING_SECONDS)
        cells = f"{round(rate, -2):,.0f}", f"{rate / plain:.0f}", memory
        yield f"`units`, {name}", "1", *cells, f"{part:.0%} is the simulator"


def scaling_rows() -> Iterator[tuple[str, ...]]:
    for games in (16, 64, 256, 1024, 4096):
        pace, memory = with_peak_memory(train, _a2c("DefeatRoaches", envs=games), _TRAINING_SECONDS)
        yield f"{games:,}", f"{round(pace.steps_per_second, -2):,.0f}", memory


def _simulator_rate(map_name: str, games: int) -> float:
    """While the pretrained agent plays, as random play seldom fights or builds."""
    assembly.use_threads(1)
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
        variants: list[dict[str, Any]] = [
            {"device": "cpu", "threads": 0},
            {"device": device, "precision": "float32"},
            {"device": device, "precision": "bfloat16"},
            {"device": device, "compile": True},
        ]
        cpu, *others = (train(resolve(base, variant), _DEVICE_SECONDS)[0] for variant in variants)
        cells = (f"{rate:,.0f} ({rate / cpu:.1f}x)" for rate in others)
        yield f"`{network}`, {games} games", f"{cpu:,.0f}", *cells


def print_cpu_tables(smax_python: str | None) -> None:
    print_table(("Start of the simulator", "Seconds"), start_up_rows())
    header = "With `a2c`", "Threads", "Steps/s", "Ratio", "Peak GB", "Its time"
    print_table(header, training_rows())
    print_table(("Games of DefeatRoaches", "Steps/s", "Peak GB"), scaling_rows())
    print_table(("Simulator alone, one core", "Steps/s"), simulator_rows(smax_python))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--smax", metavar="PYTHON", help="an interpreter that has jaxmarl")
    flags = parser.parse_args()
    if flags.device == "cpu":
        print_cpu_tables(flags.smax)
    elif torch.cuda.is_available():
        gpu = torch.cuda.get_device_name()
        titles = "DefeatRoaches, steps/s", "CPU", f"{gpu}, float32", "bfloat16", "and `--compile`"
        print_table(titles, device_rows("cuda"))
    else:
        parser.error("torch finds no usable GPU")
