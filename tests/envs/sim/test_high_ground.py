import pytest

from sc2a2c.envs.scenario import ScenarioError
from sc2a2c.envs.spec import ENEMY, UNIT
from tests.envs.sim.arena import Arena, dummy, enemy, own

# A plateau on the right. Its first column is the cliff, but for the ramp at the top.
HILL = ["......///^^^^^^^"] * 2 + ["........^^^^^^^^"] * 10


def enemies_seen(arena):
    return int((arena.observe().units[0, :, UNIT.alliance] == ENEMY).sum())


@pytest.mark.parametrize("fog", [False, True])
def test_high_ground_shoots_down_unseen(fog):
    arena = Arena(own("Marine", 6, 2), enemy("Marine", 10, 2), terrain=HILL, fog=fog)
    arena.tell(0, "HoldPosition_quick")
    arena.run(64)
    assert (arena.harm(0) > 0, arena.harm(1), enemies_seen(arena)) == (True, 0, 0)


@pytest.mark.parametrize("fog", [False, True])
@pytest.mark.parametrize(
    ("spotter", "x", "y", "sees"),
    [("Overlord", 3, 3, 1), ("Colossus", 2, 6, 1), ("SCV", 8.5, 10.5, 1), ("SCV", 6.5, 10.5, 0)],
)
def test_a_spotter_in_the_air_or_at_the_top_of_the_ramp_reveals_it(spotter, x, y, sees, fog):
    units = own("Marine", 6, 4), dummy("Marine", 10, 4, life=999), own(spotter, x, y, passive=True)
    arena = Arena(*units, terrain=HILL, fog=fog)
    arena.run(16)
    assert (arena.harm(1) > 0, enemies_seen(arena)) == (sees, sees)


def test_the_enemy_is_as_blind_and_flees_or_comes_up_the_ramp():
    waiting = Arena(own("Marine", 10, 2), enemy("Marine", 6, 2), terrain=HILL)
    waiting.run(64)
    assert (waiting.harm(0), waiting.place(1)[0] < 4) == (0, True)
    hunting = Arena(
        own("Marine", 10, 2, passive=True), enemy("Marine", 6, 2, attack="nearest"), terrain=HILL
    )
    hunting.first_hit(0)
    assert hunting.place(1)[0] > 8


def test_a_stalker_blinks_up_only_with_sight():
    for more, arrives in (((), False), ([own("Overlord", 3, 3)], True)):
        arena = Arena(own("Stalker", 5, 3), *more, terrain=HILL, upgrades={"own": "Blink"})
        arena.tell(0, "Effect_Blink_screen", 12, 3)
        arena.run(1)
        assert (arena.place(0)[0] > 8) == arrives


def test_a_unit_cannot_start_on_the_cliff():
    with pytest.raises(ScenarioError, match="on a cliff's edge"):
        Arena(own("Marine", 8.5, 3), terrain=HILL)
