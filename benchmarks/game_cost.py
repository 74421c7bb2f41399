"""Prints what a step through pysc2 costs, with our workers and with plain `SC2Env`s in pipes.

It runs on the stand-in. The processor time leaves out the game's own process.
"""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from results import print_table
from sc2a2c.envs.interface import Action
from sc2a2c.envs.sc2.compat import import_without_renderer
from sc2a2c.envs.sc2.protocol import actions
from sc2a2c.envs.server.installation import install
from sc2a2c.envs.spec import ARGUMENT, point_to_index
from sc2a2c.envs.tables import make_spec

_MAP, _SIZE, _STEPS, _ROUNDS = "CollectMineralShards", 32, 500, 3

Stepper = Callable[[int, int], None]  # moves the army to (x, y), or selects it if it must


def _plain_worker(connection: Connection, unit_list: bool) -> None:
    sc2_env = import_without_renderer()
    interface = sc2_env.parse_agent_interface_format(_SIZE, _SIZE, use_feature_units=unit_list)
    players = [sc2_env.Agent(sc2_env.Race.terran)]
    with sc2_env.SC2Env(map_name=_MAP, players=players, agent_interface_format=interface) as env:
        connection.send(env.reset()[0])
        while (call := connection.recv()) is not None:
            connection.send(env.step([actions.FunctionCall(*call)])[0])


@contextlib.contextmanager
def _plain(unit_list: bool) -> Iterator[Stepper]:
    spawn = get_context("spawn")
    ours, theirs = spawn.Pipe()
    worker = spawn.Process(target=_plain_worker, args=(theirs, unit_list))
    worker.start()
    timestep = ours.recv()
    move, select = (int(actions.FUNCTIONS[name].id) for name in ("Move_screen", "select_army"))

    def step(x: int, y: int) -> None:
        nonlocal timestep
        can_move = move in timestep.observation.available_actions
        ours.send((move, [[0], [x, y]]) if can_move else (select, [[0]]))
        timestep = ours.recv()

    yield step
    ours.send(None)
    worker.join()


@contextlib.contextmanager
def _ours(unit_list: bool) -> Iterator[Stepper]:
    from sc2a2c.config.game import GameSettings  # not in the plain worker
    from sc2a2c.config.preset import defaults_for
    from sc2a2c.factories.environments import open_env

    usual = defaults_for({"map": _MAP, "network": "units" if unit_list else "fullyconv"})
    layers: Any = {name: usual[name] for name in ("screen_layers", "minimap_layers")}
    spec = make_spec(resolution=_SIZE, unit_list=unit_list, **layers)
    move, select = map(spec.function_names.index, ("Move_screen", "select_army"))
    arguments = np.zeros((1, len(ARGUMENT)), np.int64)
    with open_env(GameSettings(map=_MAP, env="sc2"), spec, 1) as env:
        observation = env.reset(0)

        def step(x: int, y: int) -> None:
            arguments[0, ARGUMENT.screen] = point_to_index(x, y, _SIZE)
            env.step(
                Action(np.array([move if observation.available[0, move] else select]), arguments)
            )

        yield step


def _cost(step: Stepper) -> np.ndarray:
    """Milliseconds a step: of processor time in this process and its workers, and on the clock."""

    def now() -> np.ndarray:
        processes = psutil.Process(), *psutil.Process().children()
        return np.array([sum(sum(p.cpu_times()[:2]) for p in processes), time.perf_counter()])

    points, before = np.random.default_rng(0).integers(_SIZE, size=(_STEPS, 2)).tolist(), now()
    for x, y in points:
        step(x, y)
    return (now() - before) * 1000 / _STEPS


def rows() -> Iterator[tuple[str, ...]]:
    for title, unit_list in (("`fullyconv`'s layers", False), ("The unit list", True)):
        with _ours(unit_list) as ours, _plain(unit_list) as plain:
            costs = np.median([[_cost(ours), _cost(plain)] for _ in range(_ROUNDS)], 0)
        cells = [f"{first:.2f} / {second:.2f} = {first / second:.2f}" for first, second in costs.T]
        yield title, *cells


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SC2PATH"] = folder
        install(Path(folder), [_MAP])
        print_table(
            ("Observation", "Processor ms, ours / plain", "Clock ms, with the game"), rows()
        )
