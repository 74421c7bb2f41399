import os

# Before Numba loads: every test, and every process that one starts, checks array bounds.
os.environ["NUMBA_BOUNDSCHECK"] = "1"

import contextlib
import json
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
from hypothesis import settings

from sc2a2c.envs.interface import Action
from sc2a2c.envs.sc2.install import STAND_IN_BUILD, executable_in
from sc2a2c.envs.server.installation import install, write_script
from sc2a2c.envs.sim.maps import MAPS
from sc2a2c.envs.spec import ARGUMENT

torch.set_num_threads(1)
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Filming or serving a whole episode of the longest map is slow wherever it is done."""
    for item in items:
        is_heavy = item.path.stem in ("test_contract", "test_replays", "test_rendering")
        if is_heavy and "BuildMarines" in item.name:
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def call():
    """Takes one step of a one-game environment: `call(env, "Move_screen", screen=5)`."""

    def step(env, function, **values):
        index = env.spec.function_names.index(function)
        arguments = np.where(env.spec.uses[index], 0, -1)
        for name, value in values.items():
            arguments[getattr(ARGUMENT, name)] = value
        return env.step(Action(np.array([index]), arguments[None]))

    return step


class StandIn:
    """A folder from `install-sim`, named by SC2PATH, with a temporary folder of its own."""

    def __init__(self, root):
        self.folder, self.temporary = root / "le jeu é", root / "temporary"
        self.temporary.mkdir()
        install(self.folder, [game.name for game in MAPS])

    def inject(self, *faults, **details):
        """The nth launch gets the nth fault of tests/faulty_game.py."""
        (self.folder / "faults.json").write_text(json.dumps({"faults": faults, **details}))
        script = str(Path(__file__).with_name("faulty_game.py"))
        executable = executable_in(self.folder, STAND_IN_BUILD)
        write_script(executable, f"import runpy; runpy.run_path({script!r})")

    def log(self, name):
        path = self.folder / name
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def leftovers(self):
        def is_alive(pid):
            with contextlib.suppress(psutil.NoSuchProcess):
                return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE

        deadline = time.monotonic() + 20
        while True:
            found = [*filter(is_alive, self.log("launches")), *self.temporary.glob("sc*")]
            if not found or time.monotonic() > deadline:
                return found
            time.sleep(0.05)


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    if os.name != "posix":
        pytest.skip("faults are injected through a shell script")
    game = StandIn(tmp_path)
    monkeypatch.setenv("SC2PATH", str(game.folder))
    monkeypatch.setenv("TMPDIR", str(game.temporary))
    monkeypatch.setattr("tempfile.tempdir", str(game.temporary))
    return game
