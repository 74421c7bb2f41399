"""Prints what a game loop of a fight costs the simulator, by the number of units.

    python benchmarks/fight_speed.py [--against CHECKOUT]

Two equal armies attack-move at each other until one is dead. With `--against`, another checkout
plays the same fights by its own rules, in turns with this one.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from results import print_table
from sc2a2c.envs.scenario import parse_scenario
from sc2a2c.envs.sim import kernels
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.tables import make_spec

_ARMIES = (("Marine", "Marine"), ("Zealot", "Zergling"))
_SIZES = (10, 30, 100, 300)
_UNITS_TIMED, _ROUNDS = 6000, 5
_FIGHT = """
size = [48, 48]
seconds = 120
units = [
    {{side = "own", type = "{0}", count = {count}, at = [15, 24], attack = [33, 24]}},
    {{side = "enemy", type = "{1}", count = {count}, at = [33, 24], attack = [15, 24]}},
]
score = {{kill = 1}}
"""


def microseconds_a_loop(armies: tuple[str, str], units: int) -> float:
    fight = parse_scenario(_FIGHT.format(*armies, count=units // 2), "fight")
    env = SimEnv(fight, make_spec(functions=[], unit_list=False), _UNITS_TIMED // units)
    env.reset(0)
    outputs = [np.zeros(env.count, kind) for kind in (np.float32, np.bool_, np.bool_, np.int32)]
    began = time.perf_counter()
    kernels.advance(env.worlds, 2**20, *outputs)
    return 1e6 * (time.perf_counter() - began) / int(env.worlds["loop"].sum())


def _costs_in(checkout: Path) -> list[list[float]]:
    """`[armies, sizes]`."""
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    command = [sys.executable, __file__, "--once"]
    return json.loads(subprocess.check_output(command, env=environment))


def rows(checkouts: list[Path]) -> Iterator[tuple[str, ...]]:
    costs = np.min([[_costs_in(checkout) for checkout in checkouts] for _ in range(_ROUNDS)], 0)
    for armies, (ours, *others) in zip(_ARMIES, costs.swapaxes(0, 1), strict=True):
        title = "{}s against {}s".format(*armies).capitalize()
        yield f"{title}: cost, beside 30 units", *(f"{cost / ours[1]:.1f}" for cost in ours)
        for theirs in others:
            yield "... in the other checkout", *(f"{cost / theirs[1]:.1f}" for cost in theirs)
            yield "... speed, beside that checkout's", *(f"{r:.0%}" for r in theirs / ours)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--against", type=Path, nargs=1, default=[], metavar="CHECKOUT")
    parser.add_argument("--once", action="store_true", help="print one round's microseconds")
    flags = parser.parse_args()
    if flags.once:
        print(json.dumps([[microseconds_a_loop(a, size) for size in _SIZES] for a in _ARMIES]))
    else:
        header = "Units", *map(str, _SIZES)
        print_table(header, rows([Path(__file__).parents[1], *flags.against]))
