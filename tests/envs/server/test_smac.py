"""The requests that oxwhirl/smac and smacv2 send."""

import numpy as np
import pytest

from sc2a2c.envs.sc2.protocol import error
from sc2a2c.envs.scenario import SHIPPED
from sc2a2c.envs.server.installation import install

MOVE, ATTACK, HEAL = 16, 23, 386


def launch(client, name):
    client.join(f"SMAC_Maps/{name}", bot=True, screen=None, score=False)


def kill_all(client):
    client.ask(debug={"debug": [{"kill_unit": {"tag": [unit.tag for unit in client.units()]}}]})
    return client.units(loops=2)


def create(client, unit_type, owner, x, y):
    unit = {"unit_type": unit_type, "owner": owner, "pos": {"x": x, "y": y}, "quantity": 1}
    client.ask(debug={"debug": [{"create_unit": unit}]})


def test_a_stand_in_has_the_files_that_smac_reads(tmp_path, client):
    install(tmp_path, [])
    assert {file.stem for file in tmp_path.glob("Maps/SMAC_Maps/*.SC2Map")} == set(SHIPPED)
    client.join("any", data=(tmp_path / "Maps/SMAC_Maps/8m.SC2Map").read_bytes(), screen=None)
    start = client.info.start_raw
    grid = np.unpackbits(np.frombuffer(start.pathing_grid.data, np.uint8)).reshape(32, 32)
    assert (grid.sum(), grid[7:25, 2:30].all(), len(start.terrain_height.data)) == (504, True, 1024)
    assert (start.playable_area.p0.x, start.playable_area.p1.y) == (2, 30)


@pytest.mark.parametrize(
    ("name", "allies", "enemies"),
    [
        ("MMM2", {1970: 2, 1971: 7, 1972: 1}, {51: 3, 48: 8, 54: 1}),
        ("1c3s5z", {1970: 1, 1971: 3, 1972: 5}, {4: 1, 74: 3, 73: 5}),
        ("bane_vs_bane", {1970: 4, 1971: 20}, {9: 4, 105: 20}),
    ],
)
def test_allies_have_ids_of_their_own_in_alphabetical_order(client, name, allies, enemies):
    launch(client, name)
    for owner, expected in ((1, allies), (2, enemies)):
        types = [unit.unit_type for unit in client.units(owner=owner)]
        assert {unit_type: types.count(unit_type) for unit_type in types} == expected


def test_the_match_outlasts_a_defeat_and_killing_everything_spawns_both_sides(client):
    launch(client, "3m")
    first = client.units()
    client.observe(2000)  # past the time limit, with allies that never fire
    assert [(unit.owner, unit.health) for unit in client.units()] == [(2, 45)] * 3
    assert not client.message.player_result
    again = kill_all(client)
    assert [unit.pos for unit in again] == [unit.pos for unit in first]
    assert not {unit.tag for unit in again} & {unit.tag for unit in first}
    assert client.message.observation.game_loop == 2003


def test_units_move_attack_and_heal_one_by_one(client):
    launch(client, "MMM")
    (medivac,), (marine, other, *_) = client.units(1972), client.units(1971)
    client.command(MOVE, [marine.tag], at=(marine.pos.x - 200, marine.pos.y))
    client.ask(
        debug={"debug": [{"unit_value": {"unit_value": 2, "value": 20, "unit_tag": other.tag}}]}
    )
    assert client.command(HEAL, [medivac.tag], on=other.tag) == error.Success
    now = {unit.tag: unit for unit in client.units(loops=16)}
    assert (now[other.tag].health > 25, now[medivac.tag].energy < 50, medivac.is_flying) == (
        True,
    ) * 3
    assert now[marine.tag].pos.x < marine.pos.x - 1

    enemy = client.units(48, loops=40)[0]
    client.command(ATTACK, [other.tag], on=enemy.tag)
    assert any(unit.weapon_cooldown > 0 for _ in range(6) for unit in client.units(1971, loops=8))


def test_smacv2_creates_its_teams_on_an_empty_map(client):
    launch(client, "32x32_flat")
    types = client.ask(data={"unit_type_id": True}).units
    assert (len(types), types[1972].name, client.units(loops=2)) == (1979, "Hydralisk_RL", [])
    for _ in range(2):
        for _ in range(2):
            create(client, 1972, 1, 0.5, 31.9)  # off the playable area, and on one another
        create(client, 105, 2, 28, 4)
        client.ask(debug={"debug": [{"draw": {}}]})
        first, second, zergling = client.units(loops=1)
        assert (first.unit_type, first.health_max, first.pos != second.pos) == (1972, 80, True)
        assert (first.pos.x >= 2, first.pos.y <= 30) == (True, True)
        *allies, zergling = client.units(loops=320)  # it has come across the map
        assert (min(ally.health for ally in allies) < 80, zergling.health) == (True, 35)
        assert kill_all(client) == []


def test_after_a_reset_the_enemy_has_walked_for_one_loop(client):
    launch(client, "3m")
    for units in (client.units(), kill_all(client)):
        places = sorted(unit.pos.x for unit in units if unit.owner == 2)
        assert places == pytest.approx([22.859, 22.859, 23.548], abs=0.001)  # as in the game
