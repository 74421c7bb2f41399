"""A kernel of one line stands for the simulator, which takes long to compile."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
from sc2a2c.envs.jit import announcing_compilation
from sc2a2c.envs.sim.jit import kernel

@kernel
def double(x):
    return 2 * x

with announcing_compilation(lambda: print("compiling")):
    print(double(21))
"""


@pytest.fixture
def start(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)

    def run(**variables):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | variables
        command = [sys.executable, program]
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=True)

    return run


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_rebuilt(start, tmp_path, suffix):
    start()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    data = file.read_bytes()
    file.write_bytes(data[: len(data) // 2] + bytes(len(data) // 2))
    assert [start().stdout.split() for _ in range(2)] == [["compiling", "42"], ["42"]]


def test_a_cache_that_cannot_be_written_names_the_variable(start, tmp_path):
    (blocked := tmp_path / "__pycache__").touch()  # a file, where each folder would go
    result = start(**dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(blocked)))
    assert (result.stdout.split()[-1], result.stderr.count("Set NUMBA_CACHE_DIR")) == ("42", 1)
