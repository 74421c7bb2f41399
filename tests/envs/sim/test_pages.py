import copy

import numpy as np

from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.interface import Action
from sc2a2c.envs.sim.pages import overwrite, untouched_zeros
from sc2a2c.envs.tables import make_spec


def test_overwriting_copies_zeros_too():
    target = untouched_zeros((2, 2), np.int32)
    target[0] = 7
    overwrite(target, np.array([[0, 7], [300, 0]], np.int32))
    assert target.tolist() == [[0, 7], [300, 0]]
    assert untouched_zeros((3, 0), np.float32).shape == (3, 0)


def test_a_copy_of_an_environment_has_memory_of_its_own():
    env = Arena("DefeatRoaches", make_spec(), 2)
    env.reset(0)
    twin = copy.deepcopy(env)
    twin.step(Action(np.zeros(2, int), np.full((2, 13), -1)))
    assert (env.worlds["loop"].tolist(), twin.worlds["loop"].tolist()) == ([0, 0], [8, 8])
