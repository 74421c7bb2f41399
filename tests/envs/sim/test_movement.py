import numpy as np
import pytest

from sc2a2c.envs.sim.units.kinds import COMMAND_CENTER, MARINE, SCV
from sc2a2c.envs.spec import OWN


def place(game, slot):
    return float(game.units["x"][slot]), float(game.units["y"][slot])


def test_a_marine_covers_its_speed_from_the_first_step(field):
    field.select([marine := field.add(MARINE, OWN, 30, 28)])
    field.command("Move_screen", 30, 35)
    field.run(8)
    assert place(field, marine) == pytest.approx((30, 29.125))


def test_an_scv_takes_18_loops_to_reach_full_speed(field):
    field.select([scv := field.add(SCV, OWN, 22, 28)])
    field.command("Move_screen", 44, 28)
    field.run(17)
    assert field.units["speed"][scv] < 0.17
    field.run(1)
    assert field.units["speed"][scv] == pytest.approx(2.8125 / 16)


def test_a_target_off_the_map_leads_to_its_edge(field):
    field.select([marine := field.add(MARINE, OWN, 30, 28)])
    field.command("Move_minimap", 30, 2)
    field.run(100)
    assert place(field, marine) == pytest.approx((30, 19), abs=0.02)


def test_queued_orders_run_in_turn_and_stop_clears_them(field):
    field.select([marine := field.add(MARINE, OWN, 30, 28)])
    field.command("Move_screen", 33, 28)
    field.command("Move_screen", 33, 31, queued=True)
    field.command("Move_screen", 25, 31, queued=True)
    field.run(45)
    assert place(field, marine) == pytest.approx((33, 31), abs=0.2)
    field.command("Stop_quick")
    field.run(45)
    assert place(field, marine) == pytest.approx((33, 31), abs=0.2)


def test_a_patrol_goes_to_and_fro(field):
    field.select([marine := field.add(MARINE, OWN, 30, 28)])
    field.command("Patrol_screen", 34, 28)
    field.run(200)
    seen = []
    for _ in range(70):
        field.run(1)
        seen.append(place(field, marine)[0])
    assert (min(seen), max(seen)) == pytest.approx((30, 34), abs=0.01)


@pytest.mark.parametrize("holds", [False, True])
def test_a_walker_pushes_an_idle_friend_but_goes_round_one_that_holds(field, holds):
    walker, friend = field.add(MARINE, OWN, 28, 28), field.add(MARINE, OWN, 30, 28.1)
    if holds:
        field.select([friend])
        field.command("HoldPosition_quick")
    field.select([walker])
    field.command("Move_screen", 34, 28)
    field.run(70)
    assert place(field, walker) == pytest.approx((34, 28), abs=0.02)
    assert (place(field, friend) == pytest.approx((30, 28.1))) == holds


def test_a_narrow_group_keeps_its_shape_and_a_wide_one_bunches(field):
    pair = [field.add(MARINE, OWN, 24, y) for y in (27, 29)]
    field.select(pair)
    field.command("Move_screen", 34, 30)
    field.run(100)
    assert field.units["y"][pair] == pytest.approx([29, 31], abs=0.02)

    column = [field.add(MARINE, OWN, 22, 24 + y) for y in range(9)]
    field.select(column)
    field.command("Move_screen", 28, 23)
    field.run(200)
    points = np.array([place(field, slot) for slot in column])
    assert np.linalg.norm(points - (28, 23), axis=1).max() < 2
    apart = np.linalg.norm(points[:, None] - points, axis=-1) + np.eye(9)
    assert apart.min() > 0.68
    assert not field.units["order_count"][column].any()


def test_a_walker_goes_round_a_building(field):
    field.add(COMMAND_CENTER, OWN, 30.5, 27.5)
    field.select([marine := field.add(MARINE, OWN, 26, 27.5)])
    field.command("Move_screen", 35, 27.5)
    field.run(90)
    assert place(field, marine) == pytest.approx((35, 27.5), abs=0.02)
