"""Debug commands, saves, RGB pictures, and the fields of the newer units."""

import numpy as np
import pytest

from sc2a2c.envs.sc2.protocol import actions, api, debug, error, features
from sc2a2c.envs.server.playback import verify
from sc2a2c.envs.server.recording import Recording
from tests.envs.sim.arena import dummy, own, scenario_of

MARINE, MARAUDER, ROACH, ZERGLING, BARRACKS, BUNKER = 48, 51, 110, 105, 21, 24
MOVE, ATTACK, TRAIN_MARAUDER = 16, 23, 563
SIZES = {"resolution": {"x": 96, "y": 64}, "minimap_resolution": {"x": 32, "y": 32}}


def cheat(client, *names):
    client.ask(debug={"debug": [{"game_state": getattr(debug, name)} for name in names]})


def create(client, unit_type, owner, x, y):
    unit = {"unit_type": unit_type, "owner": owner, "pos": {"x": x, "y": y}, "quantity": 1}
    client.ask(debug={"debug": [{"create_unit": unit}]})
    return client.units(unit_type)[-1]


def join(client, *units, interface=None, **keys):
    client.join("arena", data=scenario_of(*units, **keys).text.encode(), **interface or {})


def test_show_map_and_control_enemy_are_switches(client):
    client.join("FindAndDefeatZerglings")
    in_sight = len(client.units(ZERGLING))
    cheat(client, "show_map")
    zergling, *others = client.units(ZERGLING)
    assert in_sight < len(others) == 24
    assert client.command(MOVE, [zergling.tag], at=(11, 13)) == error.NotSupported
    cheat(client, "control_enemy")
    assert client.command(MOVE, [zergling.tag], at=(11, 13)) == error.Success
    assert client.units(ZERGLING, loops=8)[0].pos != zergling.pos
    cheat(client, "show_map")
    assert len(client.units(ZERGLING)) < 10


def test_cheats_pay_for_a_marauder_and_hurry_it_and_the_replay_has_them(client):
    join(client, own("SCV", 2, 2))
    barracks = create(client, BARRACKS, 1, 12, 12)
    cheat(client, "minerals")
    assert client.command(TRAIN_MARAUDER, [barracks.tag]) == error.NotEnoughVespene
    cheat(client, "all_resources", "food", "fast_build", "upgrade", "upgrade")
    assert client.command(TRAIN_MARAUDER, [barracks.tag]) == error.Success
    (marauder,) = client.units(MARAUDER, loops=48)
    seen = client.message.observation
    assert (seen.player_common.minerals, seen.player_common.vespene) == (9900, 4975)
    assert (marauder.attack_upgrade_level, 15 in seen.raw_data.player.upgrade_ids) == (2, True)
    verify(Recording.from_bytes(client.ask(save_replay={}).data))


def test_a_created_building_outlasts_a_wave_and_god_keeps_units_whole(client):
    client.join("DefeatRoaches")
    create(client, BUNKER, 1, 33, 22)
    cheat(client, "god")
    roach = client.units(ROACH)[0].pos
    client.command(ATTACK, [unit.tag for unit in client.units(MARINE)], at=(roach.x, roach.y))
    assert {unit.health for unit in client.units(MARINE, loops=400)} == {45}
    assert (len(client.units(MARINE)), len(client.units(BUNKER))) == (14, 1)


def test_a_player_can_declare_victory(client):
    join(client, own("SCV", 2, 2))
    client.ask(debug={"debug": [{"end_game": {"end_result": debug.DebugEndGame.DeclareVictory}}]})
    assert client.observe().player_result[0].result == api.Victory


def test_quick_load_goes_back_and_so_does_the_replay(client):
    client.join("DefeatRoaches")
    saved = client.units(loops=8)
    client.ask(quick_save={})
    client.command(MOVE, [unit.tag for unit in saved], at=(33, 28))
    assert client.units(loops=200) != saved
    client.ask(quick_load={})
    assert client.units() == saved
    client.observe(8)
    verify(recording := Recording.from_bytes(client.ask(save_replay={}).data))
    assert recording.loops == 16


