"""Steering, contact, and the two lists that they rest on."""

import collections

import numpy as np
import pytest

from sc2a2c.envs.scenario import parse_scenario
from sc2a2c.envs.sim.jit import kernel
from sc2a2c.envs.sim.movement.neighbours import ENEMY_UNITS, MOBILE_UNITS, units_near
from sc2a2c.envs.sim.sandbox import Sandbox
from sc2a2c.envs.sim.units.kinds import COLOSSUS, MARINE, MEDIVAC, STALKER, ZEALOT, ZERGLING
from sc2a2c.envs.spec import ENEMY, OWN
from sc2a2c.envs.tables import make_spec

STRIDE = 2.25 / 16


def places(game, slots):
    return game.units["x"][slots] + 1j * game.units["y"][slots]


def standing(game, kind, side, x, y):
    """It neither gives way nor fights."""
    slot = game.add(kind, side, x, y)
    game.units["passive"][slot] = True
    if side == OWN:
        game.order([slot], "HoldPosition_quick")
    return slot


def path_of(game, slot, loops):
    path = [places(game, slot)]
    for _ in range(loops):
        game.run(1)
        path.append(places(game, slot))
    return np.array(path)


@pytest.mark.parametrize("side", [OWN, ENEMY])
def test_a_walker_rounds_the_nearer_end_of_a_wall_at_full_speed(field, side):
    wall = [standing(field, MARINE, side, 30, y) for y in (27.5, 28.2, 28.9, 29.6)]
    before, walker = places(field, wall), field.add(MARINE, OWN, 27, 28)
    field.order([walker], "Move_screen", 34, 28)
    path = path_of(field, walker, 60)
    assert abs(np.diff(path[:50])).min() > 0.9 * STRIDE
    assert (path.imag.min() < 26.9, path.imag.max() < 28.01) == (True, True)
    assert path[-1] == pytest.approx(34 + 28j, abs=0.02)
    assert (places(field, wall) == before).all()


def test_a_walker_does_not_take_a_way_round_that_ends_at_the_edge(field):
    for y in (19.3, 20, 20.7):
        standing(field, MARINE, ENEMY, 30, y)
    field.order([walker := field.add(MARINE, OWN, 27, 19.5)], "Move_screen", 33, 19.5)
    assert path_of(field, walker, 90)[-1] == pytest.approx(33 + 19.5j, abs=0.02)


