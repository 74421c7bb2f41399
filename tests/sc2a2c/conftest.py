import shutil
from typing import NamedTuple

import pytest

from sc2a2c.cli import main

TINY = ["--map", "MoveToBeacon", "--envs", "4", "--res", "12", "--width", "8"]
TINY += ["--rollout", "8", "--minibatches", "1"]
TINY += ["--log_steps", "128", "--checkpoint_steps", "256", "--device", "cpu"]
TINY += ["--eval_seconds", "0", "--anneal_steps", "100k"]  # so that runs of any length agree


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tiny():
    return TINY


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        capsys.readouterr()
        return Result(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished") / "run"
    assert main(["train", *TINY, "--steps", "1280", "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def run(finished_run, tmp_path):
    """A copy of a run of 1,280 steps, in an awkward path."""
    return shutil.copytree(finished_run, tmp_path / "mon éssai [1]")
