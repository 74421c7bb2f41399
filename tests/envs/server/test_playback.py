"""The stand-in's replays."""

import dataclasses
import json
import zlib
from pathlib import Path

import pytest

from sc2a2c.envs.sc2.decoding import by_tag
from sc2a2c.envs.sc2.protocol import api
from sc2a2c.envs.server import hosting
from sc2a2c.envs.server.recording import SIGNATURE, Recording
from sc2a2c.envs.spec import UNIT
from sc2a2c.errors import UserError
from sc2a2c.replays.stand_in import read_episode

STORED = Path(__file__).parents[2] / "sc2a2c/stored"


def play(client, episodes=2):
    """Returns each step's observation, and the replay."""
    client.join("DefeatRoaches")
    messages = []
    for episode in range(episodes):
        if episode:
            client.ask(restart_game={})
        for step in range(14):
            if step % 2:
                client.command(23, [u.tag for u in client.units(48)], on=client.units(110)[0].tag)
            else:
                client.call("Attack_screen", "now", (30, 20))
                client.call("Train_SCV_quick", "now")
            messages.append(client.observe(8))
    return messages, client.ask(save_replay={}).data


def edited(data, **fields):
    return dataclasses.replace(Recording.from_bytes(data), **fields).to_bytes()


def test_playback_shows_every_field_as_play_did(client):
    messages, data = play(client)
    client.start_replay(data)
    again = [client.observe(8) for _ in messages]
    assert again[-1].player_result[0].result == api.Undecided
    for index in (0, 14, -1):  # the player saw these at loop 0, or has no result yet
        for message in (messages[index], again[index]):
            message.observation.raw_data.ClearField("event")
            message.ClearField("player_result")
    assert again == messages
    assert sum(len(m.actions) + len(m.action_errors) for m in again) == 42


def test_playback_at_another_resolution_moves_the_clicks(client):
    client.start_replay(play(client, 1)[1], screen=(32, 16), width=48)
    seen = client.look(24)
    call = client.reader.reverse_action(client.message.actions[-1])
    assert (seen.feature_screen.shape, call.function, list(call.arguments[1])) == (
        (27, 16, 32),
        12,
        [15, 5],
    )


def test_a_replay_of_older_rules_says_so_and_never_plays_to_another_result(client, capsys):
    data = edited(play(client)[1], rules="older")
    assert not client.start_replay(data).error
    assert "rules have changed" in capsys.readouterr().err
    first, last = Recording.from_bytes(data).outcomes
    for other in (edited(data, outcomes=[first + 1, last]), edited(data, score=-77)):
        assert "rules have changed" in client.start_replay(other).error[0]
        assert client.ask(replay_info={"replay_data": other}).game_duration_loops == 224
    assert "scored -77" in client.start_replay(other).error[0]


@pytest.mark.parametrize(
    "file", sorted(STORED.glob("*-v1-simulator.SC2Replay")), ids=lambda f: f.name
)
def test_a_replay_of_format_1_plays_to_its_score_or_is_refused(client, capsys, file):
    stored = json.loads(zlib.decompress(file.read_bytes()[len(SIGNATURE) :]))["score"]
    refusal = client.start_replay(file.read_bytes()).error
    if refusal:
        assert f"scored {stored}" in refusal[0]
    else:
        assert client.observe(10**5).observation.score.score == stored
    assert "rules have changed" in "".join([*refusal, capsys.readouterr().err])


def test_a_long_match_keeps_its_latest_episodes(client, monkeypatch):
    monkeypatch.setattr(hosting, "STRETCH_LOOPS", 200)
    messages, data = play(client, 7)
    assert Recording.from_bytes(data).loops == 3 * 112
    assert not client.start_replay(data).error
    assert (
        client.observe(10**4).observation.raw_data.units == messages[-1].observation.raw_data.units
    )


@pytest.mark.parametrize(
    "edit",
    [
        lambda fields: fields["setup"].update(seed=-1),
        lambda fields: fields["setup"].update(balance="9"),
        lambda fields: fields["setup"].update(carried={"spawned": 2**40}),
        lambda fields: fields["setup"].update(options="/w=="),
        lambda fields: fields["events"].append(["step", 2**40]),
        lambda fields: fields["events"].append(["jump", 1]),
        lambda fields: fields.update(score="1"),
    ],
)
def test_a_damaged_replay_is_refused(client, edit):
    client.join("MoveToBeacon")
    fields = json.loads(zlib.decompress(client.ask(save_replay={}).data[len(SIGNATURE) :]))
    edit(fields)
    data = SIGNATURE + zlib.compress(json.dumps(fields).encode())
    assert "damaged" in client.start_replay(data).error[0]


def test_any_episode_becomes_frames(client):
    messages, data = play(client)
    recording = Recording.from_bytes(data)
    for episode, last in ((1, messages[13]), (0, messages[-1])):
        replay = read_episode(recording, Path("a"), episode)
        lives = [unit.health for unit in by_tag(last.observation.raw_data.units)]
        assert replay.frames.unit_lists()[-1][:, UNIT.health].tolist() == lives
        assert replay.header.score == replay.rewards.sum() == last.observation.score.score
        assert replay.actions[:, 0].tolist() == [0] + [12] * 13  # nothing is selected at first
    with pytest.raises(UserError, match="from 1 to 2"):
        read_episode(recording, Path("a"), 3)


def test_smacs_episodes_are_split_at_its_resets_and_show_stock_types(client):
    client.join("2s3z", screen=None)
    for loops in (16, 40):
        tags = [unit.tag for unit in client.units(loops=loops)]
        client.ask(debug={"debug": [{"kill_unit": {"tag": tags}}]})
        client.observe(2)
    replay = read_episode(Recording.from_bytes(client.ask(save_replay={}).data), Path("a"))
    assert replay.frames.unit_counts.tolist() == [10] * 6
    assert (set(replay.frames.units[:, UNIT.unit_type]), replay.frames.walkable.sum()) == (
        {73, 74},
        504,
    )
