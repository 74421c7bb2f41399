"""The numbers are those of the game's data, version 4.10."""

import pytest

from tests.envs.sim.arena import Arena, dummy, enemy, own


@pytest.mark.parametrize(
    ("attacker", "victim", "harm"),
    [
        ("Reaper", "Zergling", 4),
        ("Hellion", "Marine", 14),
        ("Hellion", "Marauder", 7),
        ("SiegeTank", "Marauder", 24),
        ("SiegeTankSieged", "Marine", 40),
        ("SiegeTankSieged", "Ultralisk", 68),
        ("Sentry", "Overlord", 6),
        ("Immortal", "Roach", 49),
        ("Archon", "Mutalisk", 35),
        ("PhotonCannon", "Medivac", 19),
        ("Mutalisk", "Marine", 9),
        ("Ultralisk", "Stalker", 35),
    ],
)
def test_a_first_hit(attacker, victim, harm):
    assert Arena(own(attacker, 8, 12), dummy(victim, 13, 12)).first_hit(1) == harm


@pytest.mark.parametrize(
    ("attacker", "ours", "victim", "theirs", "harm"),
    [
        ("Marine", "TerranInfantryWeaponsLevel3", "Roach", "ZergGroundArmorsLevel1", 6 + 3 - 2),
        ("Marauder", "TerranInfantryWeaponsLevel2", "Roach", [], 20 + 4 - 1),
        ("SiegeTankSieged", "TerranVehicleWeaponsLevel1", "Roach", [], 70 + 5 - 1),
        ("Marine", "TerranVehicleWeaponsLevel3", "Stalker", "ProtossShieldsLevel2", 6 - 2),
        ("Marine", [], "Stalker", "ProtossGroundArmorsLevel3", 6),
        ("Roach", "ZergMissileWeaponsLevel2", "Marine", "TerranInfantryArmorsLevel1", 16 + 4 - 1),
    ],
)
def test_upgrades_change_a_hit(attacker, ours, victim, theirs, harm):
    upgrades = {"own": ours, "enemy": theirs}
    assert (
        Arena(own(attacker, 8, 12), dummy(victim, 13, 12), upgrades=upgrades).first_hit(1) == harm
    )


def test_a_group_has_its_own_numbers():
    sniper = own("Marine", 2, 12, damage=30, range=12, radius=1)
    arena = Arena(sniper, dummy("Marine", 15, 12, armour=4, shield=10))
    assert arena.first_hit(1) == 30 - 4
    assert (arena[1]["shield"], arena.place(0), arena[0]["radius"]) == (0, (2, 12), 1)


def test_a_sieged_tank_splashes_in_rings_and_spares_no_friend():
    bystanders = [dummy("SCV", 14, 12 + apart, radius=0.25) for apart in (0.7, -1.0)]
    arena = Arena(
        own("SiegeTankSieged", 3, 12, passive=True),
        dummy("SCV", 14, 12, radius=0.25),
        *bystanders,
        own("SCV", 15.5, 12, passive=True),
        dummy("SCV", 14, 14),
        dummy("Overlord", 14, 12),
    )
    arena.tell(0, "Attack_screen", target=1)
    arena.first_hit(1)
    assert [arena.harm(entry) for entry in range(1, 7)] == [40, 40, 20, 10, 0, 0]


@pytest.mark.parametrize(("x", "is_hit"), [(6, False), (7, True), (17.2, True), (17.5, False)])
def test_a_sieged_tank_fires_from_2_to_13(x, is_hit):
    arena = Arena(own("SiegeTankSieged", 3, 12), dummy("Marine", x, 12))
    arena.run(32)
    assert (arena.harm(1) > 0) == is_hit


def test_in_fog_a_tank_needs_a_spotter_beyond_its_sight():
    units = own("SiegeTankSieged", 3, 12), dummy("Marine", 16.5, 12)
    alone, spotted = (Arena(*units, *more, fog=True) for more in ((), [own("Overlord", 9, 20)]))
    alone.run(32)
    assert (alone.harm(1), spotted.first_hit(1)) == (0, 40)


def test_a_flame_burns_the_enemies_in_its_line():
    line = [dummy("Marine", x, y) for x, y in ((9, 12), (11, 12), (11, 13), (13, 12))]
    arena = Arena(own("Hellion", 5, 12), *line, own("SCV", 7, 12, passive=True))
    arena.first_hit(1)
    assert [arena.harm(entry) for entry in range(1, 6)] == [14, 14, 0, 0, 0]


def test_a_glaive_bounces_twice():
    arena = Arena(own("Mutalisk", 5, 12), *(dummy("Marine", x, 12) for x in (8, 10, 12, 14)))
    arena.first_hit(1)
    assert [arena.harm(entry) for entry in range(1, 5)] == pytest.approx([9, 3, 1, 0], abs=1e-4)


def test_an_ultralisk_cleaves_only_in_front():
    others = dummy("Marine", 11.8, 13), dummy("Marine", 8.3, 12.5)
    arena = Arena(own("Ultralisk", 10, 12), dummy("Marine", 11.6, 12), *others)
    arena.first_hit(1)
    assert [arena.harm(entry) for entry in (1, 2, 3)] == pytest.approx([35, 11.55, 0], abs=1e-4)


def test_a_barrier_takes_100_after_the_hit_that_raises_it():
    arena = Arena(own("Marine", 8, 12, damage=60), dummy("Immortal", 12, 12))
    assert arena.first_hit(1) == 60
    arena.run_until(lambda: arena.harm(1) > 60)
    assert arena.harm(1) == 80


def test_a_reaper_heals_ten_seconds_after_its_last_hit():
    arena = Arena(own("Marine", 8, 12, damage=30), dummy("Reaper", 12, 12))
    arena.first_hit(1)
    arena.tell(0, "Move_screen", 0, 0)
    arena.run(150)
    assert arena.harm(1) == 30
    arena.run(10 + 16)
    assert arena.harm(1) == pytest.approx(28, abs=0.3)


@pytest.mark.parametrize(("pylon_x", "still_fires"), [(16, False), (22, True)])
def test_a_cannon_stops_when_its_own_pylon_dies(pylon_x, still_fires):
    arena = Arena(own("Zealot", 1, 12), enemy("PhotonCannon", 12, 12), enemy("Pylon", pylon_x, 12))
    arena.remove(arena.of_entry(2))
    arena.tell(0, "Move_screen", 6, 12)
    arena.run(64)
    assert (arena.harm(0) > 0) == still_fires


def test_rocks_block_a_gap_until_they_are_destroyed():
    terrain = ["....####...."] * 2 + ["............"] * 4 + ["....####...."] * 2
    arena = Arena(
        own("Immortal", 1, 4), {"type": "rocks", "at": [6, 4], "life": 90}, terrain=terrain
    )
    arena.tell(0, "Attack_screen", 11, 4)
    arena.run(160)
    assert (arena.place(0)[0] < 4, arena.harm(1)) == (True, 0)
    arena.tell(0, "Smart_screen", target=1)
    assert arena.first_hit(1) == 50 - 3
    arena.run(40)
    arena.tell(0, "Move_screen", 11, 4)
    arena.run(160)
    assert arena.place(0) == pytest.approx((11, 4), abs=0.1)
