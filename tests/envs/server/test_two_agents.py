"""Two sessions, as two stand-ins would have, at one match over loopback."""

import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sc2a2c.envs.sc2.protocol import api, raw
from sc2a2c.envs.server.playback import verify
from sc2a2c.envs.server.recording import Recording
from sc2a2c.rendering.players import ending_of
from sc2a2c.replays.stand_in import read_episode

AGENT, ATTACK = {"type": api.Participant}, 23
SKIRMISH = b"""size = [20, 20]\nunits = [
    {side = "own", type = "Marine", at = [3, 10]},
    {side = "enemy", type = "Marine", count = 3, at = [17, 10], attack = [3, 10]}]"""


def together(clients, **request):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda client: client.ask(**request), clients))


def meet(clients, path, data=b""):
    with socket.create_server(("127.0.0.1", 0)) as free:
        ports = {"game_port": free.getsockname()[1]}
    together(clients, save_map={"map_path": path, "map_data": data})
    clients[0].ask(create_game={"local_map": {"map_path": path}, "player_setup": [AGENT] * 2})
    joined = together(clients, join_game={"options": {"raw": True}, "server_ports": ports})
    assert [reply.player_id for reply in joined] == [1, 2]


@pytest.fixture
def pair(new_client):
    clients = new_client(), new_client()
    yield clients
    for client in clients:
        client(leave_game={})


def results_of(client):
    return {entry.player_id: entry.result for entry in client.observe().player_result}


def test_each_commands_its_own_units_and_both_hear_who_won(pair, new_client):
    host, guest = pair
    meet(pair, "skirmish.toml", SKIRMISH)
    for player, client in enumerate(pair, 1):
        assert {u.owner for u in client.units() if u.alliance == raw.Self} == {player}
        assert client.message.observation.player_common.player_id == player
    theirs = [unit.tag for unit in guest.units(owner=2)]
    assert host.command(ATTACK, theirs, at=(5, 12)) != 1
    together(pair, step={"count": 64})
    assert min(unit.pos.x for unit in host.units(owner=2)) > 18  # the map's order is gone

    assert guest.command(ATTACK, theirs, at=(5, 12)) == 1
    together(pair, step={"count": 400})
    assert results_of(host) == results_of(guest) == {1: api.Defeat, 2: api.Victory}

    data = guest.ask(save_replay={}).data
    verify(Recording.from_bytes(data))
    ending = ending_of(read_episode(Recording.from_bytes(data), Path("a")))
    assert ending.detail == "second pysc2 program beat first pysc2 program"
    options = {"raw": True}
    (viewer := new_client()).ask(
        start_replay={"replay_data": data, "options": options, "observed_player_id": 2}
    )
    assert [unit.alliance for unit in viewer.units(owner=2, loops=1000)] == [raw.Self] * 3


def test_the_game_goes_only_as_far_as_both_have_asked(pair):
    host, guest = pair
    meet(pair, "SMAC_Maps/3m.SC2Map")
    start = host.observe().observation.game_loop
    with ThreadPoolExecutor() as pool:
        long_step = pool.submit(host.ask, step={"count": 8})
        assert guest.ask(step={"count": 3}).simulation_loop == start + 3
        assert not long_step.done()
        guest.ask(step={"count": 5})
        assert long_step.result().simulation_loop == start + 8


@pytest.mark.parametrize("leaver", [0, 1])
def test_whoever_leaves_has_lost_and_both_can_play_again(pair, leaver):
    meet(pair, "SMAC_Maps/3m.SC2Map")
    assert "for one player" in pair[leaver](restart_game={}).error[0]
    pair[leaver].ask(leave_game={})
    pair[1 - leaver].ask(step={"count": 8})
    assert results_of(pair[1 - leaver])[1 + leaver] == api.Defeat
    pair[1 - leaver].ask(leave_game={})
    meet(pair, "SMAC_Maps/8m.SC2Map")
    assert len(pair[1].units()) == 16


@pytest.mark.parametrize(("folder", "fights"), [("SMAC_Maps", False), ("SMAC_HARD_maps", True)])
def test_on_smac_hards_maps_the_second_side_picks_its_own_targets(pair, folder, fights):
    host, guest = pair
    meet(pair, f"{folder}/3m.SC2Map")
    assert {(u.owner, u.unit_type) for u in guest.units()} == {(1, 1970), (2, 48)}
    guest.command(ATTACK, [unit.tag for unit in guest.units(owner=2)], at=(9, 16))
    together(pair, step={"count": 100})
    assert (sum(unit.health for unit in host.units(owner=1)) < 3 * 45) == fights


@pytest.mark.parametrize(
    ("path", "more", "reason"),
    [
        ("MoveToBeacon.SC2Map", {}, "MoveToBeacon is for one player"),
        ("3m.SC2Map", {"realtime": True}, "not in real time"),
    ],
)
def test_what_two_agents_cannot_play_is_refused(client, path, more, reason):
    game = {"local_map": {"map_path": path}, "player_setup": [AGENT] * 2, **more}
    assert reason in client(create_game=game).error[0]
