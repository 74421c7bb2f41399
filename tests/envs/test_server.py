"""The stand-in, as a user of an unmodified pysc2 meets it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from sc2a2c.cli import main
from sc2a2c.envs.errors import GameError
from sc2a2c.envs.sc2.install import STAND_IN_BUILD, executable_in
from sc2a2c.envs.server.installation import install

ROOT = Path(__file__).parents[2]
OWN_PROGRAM = """
import multiprocessing, os, sys
from pysc2.env import sc2_env
from pysc2.lib import actions

os.environ["SC2PATH"] = "/games/StarCraftII"

def play(map_name):
    interface = sc2_env.parse_agent_interface_format(16, 16)
    with sc2_env.SC2Env(
        map_name=map_name, players=[sc2_env.Agent(sc2_env.Race.terran)], version="4.6.2",
        agent_interface_format=interface,
    ) as env:
        env.reset()
        player = env.step([actions.FUNCTIONS.no_op()])[0].observation.player
        print(env.map_name, player.food_cap, player.army_count, env.save_replay("mine"), flush=True)

if __name__ == "__main__":
    play("my map.toml")
    worker = multiprocessing.get_context("spawn").Process(target=play, args=["BuildMarines"])
    worker.start()
    worker.join()
    print("sc2a2c" in sys.modules, sys.their_own_ran, sys.argv[1:])
    sys.exit(3)
"""
RGB_PROGRAM = """
from pysc2.env import sc2_env
interface = sc2_env.parse_agent_interface_format(rgb_screen=64, rgb_minimap=64)
with sc2_env.SC2Env(
    map_name="MoveToBeacon", players=[sc2_env.Agent(sc2_env.Race.terran)],
    agent_interface_format=interface, visualize=True,
) as env:
    print(env.reset()[0].observation.rgb_screen.shape)
"""
SCENARIO = (
    'seconds = 9\nsize = [9, 9]\n[[units]]\nside = "own"\ntype = "Zealot"\ncount = 2\nat = [4, 4]'
)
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


def with_sim(folder, *arguments, **variables):
    command = [sys.executable, ROOT / "run.py", "with-sim", *arguments]
    environment = os.environ | {"VIRTUAL_ENV": "", "CONDA_PREFIX": "", **variables}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600
    )


@pytest.mark.slow
@pytest.mark.parametrize(("module", "count"), [("easy_scripted", 6), ("step_mul_override", 2)])
def test_pysc2s_own_mini_game_tests_pass(tmp_path, module, count):
    result = with_sim(tmp_path, "--", "python", "-m", f"pysc2.tests.{module}_test")
    assert result.returncode == 0, result.stderr
    assert f"Ran {count} tests" in result.stderr
    assert "scores are the simulator's" in result.stderr


@pytest.mark.slow
def test_a_program_and_its_spawned_worker_run_unedited(tmp_path):
    (tmp_path / "agent.py").write_text(OWN_PROGRAM)
    (tmp_path / "my map.toml").write_text(SCENARIO)
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.their_own_ran = True")
    (temporary := tmp_path / "temporary").mkdir()
    command = "--balance", "5.0.16B", "--", "python", "agent.py", "--help"
    result = with_sim(tmp_path, *command, PYTHONPATH=str(tmp_path), TMPDIR=str(temporary))
    *games, last = result.stdout.splitlines()
    assert (result.returncode, last) == (3, "False True ['--help']"), result.stderr
    replays = sorted(tmp_path.glob("replays/mine/*"), reverse=True)
    assert games == [f"my map 0 2 {replays[0]}", f"BuildMarines 13 0 {replays[1]}"]
    assert not list(temporary.glob("sc*"))


@pytest.mark.slow
def test_pysc2s_agent_command_plays_with_its_viewer_and_its_replay_is_drawn(tmp_path):
    flags = "--map", "CollectMineralsAndGas", "--max_agent_steps", "20"
    command = "--", "python", "-m", "pysc2.bin.agent", *flags
    result = with_sim(tmp_path, *command, SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    assert (result.returncode, "Traceback" in result.stderr) == (0, False), result.stderr
    (replay,) = tmp_path.glob("replays/RandomAgent/*.SC2Replay")
    assert main(["replay", str(replay), "--render", str(tmp_path / "a.gif")]) == 0
    assert (tmp_path / "a.gif").read_bytes().startswith(b"GIF")


@pytest.mark.slow
def test_pysc2_gets_rgb_pictures_and_its_viewer_shows_them(tmp_path):
    result = with_sim(tmp_path, "--", "python", "-c", RGB_PROGRAM, SDL_VIDEODRIVER="dummy")
    assert (result.returncode, "(64, 64, 3)" in result.stdout) == (0, True), result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"), [([], "which command"), (["--", "my_agent.py"], "not a program")]
)
def test_with_sim_needs_a_command(capsys, arguments, cause):
    assert main(["with-sim", *arguments]) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_pysc2s_random_agent_plays_all_seven_maps(stand_in):
    assert "played 7" in python("-c", RANDOM_AGENT).stdout


def test_the_docs_example_runs(tmp_path):
    code = (ROOT / "docs/stand-in.md").read_text("utf-8").split("```python")[1].split("```")[0]
    assert float(with_sim(tmp_path, "python", "-c", code).stdout.split()[-1]) > 15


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
