"""Sets the speed of `sc2a2c.smac` beside that of others, on one core and in one run, on Linux.

    python benchmarks/smac_speed.py --smac ~/smac --peers ~/peers/bin/python

Agents act at random. A step is what a trainer such as PyMARL asks for: the state, the
observations, the available actions and `step`, with the resets.
"""

import argparse
import importlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import psutil

from results import record_table

_HERE = Path(__file__).parent
_MAPS = ("2s3z", "3s5z", "10m_vs_11m", "27m_vs_30m")  # SMAX and SMAClite have these too
_GAMES, _SECONDS = 256, 4.0


def _rate(step: Callable[[], object]) -> float:
    for seconds in (_SECONDS / 10, _SECONDS):
        began, steps = time.perf_counter(), 0
        while time.perf_counter() - began < seconds:
            step()
            steps += 1
    return steps / (time.perf_counter() - began)


def one_game(module: str, name: str) -> float:
    env = importlib.import_module(module).StarCraft2Env(map_name=name, seed=0)
    env.reset()
    random = np.random.default_rng(0)

    def step() -> None:
        env.get_state(), env.get_obs()
        available = np.array(env.get_avail_actions())
        if env.step((random.random(available.shape) * available).argmax(1))[1]:
            env.reset()

    rate = _rate(step)
    env.close()
    return rate


def many_games(name: str) -> tuple[float, float]:
    """The steps a second, and the megabytes for each game."""
    from sc2a2c.smac import SmacVecEnv

    SmacVecEnv(name).reset()  # loads the compiled code
    before, random = psutil.Process().memory_info().rss, np.random.default_rng(0)
    env = SmacVecEnv(name, _GAMES, seed=0)
    available = env.reset().available
    rate = _rate(lambda: env.step((random.random(available.shape, "f") * available).argmax(-1)))
    return rate * _GAMES, (psutil.Process().memory_info().rss - before) / _GAMES / 1e6


def _numbers(*command: object, path: str = "") -> list[float]:
    environment = os.environ | {"PYTHONPATH": path} if path else None
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[-2]} did not run.\n{done.stderr[-1000:]}")
    return list(map(float, done.stdout.splitlines()[-1].split()))


def rows(smac: str, peers: str | None) -> Iterator[tuple[str, ...]]:
    here = sys.executable, __file__, "--case"
    with_sim = sys.executable, _HERE.parent / "run.py", "with-sim", "--"
    base = [_numbers(*with_sim, *here, "smac.env", name, path=smac)[0] for name in _MAPS]

    def beside_smac(rates: list[float]) -> Iterator[str]:
        for rate, theirs in zip(rates, base, strict=True):
            yield f"{rate:,.0f} ({rate / theirs:.{int(rate < 10 * theirs)}f} times)"

    yield "Unmodified smac on the stand-in", *(f"{rate:,.0f}" for rate in base)
    yield "`StarCraft2Env`", *beside_smac([_numbers(*here, "sc2a2c.smac", n)[0] for n in _MAPS])
    many = [_numbers(*here, "vector", name) for name in _MAPS]
    yield f"`SmacVecEnv`, {_GAMES} games", *beside_smac([rate for rate, _ in many])
    for peer, title in (("smaclite", "SMAClite"), ("smax", "SMAX, batched")) if peers else ():
        rates = [_numbers(peers, _HERE / "smac_peers.py", peer, name)[0] for name in _MAPS]
        yield title, *beside_smac(rates)
    yield "Megabytes for a game of `SmacVecEnv`", *(f"{size:.2f}" for _, size in many)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--smac", default="", help="a clone of oxwhirl/smac")
    parser.add_argument("--peers", metavar="PYTHON", help="one that has jaxmarl and smaclite")
    parser.add_argument("--case", nargs=2, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    if not flags.case:
        command = "python benchmarks/smac_speed.py --smac ~/smac --peers ~/peers/bin/python"
        header = "Steps a second", *_MAPS
        record_table("smac_speed", header, rows(flags.smac, flags.peers), command)
    elif flags.case[0] == "vector":
        print(*many_games(flags.case[1]))
    else:
        print(one_game(*flags.case))
