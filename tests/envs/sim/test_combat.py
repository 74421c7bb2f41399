import numpy as np
import pytest

from sc2a2c.envs.sim.units.kinds import (
    BANELING,
    COLOSSUS,
    HYDRALISK,
    MARAUDER,
    MARINE,
    MEDIVAC,
    ROACH,
    SPINE_CRAWLER,
    STALKER,
    ZEALOT,
    ZERGLING,
)
from sc2a2c.envs.spec import ENEMY, OWN


def hits(game, slot, loops):
    """(loop, damage) of each loop in which a unit loses health."""
    found = []
    for loop in range(1, loops + 1):
        before = float(game.units["health"][slot])
        game.run(1)
        if game.units["health"][slot] < before:
            found.append((loop, before - float(game.units["health"][slot])))
    return found


def hold(game, *slots):
    game.select(slots)
    game.command("HoldPosition_quick")


@pytest.mark.parametrize(("distance", "fires"), [(5.85, True), (5.9, False)])
def test_range_is_from_edge_to_edge(field, distance, fires):
    hold(field, field.add(MARINE, OWN, 30, 28))
    roach = field.add(ROACH, ENEMY, 30 + distance, 28)
    field.units["standstill"][roach] = 1000
    assert bool(hits(field, roach, 20)) == fires


def test_armour_cooldown_and_regeneration(field):
    marine = field.add(MARINE, OWN, 30, 28)
    roach = field.add(ROACH, ENEMY, 35.5, 28)
    field.units["standstill"][roach] = 1000
    loops, damage = np.transpose(hits(field, roach, 500))
    assert len(loops) > 29  # 29 on paper, but for regeneration
    assert damage[1:-1] == pytest.approx(5 - 0.2734 / 16, abs=1e-3)
    assert 12 <= np.diff(loops).min() < np.diff(loops).max() <= 16
    assert np.diff(loops).mean() == pytest.approx(14.27, abs=0.5)
    assert field.slots() == [marine]


def test_a_roachs_missile_outlives_it(field):
    marine = field.add(MARINE, OWN, 30, 28)
    roach = field.add(ROACH, ENEMY, 34.8, 28)
    while not field.world["missile_count"]:
        field.run(1)
    field.remove([roach])
    assert hits(field, marine, 10) == [(5, 16)]


def test_a_baneling_that_is_shot_dead_still_bursts(field):
    near, far = field.add(MARINE, OWN, 32.5, 28), field.add(MARINE, OWN, 27.3, 28)
    baneling, zergling = field.add(BANELING, ENEMY, 30, 28), field.add(ZERGLING, ENEMY, 30, 29)
    field.units["health"][baneling], field.units["standstill"][[baneling, zergling]] = 1, 1000
    field.select([near, far])
    field.command("Attack_screen", target=baneling)
    field.run(4)
    assert field.units["health"][[near, far]].tolist() == [10, 45]
    assert field.units["health"][zergling] >= 35 - 6  # the slower marine's shot, but no blast
    assert field.world["kills"][MARINE, BANELING] == 1


def test_a_baneling_runs_in_and_blows_itself_up(field):
    marine = field.add(MARINE, OWN, 30, 28)
    field.add(BANELING, ENEMY, 33, 28)
    field.run(30)
    assert field.units["health"][marine] == 10
    assert field.world["kills"][BANELING, BANELING] == 1


def test_a_hit_calls_near_friends_only(field):
    hold(field, field.add(MARINE, OWN, 25, 28))
    zerglings = [field.add(ZERGLING, ENEMY, x, 28) for x in (30.7, 34.5, 40)]
    field.run(16)
    assert (field.units["x"][zerglings] < [30.6, 34.4, 39.9]).tolist() == [True, True, False]


@pytest.mark.parametrize(("function", "fires"), [("Move_screen", False), ("Attack_screen", True)])
def test_only_an_attack_move_fires_on_the_way(field, function, fires):
    field.select([field.add(MARINE, OWN, 22, 28)])
    zergling = field.add(ZERGLING, ENEMY, 30, 33)
    field.units["standstill"][zergling] = 1000
    field.command(function, 40, 28)
    assert bool(hits(field, zergling, 100)) == fires


def test_a_marine_can_be_ordered_to_shoot_its_own_side(field):
    shooter, victim = field.add(MARINE, OWN, 30, 28), field.add(MARINE, OWN, 33, 28)
    field.select([shooter])
    field.command("Attack_screen", target=victim)
    field.run(130)
    assert field.slots() == [shooter]
    assert field.units[shooter][["health", "order_count"]].tolist() == (45, 0)


def test_instant_shots_do_not_overkill(field):
    marines = [field.add(MARINE, OWN, 30, y) for y in (27, 28, 29)]
    zergling = field.add(ZERGLING, ENEMY, 30, 24)
    field.units["health"][zergling] = 1
    field.select(marines)
    field.command("Attack_screen", target=zergling)
    field.run(4)
    assert (field.units["cooldown"][marines] > 0).sum() == 1


@pytest.mark.parametrize(("kind", "side", "x"), [(MARINE, OWN, 33), (ZERGLING, ENEMY, 44)])
def test_an_attack_move_forgets_a_friendly_or_distant_target(field, kind, side, x):
    field.select([marine := field.add(MARINE, OWN, 30, 28)])
    field.command("Attack_screen", target=field.add(kind, side, x, 28))
    field.run(4)
    field.command("Attack_screen", 25, 28)
    field.run(50)
    assert field.units["x"][marine] == pytest.approx(25, abs=0.02)


