"""Prints what a game loop of a fight costs by the number of units, beside the last release.

Two armies attack-move at each other until one is dead. Each release plays by its own rules.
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
from whole_runs import RELEASE, ROOT, exported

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


def rows() -> Iterator[tuple[str, ...]]:
    """The releases take turns, and each cost is the least, since a shared machine drifts."""
    with exported(RELEASE) as release:
        costs = np.min([[_costs_in(code) for code in (ROOT, release)] for _ in range(_ROUNDS)], 0)
    for armies, (now, then) in zip(_ARMIES, costs.swapaxes(0, 1), strict=True):
        title = "{}s against {}s".format(*armies).capitalize()
        yield f"{title}: speed beside {RELEASE}", *(f"{ratio:.0%}" for ratio in then / now)
        for label, cost in (
            ("... cost beside 30 units", now),
            (f"... the same in {RELEASE}", then),
        ):
            yield label, *(f"{ratio:.1f}" for ratio in cost / cost[_SIZES.index(30)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--once", action="store_true", help="print one round's microseconds")
    if parser.parse_args().once:
        print(json.dumps([[microseconds_a_loop(a, size) for size in _SIZES] for a in _ARMIES]))
    else:
        print_table(("Units", *map(str, _SIZES)), rows(), "fight_speed")
