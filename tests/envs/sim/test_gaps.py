"""Nobody is left behind at a gap, or ends up where it could not have walked."""

import random

import numpy as np
import pytest

from sc2a2c.envs.sim.units.kinds import PYLON
from sc2a2c.envs.spec import ENEMY
from tests.envs.sim.arena import Arena, dummy, enemy, own


@pytest.mark.parametrize("has_field", [False, True])
def test_a_whole_crowd_gets_through_a_gap(has_field):
    for seed in range(25):
        chance = random.Random(seed)
        gap, length, below = chance.randint(1, 3), chance.randint(1, 6), chance.randint(1, 8)
        wall, middle = "." * 10 + "#" * length + "." * (18 - length), below + gap / 2
        kind, count = chance.choice(["Zealot", "Zergling", "Stalker"]), chance.randint(3, 40)
        arena = Arena(
            own("Sentry", 5, middle, passive=True, life=10_000, armour=100),
            enemy(kind, 24, 7, count=count, attack=[3, chance.randint(3, 11)], range=0.1),
            terrain=[wall] * (14 - below - gap) + ["." * 28] * gap + [wall] * below,
        )
        if has_field:
            arena.tell(0, "Effect_ForceField_screen", 10 + length / 2, middle)
        arena.run(20)
        arena.tell(0, "Move_screen", 1, 1)
        arena.run(1000)
        assert (arena.units["x"][arena.of_entry(1)] - 2 < 10 + length).all(), seed


def test_a_crowd_still_gives_up_on_a_place_that_it_cannot_reach():
    arena = Arena(own("Marine", 3, 5, count=12), terrain=["." * 10 + "#" + "." * 13] * 10)
    arena.tell(0, "Move_screen", 22, 5)
    arena.run(300)
    assert not arena.units["order_count"][arena.of_entry(0)].any()


def test_a_building_pushes_nobody_between_walls_that_meet_at_a_corner():
    """The zergling's pocket is all built over, and the next one starts at its corner."""
    terrain = ["##....", "##....", "##....", "##....", "..####", "..####"]
    for x, y in np.random.default_rng(0).uniform(0.4, 1.6, (40, 2)).round(2).tolist():
        arena = Arena(own("Overlord", 5, 5), dummy("Zergling", x, y), terrain=terrain)
        arena.add(PYLON, ENEMY, 3, 3)
        arena.run(4)
        assert max(arena.place(1)) < 2
