"""The stand-in, as a user of an unmodified pysc2 meets it."""

import subprocess
import sys
from pathlib import Path

import pytest

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.sc2.calls import write_action
from sc2a2c.envs.sc2.install import STAND_IN_BUILD, executable_in
from sc2a2c.envs.sc2.protocol import api, error, features
from sc2a2c.envs.server.installation import install
from sc2a2c.envs.server.session import Session

ROOT = Path(__file__).parents[2]
EASY_CASES = """move_to_beacon collect_mineral_shards collect_mineral_shards_feature_units
    defeat_roaches"""
RANDOM_AGENT = """
import numpy
import sc2a2c.compat
from pysc2.agents.random_agent import RandomAgent
from pysc2.env import run_loop, sc2_env
from pysc2.maps.mini_games import mini_games

interface = sc2_env.parse_agent_interface_format(
    feature_screen=40, feature_minimap=24, use_feature_units=True, use_raw_units=True,
    use_unit_counts=True, use_camera_position=True,
)
numpy.random.seed(0)
played = set()
with sc2_env.SC2Env(
    map_name=mini_games, players=[sc2_env.Agent(sc2_env.Race.terran)],
    agent_interface_format=interface, game_steps_per_episode=320,
) as env:
    while len(played) < 7:
        run_loop.run_loop([RandomAgent()], env, max_episodes=1)
        played.add(env.map_name)
print("played", len(played))
"""


def python(*arguments):
    result = subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.slow
def test_pysc2s_own_easy_scripted_test_passes(stand_in):
    code = "import sc2a2c.compat; from pysc2.tests.easy_scripted_test import *; absltest.main()"
    report = python("-c", code, *(f"TestEasy.test_{case}" for case in EASY_CASES.split())).stderr
    assert "Ran 4 tests" in report
    assert "scores are the simulator's" in report


def test_pysc2s_random_agent_plays_all_seven_maps(stand_in):
    assert "played 7" in python("-c", RANDOM_AGENT).stdout


def test_the_readmes_example_runs(stand_in):
    code = (ROOT / "README.md").read_text("utf-8").split("```python")[1].split("```")[0]
    assert float(python("-c", code).stdout.split()[-1]) > 15


class Client:
    def __init__(self):
        self.session = Session()

    def __call__(self, **request):
        return api.Response.FromString(
            self.session.answer(api.Request(**request).SerializeToString())
        )

    def join(self, name="CollectMineralsAndGas", **layers):
        players = [{"type": api.Participant}]
        self(create_game={"local_map": {"map_path": f"{name}.SC2Map"}, "player_setup": players})
        size = {"x": 64, "y": 64}
        layers = {"width": 24, "resolution": size, "minimap_resolution": size} | layers
        return self(join_game={"options": {"raw": True, "score": True, "feature_layer": layers}})

    def act(self, *calls):
        messages = [write_action(function, [*a, *[0] * 13], 64) for function, *a in calls]
        return list(self(action={"actions": messages}).action.result)

    def look(self):
        self(step={"count": 8})
        reader = features.features_from_game_info(
            self(game_info={}).game_info, use_feature_units=True, use_raw_units=True
        )
        return reader.transform_obs(self(observation={}).observation)


def test_pysc2_reads_the_units_the_panels_and_the_score():
    client = Client()
    client.join()
    seen = client.look()
    (base,) = (unit for unit in seen.feature_units if unit.unit_type == 18)
    assert seen.feature_screen.unit_type[base.y, base.x] == 18
    assert len({unit.tag for unit in seen.raw_units}) == len(seen.raw_units) == 33

    assert client.act([2, base.y * 64 + base.x], [490], [490]) == [1, 1, error.NotSupported]
    seen = client.look()
    assert (seen.single_select[0].health, seen.build_queue[0].unit_type) == (1500, 45)
    assert seen.last_actions.tolist() == [2, 490]

    field = next(unit for unit in seen.feature_units if unit.mineral_contents == 1500)
    set_group_3 = [4, 0, 0, 0, 0, 1, 3]
    client.act([6, *[0] * 10, 2], set_group_3, [264, field.y * 64 + field.x])
    client(step={"count": 200})
    seen = client.look()
    assert (len(seen.multi_select), seen.control_groups[3].tolist()) == (12, [45, 12])
    assert seen.score_cumulative.score == seen.score_cumulative.collected_minerals > 0


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"debug": {}}, "does not support the request debug"),
        ({"join_game": {}}, "cannot come while in_game"),
        ({"action": {"actions": [{"action_raw": {}}]}}, "not raw"),
        ({"create_game": {"local_map": {"map_data": b"MPQ"}}}, "only the maps"),
        ({"create_game": {"player_setup": [{"type": 1}, {"type": 2}]}}, "no opponent"),
        ({"create_game": {"player_setup": [{"type": 1}], "realtime": True}}, "realtime"),
        ({"start_replay": {"replay_data": b"MPQ\x1b"}}, "not a replay of the sc2a2c simulator"),
    ],
)
def test_what_is_not_supported_gets_an_error_and_the_game_goes_on(request_, cause):
    client = Client()
    client.join()
    response = client(id=7, **request_)
    assert (response.id, response.status, cause in response.error[0]) == (7, api.in_game, True)
    assert client(step={"count": 8}).step.simulation_loop == 8


def test_bad_layers_points_and_bytes_are_refused():
    client = Client()
    assert "square" in client.join(resolution={"x": 84, "y": 64}).error[0]
    assert "crop" in client.join(crop_to_playable_area=True).error[0]
    client.join()
    assert client.act([2, 64 * 64]) == [error.NotSupported]
    assert api.Response.FromString(client.session.answer(b"\xff\xff")).error


def test_it_listens_on_loopback_only(stand_in):
    # An address kept for documentation, which no machine could bind even without the guard.
    command = [executable_in(stand_in.folder, STAND_IN_BUILD), "-listen", "192.0.2.1", "-port", "0"]
    assert "loopback only" in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    ("existing", "cause"), [("Versions/Base75689", "real install"), ("photos", "not empty")]
)
def test_install_refuses_a_folder_of_other_files(tmp_path, existing, cause):
    (tmp_path / existing).mkdir(parents=True)
    with pytest.raises(GameError, match=cause):
        install(tmp_path, ["MoveToBeacon"])
    assert [path.name for path in tmp_path.iterdir()] == [existing.split("/")[0]]


def test_a_proxy_is_not_asked_for_the_game(monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:9")
    monkeypatch.setenv("no_proxy", "localhost")
    code = "import sc2a2c.compat, websocket._url as u; print(u.get_proxy_info('127.0.0.1', False))"
    assert python("-c", code).stdout.startswith("(None")
