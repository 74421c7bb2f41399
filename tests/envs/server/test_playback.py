"""The stand-in's replays."""

import dataclasses
import json
import zlib
from pathlib import Path

import numpy as np
import pytest

from sc2a2c.cli import replay as command
from sc2a2c.envs.sc2.decoding import by_tag
from sc2a2c.envs.sc2.protocol import api, debug
from sc2a2c.envs.server import history, hosting, observer, saving
from sc2a2c.envs.server.observed import Observed
from sc2a2c.envs.server.recording import SIGNATURE, Recording, inflate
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


def saved(client):
    return Recording.from_bytes(client.ask(save_replay={}).data)


def units_of(recording, episode=0):
    return read_episode(recording, Path("a"), episode).frames.units


def lives_in(replay):
    return replay.frames.unit_lists()[-1][:, UNIT.health].round().tolist()


def drawn(data, folder, episode):
    (file := folder / "a.SC2Replay").write_bytes(data)
    command.run([str(file), "--render", str(folder / "a.html"), "--episode", str(episode)])
    return (folder / "a.html").read_bytes()


def change_a_rule(monkeypatch, name, value):
    """As a change to the code would, which no replay can undo."""
    monkeypatch.setattr(hosting, "as_recorded", lambda stored: {**stored, name: value})


def limit(monkeypatch, name, **cost):
    monkeypatch.setattr(history, name, getattr(history, name)._replace(**cost))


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


def test_a_replay_of_format_3_plays_under_the_guesses_of_its_release():
    old = Recording.from_bytes((STORED / "DefeatRoaches-v3-simulator.SC2Replay").read_bytes())
    assert (old.score, old.loops, old.outcomes) == (0, 224, [1636235144, 31355962])
    lives = lives_in(read_episode(old, Path("a"), 1))
    assert lives == [45, 45, 13, 45, 45, 45, 29, 45, 29, 21, 121, 145, 145]


@pytest.mark.parametrize("version", [3, 4, 5])
def test_a_stored_fight_is_played_back_to_pysc2(client, version):
    data = (STORED / f"DefeatRoaches-v{version}-simulator.SC2Replay").read_bytes()
    assert not client.start_replay(data).error
    setup = Recording.from_bytes(data).setup
    others = dataclasses.replace(setup, guesses={"clearance": 0.0, "scan_period": 10.0})
    assert "no longer plays out" in client.start_replay(edited(data, setup=others)).error[0]


def test_a_replay_of_format_4_holds_its_units_for_good():
    old = Recording.from_bytes((STORED / "DefeatRoaches-v4-simulator.SC2Replay").read_bytes())
    first, last = (read_episode(old, Path("a"), episode) for episode in (1, 2))
    assert lives_in(first) == [45, 45, 13, 45, 45, 45, 29, 45, 29, 21, 121, 145, 145]
    roach = first.frames.unit_lists()[-1][9, [UNIT.unit_type, UNIT.x, UNIT.y]]
    assert roach.tolist() == pytest.approx([110, 5.94, 10.6], abs=0.01)
    assert first.actions[:, 0].tolist() == [0] + [12] * 13
    assert (last.header.score, len(last.rewards), lives_in(last)) == (
        7,
        29,
        [45, 29, 13, 45, 45, 45, 71, 126, 71],
    )


def test_new_rules_change_no_picture_and_pysc2_is_told_how_to_draw(client, monkeypatch, tmp_path):
    data = play(client)[1]
    requests = edited(data, observed=[])
    pages = [drawn(requests, tmp_path, episode) for episode in (1, 2)]
    change_a_rule(monkeypatch, "range_extra", 2.0)
    with pytest.raises(UserError, match="no longer plays out"):
        drawn(requests, tmp_path, 1)
    assert [drawn(data, tmp_path, episode) for episode in (1, 2)] == pages
    assert "run.py replay FILE.SC2Replay --render" in client.start_replay(data).error[0]


