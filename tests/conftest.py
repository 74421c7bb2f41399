import os

# Before Numba loads: every test, and every process that one starts, checks array bounds.
os.environ["NUMBA_BOUNDSCHECK"] = "1"

import numpy as np
import pytest
import torch
from hypothesis import settings

from envs.interface import Action
from envs.spec import ARGUMENT

torch.set_num_threads(1)
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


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