def test_friends_that_meet_head_on_pass(field):
    pair = [field.add(MARINE, OWN, x, 28) for x in (30, 30.6885)]
    field.order(pair[:1], "Move_screen", 32, 28)
    field.order(pair[1:], "Move_screen", 28.6885, 28)
    field.run(20)
    assert places(field, pair) == pytest.approx([32 + 28j, 28.6885 + 28j], abs=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_a_marine_beside_two_that_meet_head_on_is_hardly_pushed(field, seed):
    """The first step of 2,000 real episodes of 3m, in 98% of which it keeps its line."""
    field.world["random_state"] = seed
    starts = 30 + 28j + np.array([-0.6885j, 0, 0.6885])
    marines = [field.add(MARINE, OWN, start.real, start.imag) for start in starts]
    for marine, goal in zip(marines, starts + np.array([2, 2, -2]), strict=True):
        field.order([marine], "Move_screen", goal.real, goal.imag)
    field.run(8)
    beside, east, west = places(field, marines) - starts
    assert beside == pytest.approx(1.125, abs=0.07)
    assert (east.imag < -0.1, west.imag > 0.1) == (True, True)  # both keep to the right


def test_units_touch_inside_their_radii_and_no_push_outruns_them(field):
    pair = [field.add(MARINE, OWN, x, 28) for x in (30, 30.1)]
    assert abs(np.diff(path_of(field, pair[0], 5))).max() == pytest.approx(STRIDE, abs=1e-4)
    assert abs(np.diff(places(field, pair))) == pytest.approx(0.6885, abs=0.005)


def test_a_crowd_does_not_squeeze_through_a_ring_of_enemies(field):
    ring = 33 + 28j + 1.5 * np.exp(2j * np.pi * np.arange(7) / 7)
    zealots = [standing(field, ZEALOT, ENEMY, place.real, place.imag) for place in ring]
    field.units["shield"][zealots] = 1e6
    bait = standing(field, STALKER, ENEMY, 33, 28)
    crowd = [field.add(ZERGLING, OWN, 24 + i % 5, 25 + i // 5) for i in range(30)]
    field.order(crowd, "Attack_screen", target=bait)
    field.run(200)
    assert 1.75 < abs(places(field, crowd) - (33 + 28j)).min() < 2.3
    assert places(field, zealots) == pytest.approx(ring, abs=0.03)


def test_a_move_ends_on_meeting_a_unit_that_stands_on_its_goal(field):
    standing(field, COLOSSUS, OWN, 32, 28.5)
    field.order([walker := field.add(COLOSSUS, OWN, 29, 28)], "Move_screen", 31, 28)
    field.run(12)
    assert field.units["order_count"][walker] == 0
    assert places(field, walker) == pytest.approx(30.1 + 28j, abs=0.1)


def test_a_patrol_turns_back_at_a_unit_that_stands_on_its_end(field):
    standing(field, MARINE, OWN, 33, 28)
    field.order([walker := field.add(MARINE, OWN, 30, 28)], "Patrol_screen", 33, 28)
    late = path_of(field, walker, 120)[60:].real
    assert (late.min(), late.max()) == pytest.approx((30, 32.3), abs=0.05)


def test_an_attack_move_goes_on_after_running_into_its_target(field):
    field.units["health"][standing(field, MARINE, ENEMY, 30, 28)] = 10
    crowd = [field.add(ZERGLING, OWN, 26 - 0.7 * place, 28) for place in range(4)]
    field.units["top_speed"][crowd] = 0.5
    for zergling in crowd:
        field.order([zergling], "Attack_screen", 40, 28)
    field.run(120)
    assert places(field, crowd).real.min() > 38


def test_a_medivac_coasts_to_a_stop(field):
    field.order([medivac := field.add(MEDIVAC, OWN, 22, 28)], "Move_screen", 44, 28)
    field.run(40)
    field.order([medivac], "Stop_quick")
    path = path_of(field, medivac, 30)
    assert (path[-1] - path[0], path[-1]) == (pytest.approx(1.3, abs=0.05), path[-2])


@pytest.mark.parametrize(("kind", "margin"), [("Marine", 0.3125), ("Colossus", 0.5)])
def test_the_edge_stops_a_unit_by_its_inner_radius(kind, margin):
    text = f'size = [16, 16]\nunits = [{{side = "own", type = "{kind}", at = [12, 8]}}]\n'
    text += "score = {kill = 1}"
    game = Sandbox(parse_scenario(text, "edge"), make_spec())
    game.order([0], "Move_screen", 30, 10)
    game.run(40)
    assert (game.units["x"][0], game.units["order_count"][0]) == (18 - margin, 0)


def test_the_list_of_three_units_takes_each_of_the_games_four_orders_equally_often():
    """Each real episode of 3m starts with one of these, about 500 times in 2,000."""
    game, orders = Sandbox("3m", make_spec()), collections.Counter()
    for seed in range(800):
        game.env.reset(seed)
        game.run(1)
        orders[tuple(slot - 3 for slot in game.world["listing"]["slots"][:6] if slot >= 3)] += 1
    assert set(orders) == {(0, 1, 2), (0, 2, 1), (1, 2, 0), (2, 1, 0)}
    assert min(orders.values()) > 160


def test_the_index_misses_no_unit_while_a_large_fight_moves_and_thins():
    text = """size = [40, 40]\nscore = {kill = 1}\nunits = [
        {side = "own", type = "Stalker", count = 40, at = [12, 20], attack = [28, 20]},
        {side = "enemy", type = "Zergling", count = 120, at = [28, 20], attack = [12, 20]}]"""
    game, random = Sandbox(parse_scenario(text, "fight"), make_spec()), np.random.default_rng(0)
    listing = game.world["listing"]
    for _ in range(25):
        game.run(8)
        living = game.units[game.slots()]
        assert sorted(listing["slots"][: listing["count"]]) == game.slots()
        near, reach = random.choice(living), random.uniform(0, 6)
        gaps = np.hypot(living["x"] - near["x"], living["y"] - near["y"]) - living["radius"]
        for which, chosen in ((MOBILE_UNITS, True), (ENEMY_UNITS, living["side"] == ENEMY)):
            found = find(game, which, near["x"], near["y"], reach)
            assert set(living["slot"][chosen & (gaps <= reach)]) <= found
            assert found <= set(living["slot"][chosen & (gaps <= 2 * reach + 5)])
    assert len(living) < 140


@kernel
def _find(worlds, which, x, y, reach):
    return units_near(worlds[0], which, x, y, reach).count


def find(game, *query):
    count = _find(game.env.worlds, *query)
    return set(game.world["index"]["found"]["slots"][:count])
