"""The import names, in an installed wheel and in a checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOP_FOLDERS = ("agents", "envs", "networks")
USERS_SCRIPT = """
import gymnasium, sc2a2c, sc2a2c.gym
import agents, envs.mine, networks.mine
assert (agents.NAME, envs.mine.NAME, networks.mine.NAME) == ("mine",) * 3
sc2a2c.train("MoveToBeacon", envs=2, steps=8)
gymnasium.make("sc2a2c/MoveToBeacon-v0").reset()
print(sc2a2c.envs.__file__)
"""


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1]


@pytest.fixture
def checkout(tmp_path):
    """A copy without the links that an editable install makes."""
    skipped = shutil.ignore_patterns("__pycache__", *TOP_FOLDERS)
    for package in ("sc2a2c", *TOP_FOLDERS):
        shutil.copytree(ROOT / package, tmp_path / "checkout" / package, ignore=skipped)
    for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE", "run.py"):
        shutil.copy(ROOT / name, tmp_path / "checkout")
    return tmp_path / "checkout"


@pytest.fixture
def wheel(checkout):
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", Path.cwd(), checkout)
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as archive:
        yield archive


def test_the_wheel_holds_every_source_file_under_one_name(checkout, wheel):
    expected = {
        Path("sc2a2c" * (top != "sc2a2c"), path.relative_to(checkout)).as_posix()
        for top in ("sc2a2c", *TOP_FOLDERS)
        for path in (checkout / top).rglob("*.*")
    }
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
    entry_points = next(name for name in wheel.namelist() if name.endswith("entry_points.txt"))
    assert b"sc2a2c = sc2a2c.cli:main" in wheel.read(entry_points)


@pytest.mark.slow
def test_a_wheel_trains_beside_a_users_own_agents_envs_and_networks(wheel, tmp_path):
    wheel.extractall(site := tmp_path / "site")
    for name in ("agents.py", "envs/mine.py", "networks/mine.py"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text('NAME = "mine"')
    Path("script.py").write_text(USERS_SCRIPT)
    for _ in range(2):
        found = python("script.py", env=os.environ | {"PYTHONPATH": str(site)})
        assert Path(found) == site / "sc2a2c/envs/__init__.py"
        Path("envs/__init__.py").touch()


def test_a_new_algorithm_is_one_file(checkout):
    (checkout / "agents/algorithms/patient.py").write_text("""
import dataclasses
from sc2a2c.agents.algorithms.a2c import A2C

@dataclasses.dataclass(frozen=True, kw_only=True)
class Patient(A2C):
    min_envs = 3
    patience: float = 1.0
""")
    command = [
        sys.executable,
        "run.py",
        "train",
        "--map=MoveToBeacon",
        "--algo=Patient",
        "--envs=2",
    ]
    done = subprocess.run(command, cwd=checkout, capture_output=True, text=True)
    assert "patient needs envs of 3 or more" in done.stderr