def test_another_way_to_the_same_end_is_not_played_back(client, monkeypatch):
    client.join("MoveToBeacon")
    client.ask(debug={"debug": [{"create_unit": {"unit_type": 48, "owner": 1, "quantity": 3}}]})
    client.command(16, [unit.tag for unit in client.units(48)][1:], at=(30, 22))
    client.observe(80)
    data = client.ask(save_replay={}).data
    change_a_rule(monkeypatch, "formation_keep", 0.1)
    assert not client.start_replay(edited(data, observed=[])).error  # the checksum is the same
    assert "--render" in client.start_replay(data).error[0]


@pytest.mark.parametrize("gone", [{"map": "Gone"}, {"balance": "0"}, {"scenario": "gone = 1"}])
def test_a_replay_outlives_its_map_and_balance(client, tmp_path, gone):
    data = play(client, 1)[1]
    data = edited(data, setup=dataclasses.replace(Recording.from_bytes(data).setup, **gone))
    assert b"Roach" in drawn(data, tmp_path, 1)
    assert "--render" in client.start_replay(data).error[0]


def test_a_finished_episode_is_watched_once_however_often_it_is_saved(client, monkeypatch):
    data, watch, watched = play(client, 3)[1], observer.Observer.watch, []
    monkeypatch.setattr(observer.Observer, "watch", lambda *a: watched.append(1) or watch(*a))
    again = saved(client)
    assert len(watched) == 1
    assert np.array_equal(units_of(again), units_of(Recording.from_bytes(data)))


def test_quick_load_brings_back_episodes_that_were_dropped(client, monkeypatch):
    limit(monkeypatch, "KEPT", loops=100)
    client.join("DefeatRoaches")
    for episode in range(3):
        if episode == 2:
            client.ask(quick_save={})
        client.observe(56)
        client.ask(restart_game={})
    saved(client)
    client.ask(quick_load={})
    client.observe(8)
    recording = saved(client)
    assert [len(Observed.from_bytes(one).frames) for one in recording.observed] == [8, 8, 2]
    assert not client.start_replay(recording.to_bytes()).error


def test_cheats_outlast_the_episode_that_set_them(client, monkeypatch):
    limit(monkeypatch, "KEPT", loops=100)
    client.join("DefeatRoaches")
    client.ask(debug={"debug": [{"game_state": debug.god}, {"game_state": debug.upgrade}]})
    for _ in range(3):
        client.ask(restart_game={})
        client.command(23, [u.tag for u in client.units(48)], on=client.units(110)[0].tag)
        lives = [round(unit.health) for unit in client.units(loops=120)]
    recording = saved(client)
    assert (recording.loops, lives_in(read_episode(recording, Path("a")))) == (240, lives)
    assert not client.start_replay(recording.to_bytes()).error


def test_an_endless_episode_is_recorded_up_to_a_limit(client, monkeypatch):
    limit(monkeypatch, "LONGEST", loops=20)
    client.join("3m", screen=None)
    for _ in range(9):
        client.command(16, [unit.tag for unit in client.units(owner=1, loops=8)], at=(9, 9))
    cut = saved(client)
    client.ask(restart_game={})
    client.observe(16)
    for recording, loops in ((cut, 25), (saved(client), 16)):
        assert (recording.loops, len(recording.observed)) == (loops, 1)
        assert not client.start_replay(recording.to_bytes()).error


def test_a_file_keeps_to_its_size_with_fewer_frames_and_episodes(client, monkeypatch):
    whole = read_episode(Recording.from_bytes(play(client)[1]), Path("a"))
    monkeypatch.setattr(saving, "MOST_FRAME_BYTES", 50_000)
    monkeypatch.setattr(saving, "_MOST_OBSERVED_BYTES", 4000)
    recording = Recording.from_bytes(data := play(client)[1])
    thinned = read_episode(recording, Path("a"))
    assert (recording.loops, thinned.header.step_loops) == (112, 16)
    assert np.array_equal(thinned.frames.units, np.concatenate(whole.frames.unit_lists()[::2]))
    assert not client.start_replay(data).error


