"""Runs where the real game is installed. With ALLOW_STAND_IN=1 it runs on the stand-in too."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sc2a2c.cli import main
from sc2a2c.config.game import MAP_NAMES, GameSettings
from sc2a2c.envs.balance import BALANCES
from sc2a2c.envs.errors import GameError
from sc2a2c.envs.interface import Action
from sc2a2c.envs.sc2.install import find_install
from sc2a2c.envs.sc2.launching import launch
from sc2a2c.envs.sc2.match import find_map_file
from sc2a2c.envs.sc2.protocol import api, common, run_configs
from sc2a2c.envs.spec import OWN, PLAYER, UNIT
from sc2a2c.envs.tables import FUNCTION_IDS, make_spec
from sc2a2c.evaluation.evaluate import evaluate
from sc2a2c.factories.environments import open_env

ROOT = Path(__file__).parents[2]


def has_the_game():
    try:
        return not find_install().is_stand_in or os.environ.get("ALLOW_STAND_IN") == "1"
    except GameError:
        return False


pytestmark = pytest.mark.skipif(not has_the_game(), reason="needs StarCraft II")


def own_units(observation):
    units = observation.units[0, : observation.unit_count[0]]
    return units[units[:, UNIT.alliance] == OWN]


def opened(map_name, env_name, spec):
    return open_env(
        GameSettings(map=map_name, env=env_name, balance=find_install().balance), spec, 1
    )


def orders_and_player(observation):
    orders = own_units(observation)[:, [UNIT.unit_type, UNIT.order_count, UNIT.order_function]]
    return sorted(orders.astype(int).tolist()), observation.player[0].tolist()


@pytest.mark.parametrize("map_name", MAP_NAMES)
def test_a_map_starts_as_in_the_simulator(map_name):
    spec, seen = make_spec(screen_layers=["unit_type"]), {}
    for env_name in ("sim", "sc2"):
        with opened(map_name, env_name, spec) as env:
            env.reset(0)
            for _ in range(2):
                observation = env.step(Action(np.zeros(1, int), np.zeros((1, 13), int))).observation
            units = own_units(observation)
            bodies = units[:, [UNIT.unit_type, UNIT.radius, UNIT.health_max]]
            seen[env_name] = sorted(bodies.tolist()), observation.camera.round(2).tolist()
            # The list and the layers agree on where things are.
            x, y = (units[:, [UNIT.x, UNIT.y]] * spec.resolution / 24).astype(int).T
            assert (observation.screen[0, 0, y, x] > 0).mean() > 0.5
            seen[env_name] += orders_and_player(observation)
    assert seen["sc2"] == seen["sim"]


@pytest.mark.parametrize(
    "function", ["Move_screen", "Attack_screen", "Patrol_screen", "HoldPosition_quick"]
)
def test_an_order_is_listed_as_in_the_simulator(call, function):
    """Away from enemies: in a fight the game also lists the orders that its engine gives."""
    spec, seen = make_spec(step_loops=2), {}
    for env_name in ("sim", "sc2"):
        with opened("MoveToBeacon", env_name, spec) as env:
            env.reset(0)
            is_left = own_units(call(env, "select_army").observation)[0, UNIT.x] < 12
            aim = {"screen": 10 * 32 + (28 if is_left else 3)} if "screen" in function else {}
            seen[env_name] = orders_and_player(call(env, function, **aim).observation)
    assert seen["sc2"] == seen["sim"]
    assert seen["sim"][0] == [[48, 1, FUNCTION_IDS[function]]]


def test_a_worker_in_training_is_counted_as_in_the_simulator(call):
    spec, seen = make_spec(), {}
    for env_name in ("sim", "sc2"):
        with opened("CollectMineralsAndGas", env_name, spec) as env:
            env.reset(0)
            call(env, "select_point", screen=12 * 32 + 12)  # the command centre
            seen[env_name] = orders_and_player(call(env, "Train_SCV_quick").observation)
    assert seen["sc2"] == seen["sim"]
    assert [seen["sim"][1][i] for i in (PLAYER.food_used, PLAYER.food_workers)] == [13, 12]


def test_the_game_has_the_balance_that_its_build_suggests():
    install = find_install()
    file = find_map_file(install, "BuildMarines")
    with launch(run_configs.get()) as controller:
        where = {"map_path": "mini_games/BuildMarines.SC2Map", "map_data": file.read_bytes()}
        players = [{"type": api.Participant}]
        controller.create_game(api.RequestCreateGame(local_map=where, player_setup=players))
        controller.join_game(api.RequestJoinGame(race=common.Terran, options={"raw": True}))
        centre = controller.data().unit_stats[18]
    assert (centre.food_provided, centre.mineral_cost) == BALANCES[install.balance]


def test_a_script_scores_and_its_replay_plays_back(tmp_path, capsys):
    options = {"agent": "scripted", "map": "MoveToBeacon", "env": "sc2", "envs": 1}
    result = evaluate(None, dict(**options, episodes=2, replays=str(tmp_path)))
    assert min(result.scores) >= 18
    assert main(["replay", str(max(tmp_path.glob("*.SC2Replay"))), "--json"]) == 0
    played = json.loads(capsys.readouterr().out)
    assert (played["played_back"], played["score"]) == (True, result.scores[1])


def test_the_fidelity_table_for_this_game(capsys):
    command = [sys.executable, ROOT / "benchmarks/fidelity.py", "--game", "4"]
    table = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    with capsys.disabled():
        print(f"\n{table}")
    (beacon,) = (line for line in table.splitlines() if "walk to the beacon" in line)
    assert float(beacon.split("|")[-2].split()[0]) == pytest.approx(25.87, abs=4)
