import pytest

from sc2a2c.envs.sim.units.kinds import (
    COLOSSUS,
    MARAUDER,
    MARINE,
    MEDIVAC,
    ROACH,
    STALKER,
    ZERGLING,
)
from sc2a2c.envs.spec import ENEMY, OWN


def passive(game, kind, x, y):
    slot = game.add(kind, OWN, x, y)
    game.units["passive"][slot] = True
    return slot


def frozen(game, kind, side, x, y):
    """It picks targets, but neither walks nor fires."""
    slot = game.add(kind, side, x, y)
    game.units["standstill"][slot] = game.units["cooldown"][slot] = 1000
    return slot


def target_after(game, slot, loops=8):
    game.run(loops)
    return game.units["target"][slot]


def test_the_nearest_is_taken_and_kept_only_while_it_is_in_range(field):
    marine = frozen(field, MARINE, ENEMY, 30, 28)
    first, second = (frozen(field, ROACH, OWN, x, 28) for x in (34, 25))
    assert target_after(field, marine) == first
    field.units["x"][second] = 28
    assert target_after(field, marine) == first
    field.units["x"][first] = 36
    assert target_after(field, marine) == second


def test_a_passive_unit_is_a_threat_only_to_the_one_that_it_attacks(field):
    victim, bystander = (frozen(field, STALKER, ENEMY, 30, y) for y in (28, 29.5))
    near, far = passive(field, ROACH, 32, 28), passive(field, MARAUDER, 25, 28)
    assert target_after(field, victim) == near
    field.order([far], "Attack_screen", target=victim)
    assert (target_after(field, victim, 16), target_after(field, bystander)) == (far, near)


@pytest.mark.parametrize("kind", [MEDIVAC, COLOSSUS])
def test_a_passive_unit_that_heals_or_has_a_turret_is_always_a_threat(field, kind):
    marine = frozen(field, MARINE, ENEMY, 30, 28)
    passive(field, ROACH, 32, 28)
    threat = passive(field, kind, 25, 28)
    field.units["cooldown"][threat] = 1000
    assert target_after(field, marine) == threat


@pytest.mark.parametrize(
    ("is_busy", "nearer_by", "stays"),
    [(False, -0.1, True), (False, 0.2, False), (True, 0.2, True), (True, 2, False)],
)
def test_a_target_that_is_no_threat_is_left_for_a_nearer_one(field, is_busy, nearer_by, stays):
    marine, friend = (frozen(field, MARINE, ENEMY, 30, y) for y in (28, 30))
    first = passive(field, MARINE, 34, 28)
    field.units["cooldown"][first] = 1000
    if is_busy:
        field.order([first], "Attack_screen", target=friend)
    assert target_after(field, marine) == first
    second = passive(field, MARINE, 26 + nearer_by, 28)
    assert target_after(field, marine) == (first if stays else second)


@pytest.mark.parametrize(("gap", "comes"), [(3.95, True), (4.05, False)])
def test_help_comes_from_within_four_between_edges(field, gap, comes):
    marine = passive(field, MARINE, 25, 28)
    victim, friend = (frozen(field, ROACH, ENEMY, x, 28) for x in (30, 31 + gap))
    field.order([marine], "Attack_screen", target=victim)
    assert (target_after(field, friend) == marine) == comes


@pytest.mark.parametrize("is_fatal", [False, True])
def test_a_third_attacker_is_called_against_only_if_it_kills(field, is_fatal):
    marines = [passive(field, MARINE, 25, y) for y in (27, 28, 29)]
    victim, friend = (frozen(field, ZERGLING, ENEMY, x, 28) for x in (30, 34))
    field.units["health"][victim] = 16 if is_fatal else 35
    for marine in marines:
        field.order([marine], "Attack_screen", target=victim)
        field.run(4)
    assert field.units["attacker"][friend] == marines[2 if is_fatal else 1]


@pytest.mark.parametrize(("wait", "remembers"), [(24, True), (56, False)])
def test_an_attacker_is_remembered_for_three_seconds(field, wait, remembers):
    zergling, near = frozen(field, ZERGLING, ENEMY, 30, 28), frozen(field, ROACH, OWN, 31, 28)
    stalker = passive(field, STALKER, 23.2, 28)
    field.order([stalker], "Attack_screen", target=zergling)
    field.run(12)
    field.order([stalker], "Stop_quick")
    field.units["passive"][stalker], field.units["cooldown"][stalker] = False, 1000
    assert target_after(field, zergling, wait) == near
    field.remove([near])
    assert (target_after(field, zergling) == stalker) == remembers
