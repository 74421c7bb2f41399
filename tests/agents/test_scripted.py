"""The rows of the fidelity table that need no recordings, on fewer episodes."""

import statistics

import pytest

import sc2a2c
from sc2a2c.agents.baselines.scripted import SCRIPTS
from sc2a2c.agents.baselines.scripted.classic import LowestRoach, NearestShard, WalkToBeacon
from sc2a2c.agents.baselines.scripted.script import ScriptedAgent
from sc2a2c.config.game import MAP_NAMES
from sc2a2c.envs.arena.arena import Arena
from sc2a2c.evaluation.evaluate import evaluate
from sc2a2c.evaluation.play import play
from sc2a2c.factories.controls import spec_for_script


@pytest.mark.parametrize(
    ("map_name", "script", "resolution", "episodes", "low", "high"),
    [
        ("MoveToBeacon", WalkToBeacon, 16, 300, 25.17, 26.57),
        ("CollectMineralShards", NearestShard, 84, 40, 85, 115),
        ("DefeatRoaches", LowestRoach, 84, 400, 80, 125),
    ],
)
def test_pysc2s_strategies_score_as_in_the_game(map_name, script, resolution, episodes, low, high):
    spec = spec_for_script(script, resolution)
    scores = play(Arena(map_name, spec, episodes), ScriptedAgent(script, spec), episodes, 1)
    assert low <= statistics.fmean(scores) <= high


@pytest.mark.parametrize(
    ("map_name", "episodes", "low", "high"),
    [
        ("MoveToBeacon", 200, 0.5, 1.5),
        ("CollectMineralShards", 200, 13.6, 20.4),
        ("FindAndDefeatZerglings", 200, 1, 7),
        ("DefeatRoaches", 400, -2, 4),
        ("DefeatZerglingsAndBanelings", 2000, 18.4, 27.6),
        ("CollectMineralsAndGas", 400, 6, 18),
        ("BuildMarines", 200, 0, 3.5),
    ],
)
@pytest.mark.slow
def test_a_random_agent_scores_as_in_the_game(map_name, episodes, low, high):
    assert (
        low
        <= evaluate(None, {"agent": "random", "map": map_name, "episodes": episodes}).mean
        <= high
    )


@pytest.mark.parametrize(
    ("map_name", "episodes", "least"),
    list(
        zip(MAP_NAMES, (10, 10, 10, 100, 30, 2, 2), (24, 115, 45, 80, 100, 4500, 110), strict=True)
    ),
)
@pytest.mark.parametrize("resolution", [32, 64])
def test_our_scripts_play_well(map_name, episodes, least, resolution):
    options = {"agent": "scripted", "map": map_name, "episodes": episodes, "res": resolution}
    assert evaluate(None, options).mean >= least


@pytest.mark.parametrize("map_name", SCRIPTS)
def test_scripts_survive_a_coarse_screen_and_randomised_rules(map_name):
    options = {"agent": "scripted", "map": map_name, "episodes": 2, "res": 8, "randomize": True}
    assert len(evaluate(None, options).scores) == 2


@pytest.mark.parametrize(("own", "count"), [("Roach", 8), ("Marine", 16), ("Zealot", 7)])
def test_the_scenario_script_holds_off_a_swarm_as_well_as_doing_nothing(tmp_path, own, count):
    (file := tmp_path / "swarm.toml").write_text(f"""seconds = 60
size = [24, 18]
units = [
  {{side = "own", type = "{own}", count = {count}, within = [2, 4, 8, 14]}},
  {{side = "enemy", type = "Zergling", count = 32, within = [16, 3, 23, 15], attack = "nearest"}},
]""")
    idle, scripted = (
        sc2a2c.evaluate(agent=agent, map=file, episodes=30).mean for agent in ("idle", "scripted")
    )
    assert scripted > 0.95 * idle


def test_the_scenario_script_gives_passive_units_their_targets():
    result = sc2a2c.evaluate(agent="scripted", map="3m", control="functions", episodes=20)
    assert result.win_rate > 0.5
