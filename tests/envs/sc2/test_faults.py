import contextlib
import shutil
import subprocess

import numpy as np
import psutil
import pytest

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.interface import Action
from sc2a2c.envs.sc2.env import RealEnv
from sc2a2c.envs.sc2.install import find_install
from sc2a2c.envs.sc2.match import plan_match
from sc2a2c.envs.sc2.protocol import api, common
from sc2a2c.envs.server.installation import MAP_SIGNATURE
from sc2a2c.envs.tables import make_spec

SPEC = make_spec(resolution=8, step_loops=480)  # four steps an episode
WAIT = Action(np.zeros(1, int), np.zeros((1, 13), int))


def opened(map_name="MoveToBeacon", timer=1920, players=None, **options):
    match = plan_match(find_install(), map_name, timer, **players or {})
    return contextlib.closing(RealEnv(match, SPEC, 1, **options))


@pytest.mark.slow
def test_every_kind_of_fault_is_outlived_and_ten_relaunches_leave_nothing(stand_in):
    faults = ["crash", "hang", "late", "garbage", "blank", "launch", *["crash"] * 3]
    stand_in.inject(*faults, at_step=6, delay=3)
    causes, endings = [], []
    with opened(timeout=2, notify=causes.append) as env:
        env.reset(0)
        for _ in range(8 * 6 + 5):
            step = env.step(WAIT)
            endings.append("x" if step.broken[0] else "T" if step.scored[0] else ".")
            if step.broken[0]:
                assert (step.reward[0], step.observation.clock[0], step.scored[0]) == (0, 0, False)
        (game,) = (psutil.Process(pid) for pid in stand_in.log("launches")[-1:])
        game.parent().kill()
        assert env.step(WAIT).broken[0]
    assert "".join(endings) == "...T.x" * 8 + "...T."
    expected = ["Segmentation", "2 seconds", "2 seconds", "DecodeError", "advance", "libstdc++"]
    assert all(text in cause for text, cause in zip(expected, causes[:6], strict=True))
    seeds = [game["seed"] for game in stand_in.log("games")[1::2]]
    assert (len(stand_in.log("launches")), len(set(seeds))) == (11, 10)
    assert stand_in.leftovers() == []


def test_a_game_that_dies_at_launch_is_reported_with_its_last_words(stand_in):
    stand_in.inject("launch", "launch")
    with pytest.raises(GameError, match=r"exited at launch with status 1.*libstdc\+\+.*doctor"):
        opened()
    assert stand_in.leftovers() == []


def test_a_new_game_starts_before_the_loop_counter_runs_out(stand_in):
    stand_in.inject()
    with opened(most_loops=4000) as env:
        env.reset(1)
        assert sum(env.step(WAIT).truncated[0] for _ in range(20)) == 5
    seeds = [game["seed"] for game in stand_in.log("games")[1:]]
    assert [seed % 2 for seed in set(seeds)] == [1, 1, 1]  # two episodes each
    assert len(stand_in.log("launches")) == 1


def test_a_melee_map_gets_a_bot_and_its_score_is_the_outcome(stand_in):
    stand_in.inject()
    (melee := stand_in.folder / "Maps/Melee").mkdir()
    (melee / "Simple64.SC2Map").write_bytes(MAP_SIGNATURE + b"MoveToBeacon")
    with opened("Simple64", None, {"opponent": "zerg", "difficulty": "hard"}) as env:
        env.reset(0)
        for _ in range(2):
            assert [env.step(WAIT).reward[0] for _ in range(3)] == [0, 0, 0]
            step = env.step(WAIT)
            assert (step.reward[0], step.score[0], step.terminated[0]) == (1, 1, True)
    games = stand_in.log("games")[1:]
    assert [game["bots"] for game in games] == [[[common.Zerg, api.Hard]]] * 3
    assert len({game["seed"] for game in games}) == 3


@pytest.mark.parametrize(
    ("missing", "message"),
    [
        ("Versions", "not installed in .*SC2PATH"),
        ("Versions/Base75689", "No SC2 Versions"),
        ("Maps", "MoveToBeacon.SC2Map is missing"),
    ],
)
def test_what_is_missing_is_named_before_any_launch(stand_in, missing, message):
    shutil.rmtree(stand_in.folder / missing)
    with pytest.raises(GameError, match=message):
        opened()


def test_the_games_libraries_reach_no_other_program(stand_in):
    find_install()
    assert stand_in.folder.name not in subprocess.getoutput("echo $LD_LIBRARY_PATH")