@pytest.mark.parametrize("cost", [{"loops": 200}, {"unit_loops": 2600}, {"request_bytes": 2000}])
def test_a_long_match_keeps_its_latest_episodes(client, monkeypatch, cost):
    limit(monkeypatch, "KEPT", **cost)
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
        lambda fields: fields.update(checksum=0),
        lambda fields: fields.update(sizes=[1]),
        lambda fields: fields["events"].append(["restart", 0]),
    ],
)
def test_a_damaged_replay_is_refused(client, edit):
    client.join("MoveToBeacon")
    text, tail = inflate(client.ask(save_replay={}).data[len(SIGNATURE) :], 2**20)
    edit(fields := json.loads(text))
    data = SIGNATURE + zlib.compress(json.dumps(fields).encode()) + tail
    assert "damaged" in client.start_replay(data).error[0]


def frame_of(**unit):
    return api.ResponseObservation(observation={"raw_data": {"units": [unit]}}).SerializeToString()


@pytest.mark.parametrize(
    "fields",
    [
        {"start": b""},
        {"frames": [b"\xff"]},
        {"frames": [frame_of()]},
        {"frames": [frame_of(tag=2**63, health=np.nan, radius=1, pos={"x": 1, "y": 1})]},
        {"scores": []},
        {"scores": ["1"]},
        {"step_loops": 0},
    ],
)
def test_damaged_units_are_not_drawn(client, tmp_path, fields):
    client.join("MoveToBeacon")
    client.observe(8)
    seen = Observed.from_bytes((recording := saved(client)).observed[0])
    seen = seen._replace(frames=seen.frames[:1], scores=[0])._replace(**fields)
    with pytest.raises(UserError, match="damaged"):
        drawn(edited(recording.to_bytes(), observed=[seen.to_bytes()]), tmp_path, 1)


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


@pytest.mark.parametrize(("loops", "outcome"), [(16, "unfinished"), (2000, "time_limit")])
def test_a_mini_games_timer_is_no_victory(client, loops, outcome):
    client.join("MoveToBeacon")
    client.observe(loops)
    assert read_episode(saved(client), Path("a")).header.outcome == outcome


def test_smacs_verdict_outlasts_its_reset_even_between_two_frames(client):
    def kill(**which):
        tags = [unit.tag for unit in client.units(**which)]
        client.ask(debug={"debug": [{"kill_unit": {"tag": tags}}]})
        client.observe(2)

    client.join("MMM", screen=None)
    for losers in ([{"owner": 2}], [{"unit_type": 1970}, {"unit_type": 1971}], []):
        client.observe(8)
        for which in losers:  # in the second episode, they leave a medivac
            kill(**which)
        kill()
    outcomes = [read_episode(saved(client), Path("a"), n).header.outcome for n in (1, 2, 3)]
    assert outcomes == ["win", "loss", "unfinished"]


def test_tags_are_laid_out_as_the_games_and_a_replay_with_the_earlier_layout_plays(client):
    messages, data = play(client)
    tags = sorted(unit.tag for unit in messages[0].observation.raw_data.units)
    assert [tag >> 18 for tag in tags] == list(range(2**14 + 1, 2**14 + 14))
    recording, events = Recording.from_bytes(data), []

    def earlier(tag):
        return (tag >> 18) - 2**14 << 32 | tag % 2**18

    for kind, detail in recording.events:
        if kind == "action":
            request = api.RequestAction.FromString(detail)
            for action in (each for each in request.actions if each.HasField("action_raw")):
                order = action.action_raw.unit_command
                order.unit_tags[:] = list(map(earlier, order.unit_tags))
                order.target_unit_tag = earlier(order.target_unit_tag)
            detail = request.SerializeToString()
        events.append((kind, detail))
    assert events != recording.events
    assert Recording.from_bytes(edited(data, events=events)) == recording