def dummy(game, kind, side, x, y):
    slot = game.add(kind, side, x, y)
    game.units["passive"][slot] = True
    return slot


@pytest.mark.parametrize("side", [OWN, ENEMY])
@pytest.mark.parametrize(
    ("attacker", "victim", "life", "shield"),
    [
        (STALKER, MARINE, 13, 0),
        (STALKER, MARAUDER, 17, 0),  # +5 against armoured, less 1 of armour
        (MARAUDER, STALKER, 0, 20),  # a shield has no armour
        (ZEALOT, MARAUDER, 14, 0),  # armour counts against both hits
        (COLOSSUS, MARINE, 30, 0),
        (HYDRALISK, MEDIVAC, 11, 0),
        (SPINE_CRAWLER, MARAUDER, 29, 0),
        (BANELING, ZEALOT, 0, 35),
        (ZEALOT, MEDIVAC, 0, 0),
        (MARAUDER, MEDIVAC, 0, 0),
    ],
)
def test_the_damage_of_one_attack(field, side, attacker, victim, life, shield):
    slot = field.add(attacker, side, 30, 28)
    dummy(field, victim, OWN + ENEMY - side, 33, 28)
    for _ in range(60):
        field.run(1)
        if field.units["cooldown"][slot] > 0:
            field.units["cooldown"][slot] = 1000
    tally = field.world["tallies"][OWN + ENEMY - side]
    assert (tally["life_lost"], tally["shield_lost"]) == pytest.approx((life, shield))


def test_a_shield_comes_back_after_ten_seconds_at_two_a_second(field):
    zealot = field.units[field.add(ZEALOT, OWN, 30, 28)]
    zealot["shield"], zealot["last_hit"] = 10, 0
    field.run(160)
    assert zealot["shield"] == 10
    field.run(80)
    assert zealot["shield"] == pytest.approx(20)


def test_a_colossus_sweeps_across_its_line_of_fire_and_spares_friends(field):
    colossus = field.add(COLOSSUS, OWN, 28, 28)
    places = [(33, 28), (33, 29), (34.5, 28), (33, 30.5)]
    marines = [dummy(field, MARINE, ENEMY, *place) for place in places]
    marines.append(dummy(field, MARINE, OWN, 33, 27))
    field.order([colossus], "Attack_screen", target=marines[0])
    field.run(20)
    assert field.units["health"][marines].tolist() == [15, 15, 45, 45, 45]


def test_a_medivac_spends_energy_to_heal_flesh_only(field):
    medivac = field.units[field.add(MEDIVAC, OWN, 30, 28)]
    hurt = [field.add(MARINE, OWN, 32, 28), field.add(STALKER, OWN, 28, 28)]
    field.units["health"][hurt] = 15
    field.run(64)
    assert field.units["health"][hurt].tolist() == [45, 15]
    assert medivac["energy"] == pytest.approx(50 - 30 * 0.33 + 4 * 0.5625, abs=0.01)


def test_a_zergling_walks_home_once_its_target_is_dead(field):
    zergling = field.units[field.add(ZERGLING, ENEMY, 36, 28)]
    field.units["health"][dummy(field, MARINE, OWN, 31, 28)] = 5
    field.run(36)
    assert (field.slots(MARINE), zergling["x"] < 34) == ([], True)
    field.run(60)
    assert (zergling["x"], zergling["y"]) == pytest.approx((36, 28), abs=0.05)


def test_a_shot_leaves_a_loop_after_the_order_and_its_cooldown_counts_from_the_order(field):
    marine, victim = field.add(MARINE, OWN, 30, 28), dummy(field, MARINE, ENEMY, 30, 24)
    field.order([marine], "Attack_screen", target=victim)
    assert hits(field, victim, 8) == [(2, 6)]
    assert 5.77 <= field.units["cooldown"][marine] <= 8.78  # as in recorded games of 3m


@pytest.mark.parametrize("cause", ["order", "death"])
def test_a_cancelled_wind_up_costs_no_cooldown(field, cause):
    stalker = dummy(field, STALKER, OWN, 30, 28)
    first, second = (dummy(field, ROACH, ENEMY, x, 24) for x in (29, 31))
    field.order([stalker], "Attack_screen", target=first)
    field.run(2)
    assert field.units["windup"][stalker] > 0
    if cause == "death":
        field.remove([first])
    field.order([stalker], "Attack_screen", target=second)
    assert len(hits(field, second, 10)) == 1
    assert field.world["tallies"][ENEMY]["life_lost"] == 17


@pytest.mark.parametrize(("retreat", "stays"), [(0.9, True), (1.1, False)])
def test_while_it_reloads_a_unit_stays_put_within_the_range_slop(field, retreat, stays):
    marauder, roach = field.add(MARAUDER, OWN, 30, 28), dummy(field, ROACH, ENEMY, 37.06, 28)
    field.order([marauder], "Attack_screen", target=roach)
    field.run(3)
    field.units["x"][roach] += retreat
    field.run(16)
    assert (field.units["x"][marauder] == 30) == stays
    field.run(16)
    assert field.units["x"][marauder] > 30


@pytest.mark.parametrize(("goal", "life"), [(None, [15, 45]), ((28, 36), [45, 45])])
def test_a_passive_colossus_fires_at_the_nearest_enemy_unless_it_walks(field, goal, life):
    colossus = dummy(field, COLOSSUS, OWN, 28, 28)
    marines = [dummy(field, MARINE, ENEMY, x, 28) for x in (32, 23)]
    if goal:
        field.order([colossus], "Move_screen", *goal)
    field.run(20)
    assert field.units["health"][marines].tolist() == life
