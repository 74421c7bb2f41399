"""Against pysc2's own readers: on messages made here, and on the game's if RECORDINGS is set."""

import os
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.interface import allocate_observation
from sc2a2c.envs.sc2.calls import CallReader, write_action
from sc2a2c.envs.sc2.decoding import Decoder
from sc2a2c.envs.sc2.protocol import actions, api, features, raw
from sc2a2c.envs.sc2.replay_file import read_loops, read_replay_file
from sc2a2c.envs.server.recording import SIGNATURE, Recording, Setup
from sc2a2c.envs.spec import MAX_UNITS, UNIT
from sc2a2c.envs.tables import FUNCTION_IDS, MINIMAP_LAYERS, SCREEN_LAYERS, make_spec

RECORDED = Path(os.environ.get("RECORDINGS", Path(__file__).parents[4] / "shared/recordings"))
needs_recordings = pytest.mark.skipif(not RECORDED.is_dir(), reason="RECORDINGS names no folder")
PYSC2 = features.Features(features.AgentInterfaceFormat(features.Dimensions(128, 128)))
SPEC = make_spec(resolution=128, screen_layers=SCREEN_LAYERS, minimap_layers=MINIMAP_LAYERS)
DECODER = Decoder(SPEC, (200, 176))


def decode(message):
    out = allocate_observation(SPEC, 1)
    DECODER.decode(message, out, 0)
    return out._make(part[0] for part in out)


def recorded(name):
    data = (RECORDED / f"protocol/{name}.ResponseObservation.bin").read_bytes()
    return api.ResponseObservation.FromString(data)


@needs_recordings
def test_the_games_own_layers_read_as_pysc2_reads_them():
    message = recorded("pysc2_obs_data1")
    ours, theirs = decode(message.observation), PYSC2.transform_obs(message)
    np.testing.assert_array_equal(ours.screen, theirs["feature_screen"])
    np.testing.assert_array_equal(ours.minimap, theirs["feature_minimap"])
    assert ours.player.tolist() == theirs["player"].tolist()
    assert np.flatnonzero(ours.available).tolist() == sorted(theirs["available_actions"])
    assert ours.screen.any()


@needs_recordings
@pytest.mark.parametrize("name", ["pysc2_obs_data1", "acropolis_observation"])
def test_the_games_own_units_are_listed_with_their_orders(name):
    message = recorded(name).observation
    (base,) = [u for u in message.raw_data.units if u.alliance == raw.Self and u.radius == 2.75]
    message.raw_data.player.camera.x, message.raw_data.player.camera.y = base.pos.x, base.pos.y
    seen = decode(message)
    units = seen.units[: seen.unit_count]
    (row,) = units[units[:, UNIT.unit_type] == base.unit_type]
    assert row[[UNIT.x, UNIT.y, UNIT.health]].tolist() == [12, 12, base.health]
    miners = units[units[:, UNIT.order_function] == FUNCTION_IDS["Harvest_Gather_screen"]]
    fields = units[units[:, UNIT.alliance] == raw.Neutral][:, [UNIT.x, UNIT.y]].tolist()
    assert len(miners) > 5
    assert all(goal in fields for goal in miners[:, [UNIT.order_x, UNIT.order_y]].tolist())


@needs_recordings
@pytest.mark.parametrize(
    ("name", "version", "loops"),
    [("2017-09-08-13-59-49", "3.17.0.56787", 20031), ("2026-02-10-06-11-40", "5.0.15.95841", 1800)],
)
def test_the_games_own_replays_are_read_without_it(name, version, loops, tmp_path):
    replay = read_replay_file(RECORDED / f"protocol/DefeatRoaches_{name}.SC2Replay")
    assert (replay.map, replay.version, replay.loops) == ("DefeatRoaches", version, loops)
    assert not replay.simulated
    (tmp_path / "cut").write_bytes(replay.data[:-200])
    with pytest.raises(GameError, match="truncated"):
        read_replay_file(tmp_path / "cut")


def test_a_header_gives_its_loops():
    assert read_loops(b"\x05\x06\x00\x02\x04hi\x02\x05\x02\x00\x09\x02\x06\x09\x90\x1c") == 1800


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"PK", "not a replay"),
        (b"MPQ\x1b" + b"\xff" * 99, "truncated or damaged"),
        (Recording(Setup("a", 0)).to_bytes()[:-3], "truncated"),
        (Recording(Setup("a", 0), [("action", b"\xff")]).to_bytes(), "damaged"),
        (SIGNATURE + zlib.compress(bytes(2**26 + 2**16), 1), "over 64 MiB"),
        (SIGNATURE + b"text", "damaged"),
    ],
    ids=range(6),
)
def test_a_bad_replay_names_the_cause(data, message, tmp_path):
    (tmp_path / "a.SC2Replay").write_bytes(data)
    with pytest.raises(GameError, match=message):
        read_replay_file(tmp_path / "a.SC2Replay")


def test_every_ability_offers_what_pysc2_says_or_else_nothing():
    for ability in [*filter(None, actions.ABILITY_IDS), 99999]:
        for needs_point in (False, True):
            message = api.Observation()
            message.abilities.add(ability_id=ability, requires_point=needs_point)
            try:
                expected = sorted(PYSC2.available_actions(message))
            except ValueError:
                expected = [0, 1, 2, 3, 4]
            assert np.flatnonzero(decode(message).available).tolist() == expected


def test_what_a_newer_game_sends_does_no_harm():
    message = api.Observation()
    plane = message.feature_layer_data.renders.unit_type
    plane.size.x = plane.size.y = 128
    plane.bits_per_pixel, plane.data = 32, np.full(128 * 128, 70000, "<i4").tobytes()
    message.raw_data.units.add(unit_type=1, alliance=raw.Enemy, display_type=raw.Snapshot)
    for _ in range(MAX_UNITS + 5):
        unit = message.raw_data.units.add(unit_type=2005, alliance=raw.Self, display_type=1)
        unit.orders.add(ability_id=99999, target_unit_tag=12345)
    unknown_field = b"\xf8\x07\x01"
    seen = decode(api.Observation.FromString(message.SerializeToString() + unknown_field))
    assert (seen.unit_count, seen.screen.max(), seen.screen.min()) == (MAX_UNITS, 32767, 0)
    assert seen.units[0, [UNIT.unit_type, UNIT.order_function]].tolist() == [2005, 0]
    plane.size.x = 64
    with pytest.raises(ValueError, match="wrong size"):
        decode(message)


def test_a_point_is_sent_with_x_across():
    arguments = [3 * 16 + 10, -1, -1, 1, *[-1] * 9]
    command = write_action(331, arguments, 16).action_feature_layer.unit_command
    point = command.target_screen_coord
    assert (command.ability_id, point.x, point.y, command.queue_command) == (3794, 10, 3, True)


@given(st.integers(0, 13) | st.integers(0, 572), st.randoms())
def test_a_call_is_sent_as_pysc2_sends_it_and_reads_back(function_id, random):
    arguments = [random.randrange(size) for size in SPEC.argument_sizes]
    kinds = actions.FUNCTIONS[function_id].args
    values = [divmod(arguments[k.id], 128)[::-1] if k.id < 3 else [arguments[k.id]] for k in kinds]
    expected = PYSC2.transform_action(None, actions.FunctionCall(function_id, values), True)
    assert write_action(function_id, arguments, 128) == expected
    if function_id < 14:
        assert write_action(*CallReader((128, 128), (128, 128)).read(expected), 128) == expected
