"""Waves, goals and scores."""

import pytest

from sc2a2c.envs.sim.units import kinds
from tests.envs.sim.arena import Arena, dummy, own

BYSTANDER = own("SCV", 1, 1, passive=True)


def counts_at(arena, entry, *seconds):
    found = []
    for second in seconds:
        arena.run(round(16 * second) - int(arena.world["loop"]))
        found.append(len(arena.of_entry(entry)))
    return found


def kill(arena, entry):
    arena.units["health"][arena.of_entry(entry)] = 0
    arena.world["deaths_due"] = True
    arena.run(1)


def ending(arena):
    return "won" if arena.world["won"] else "lost" if arena.world["defeated"] else ""


def test_waves_come_on_time_and_grow():
    arena = Arena(BYSTANDER, dummy("Zergling", 18, 18, count=2, after=3, every=5, grow=1))
    assert counts_at(arena, 1, 2.9, 3, 7.9, 8, 13) == [0, 2, 2, 5, 9]


def test_a_map_is_not_cleared_before_its_last_wave():
    arena = Arena(BYSTANDER, dummy("Zergling", 18, 18, every=4), seconds=8)
    kill(arena, 1)
    assert (ending(arena), counts_at(arena, 1, 4)) == ("", [1])
    kill(arena, 1)
    assert (ending(arena), arena.world["score"]) == ("won", 5 + 5 + 20)


def test_units_without_room_wait_for_it():
    arena = Arena(
        BYSTANDER, dummy("Overlord", 30, 30, count=200, every=1), size=[64, 64], seconds=1.9
    )
    assert counts_at(arena, 1, 1) == [383]
    kill(arena, 1)
    assert (ending(arena), len(arena.of_entry(1))) == ("", 17)


@pytest.mark.parametrize(("keys", "wave"), [({"cleared": "respawn"}, {}), ({}, {"every": 30})])
def test_reinforcements_come_with_each_cleared_wave(keys, wave):
    marines = own("Marine", 3, 3, count=2, reinforcement=True, grow=1)
    arena = Arena(marines, dummy("Roach", 20, 20, grow=2, **wave), **keys)
    kill(arena, 1)
    assert counts_at(arena, 0, 31) + counts_at(arena, 1, 31) == [5, 3]
    assert arena.units["selected"][arena.of_entry(0)].all()


def test_surviving_wins_at_the_time_limit_and_not_before():
    arena = Arena(BYSTANDER, dummy("Roach", 20, 20), seconds=2, goal={"survive": True})
    kill(arena, 1)
    assert arena.run_until(lambda: ending(arena)) == 31
    assert (ending(arena), arena.world["score"]) == ("won", 25)


def test_reaching_the_box_wins_and_its_beacon_scores_nothing():
    arena = Arena(own("Marine", 2, 12), goal={"reach": [20, 11.5, 21, 12.5]})
    assert arena.place(1) == (20.5, 12)
    arena.tell(0, "Move_screen", 23, 12)
    arena.run(300)
    assert (ending(arena), arena.world["score"]) == ("won", 20)
    assert arena.place(0)[0] == pytest.approx(20, abs=0.15)


def test_the_first_to_a_score_wins():
    arena = Arena(BYSTANDER, goal={"score": 0.25}, score={"second": 0.1, "win": 1})
    assert arena.run_until(lambda: ending(arena)) == 40
    assert arena.world["score"] == 1.25


@pytest.mark.parametrize(("entry", "result"), [(0, ""), (1, "lost"), (2, ""), (3, "won")])
def test_vital_units_decide(entry, result):
    ours = own("Medivac", 3, 3, vital=True)
    arena = Arena(BYSTANDER, ours, dummy("Roach", 20, 20), dummy("Overlord", 20, 20, vital=True))
    kill(arena, entry)
    assert ending(arena) == result


def test_points_go_by_type_and_a_tank_is_one_in_both_modes():
    score = {"kill": {"banelings": 0.5, "other": 0.125}, "loss": {"Siege Tank": -3}}
    ours = BYSTANDER, own("SiegeTankSieged", 3, 3, passive=True), own("SCV", 6, 1)
    arena = Arena(
        *ours,
        dummy("Baneling", 20, 2, count=2),
        dummy("Roach", 20, 20),
        dummy("SCV", 2, 22),
        score=score,
    )
    for entry in (1, 2, 3, 4):
        kill(arena, entry)
    assert arena.world["score"] == -3 + 1 + 0.125


def test_a_refinery_that_respawns_takes_its_old_geyser():
    refinery = {"side": "enemy", "type": "Refinery", "within": [8, 8, 24, 24]}
    arena = Arena(BYSTANDER, refinery, cleared="respawn")
    for _ in range(3):
        arena.remove(arena.slots(kinds.REFINERY))
        arena.run(1)
    assert (len(arena.slots(kinds.REFINERY)), len(arena.slots(kinds.GEYSER))) == (1, 1)


def test_shooting_a_neutral_unit_does_not_turn_friends_on_one_another():
    neutral = {"side": "neutral", "type": "Roach", "at": [8, 3]}
    arena = Arena(own("Marine", 4, 3), neutral, own("Marine", 8, 5))
    arena.tell(0, "Attack_screen", target=1)
    arena.run(64)
    assert (arena.harm(1) > 0, arena.harm(0)) == (True, 0)


def test_a_trained_unit_does_not_appear_behind_a_wall():
    terrain = ["........"] * 3 + ["########"] + ["........"] * 2
    buildings = own("Barracks", 1.5, 4.5), own("SupplyDepot", 7, 5)
    arena = Arena(*buildings, terrain=terrain, minerals=50)
    arena.tell(0, "Train_Marine_quick")
    arena.run(401)
    assert arena.units["y"][arena.slots(kinds.MARINE)[0]] - 2 > 3