def test_rgb_pictures_show_each_side_and_take_clicks(client):
    interface = {"screen": None, "render": SIZES}
    join(client, own("Marauder", 6, 9), dummy("Roach", 18, 9), interface=interface)
    rgb = features.Dimensions(screen=(96, 64), minimap=32)
    reader = features.Features(features.AgentInterfaceFormat(rgb_dimensions=rgb))
    seen = reader.transform_obs(client.observe(1))
    assert (seen.rgb_screen.shape, seen.rgb_minimap.shape) == ((64, 96, 3), (32, 32, 3))
    assert (seen.rgb_screen[44, 24].argmax(), seen.rgb_screen[44, 72].argmax()) == (2, 0)
    call = actions.FUNCTIONS.Move_screen("now", (40, 20))
    assert client.send(reader.transform_action(client.message.observation, call)) == error.Success
    assert reader.transform_obs(client.observe(64)).last_actions.tolist() == [call.function]
    place = client.units(MARAUDER)[0].pos
    assert (place.x - 2, place.y - 2) == pytest.approx((10.125, 14.875), abs=0.02)


def test_a_bunker_lists_its_passengers_and_unloads_one(client):
    units = own("Bunker", 8.5, 12.5), own("Marine", 5, 12), own("Marauder", 5, 13)
    join(client, *units, upgrades={"own": "Stimpack"})
    client.command(1, [unit.tag for unit in client.units()], on=client.units(BUNKER)[0].tag)
    client.look(64)
    client.call("select_point", "select", (22, 30))
    seen, (bunker,) = client.look(), client.units()
    assert [unit.unit_type for unit in bunker.passengers] == [MARINE, MARAUDER]
    assert (seen.cargo[:, 0].tolist(), seen.cargo_slots_available) == ([MARINE, MARAUDER], 1)
    assert client.call("Effect_Stim_quick", "now") == client.call("unload", 1) == error.Success
    (marauder,) = client.units(MARAUDER, loops=16)
    assert (marauder.health, list(marauder.buff_ids), marauder.buff_duration_remain) == (
        105,
        [24],
        224,
    )


def test_high_ground_shows_in_heights_and_hides_a_target(client):
    terrain = ["......///^^^^^^^"] * 2 + ["........^^^^^^^^"] * 10
    join(client, own("Marine", 6, 2), dummy("Roach", 10, 2), terrain=terrain)
    heights = np.frombuffer(client.info.start_raw.terrain_height.data, np.uint8).reshape(20, 20)
    assert heights[13, [7, 8, 10, 11]].tolist() == [191, 197, 203, 207]
    assert set(np.asarray(client.look().feature_screen.height_map).flat) >= {191, 207}
    (marine,) = client.units()
    roach = client.observe(disable_fog=True).observation.raw_data.units
    (roach,) = (unit for unit in roach if unit.unit_type == ROACH)
    assert (marine.pos.z, roach.pos.z, client.units(ROACH)) == (8, 10, [])
    assert client.command(ATTACK, [marine.tag], on=roach.tag) == error.CantTargetThatUnit


def test_a_scenario_sent_as_a_smac_map_has_smacs_rules(client):
    units = own("Zealot", 4, 9), own("Stalker", 4, 12, passive=True), dummy("Zealot", 20, 12)
    client.join("SMAC_Maps/mine", data=scenario_of(*units).text.encode(), bot=True, screen=None)
    assert [unit.unit_type for unit in client.units()] == [1971, 1970, 73]
    client.ask(debug={"debug": [{"kill_unit": {"tag": [unit.tag for unit in client.units()]}}]})
    assert (len(client.units(loops=2)), list(client.message.player_result)) == (3, [])
    waves = scenario_of(*units, cleared="respawn").text.encode()
    where = {"map_path": "SMAC_Maps/waves.SC2Map", "map_data": waves}
    assert "not one fight" in client(create_game={"local_map": where}).error[0]


def test_a_scenario_may_be_named_by_its_path_alone(client, tmp_path):
    (file := tmp_path / "mine.toml").write_text(scenario_of(own("Archon", 4, 4)).text)
    client.join(create={"local_map": {"map_path": str(file)}})
    assert [unit.unit_type for unit in client.units()] == [141]
