import numpy as np
import pytest

from sc2a2c.agents.baselines.scripted.team import NearestFirst
from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.arena.sources import DrawnSource, Source
from sc2a2c.envs.interface import EVENTS, SCORE_PARTS, Action
from sc2a2c.envs.scenario import ScenarioError, parse_scenario
from sc2a2c.envs.smac.maps import find_fight
from sc2a2c.envs.smac.spec import team_spec
from sc2a2c.envs.spec import OWN
from sc2a2c.envs.team import FIRST_TARGET, STOP
from sc2a2c.evaluation.play import play_episodes
from sc2a2c.smac import StarCraft2Env
from tests.envs.sim.arena import dummy, enemy, own, scenario_of

MARINES = '[[units]]\nside = "own"\ntype = "Marine"\ncount = 4\nat = [4, 8]\npassive = true\n'
ZERGLING = '[[units]]\nside = "enemy"\ntype = "Zergling"\nat = [14, 8]\nattack = "nearest"\n'
SHARDS = '[[units]]\ntype = "MineralShard"\ncount = 6\nwithin = [1, 1, 20, 14]\n'


def opened(which, count=4, **settings):
    source = Source(parse_scenario(which, "own") if "\n" in which else which)
    return Arena(source, team_spec(source.fight), count, **settings)


def scripted(env, episodes):
    return play_episodes(env, NearestFirst(env.spec), episodes, 1)


def test_rewards_add_up_to_the_score_and_the_dead_have_no_action():
    env = opened("2s3z", 1)
    observation, agent, total = env.reset(0), NearestFirst(env.spec), 0
    while not (step := env.step(agent.act(observation, np.zeros(1)))).done[0]:
        total += step.reward[0]
        assert (observation.available.any(-1) == observation.units.any(-1)).all()
    assert total + step.reward[0] == step.score[0] > 500
    assert (step.final_observation.last_action >= 0).all() and (observation.last_action == -1).all()


@pytest.mark.parametrize("name", ["MMM2", "2s3z", "so_many_baneling", "zerg_5_vs_5"])
def test_on_smacs_maps_each_reward_is_smacs_own_and_the_parts_add_up(name):
    fight, theirs = find_fight(name), StarCraft2Env(name, reward_scale=False, seed=3)
    ours = Arena(DrawnSource(fight) if fight.draw else fight.scenario, team_spec(fight), 1)
    seen, agent, total, is_over = ours.reset(3), NearestFirst(ours.spec), 0, False
    theirs.reset()
    while not is_over:
        action = agent.act(seen, np.zeros(1))
        is_alive = seen.available[0].any(-1)
        reward, is_over, info = theirs.step(action.function[0] * is_alive)
        step, total = ours.step(action), total + reward
        assert (step.reward[0], step.done[0]) == (pytest.approx(reward, abs=1e-4), is_over)
    assert (step.score[0], step.won[0]) == (pytest.approx(total), info["battle_won"])
    parts = dict(zip(SCORE_PARTS, step.summary[0, len(EVENTS) :], strict=True))
    assert parts["kill"] == 10 * info["dead_enemies"]
    assert parts["kill"] + parts["damage"] + parts["win"] == pytest.approx(total)


@pytest.mark.parametrize(
    ("foes", "upgrades", "strength"),
    [
        ([enemy("Marine", 11, 12), enemy("Medivac", 14, 12)], [], 45 + 150),
        ([enemy("Marauder", 11, 12)], ["Stimpack"], 125),
        ([dummy("Roach", 11, 12)], [], 145),
        ([enemy("Baneling", 9, 12, shield=20)], [], 30 + 20),
    ],
)
def test_an_enemy_is_worth_its_life_however_it_heals_or_dies(foes, upgrades, strength):
    marines = own("Marine", 7, 12, count=2, life=500)
    text = scenario_of(marines, *foes, score={"damage": 0.5}, upgrades={"enemy": upgrades}).text
    (episode,) = scripted(opened(text, 1), 1)
    assert (episode.won, episode.score) == (True, strength / 2)
    assert episode.summary["score/damage"] == strength / 2


def test_an_action_that_is_not_available_stops_the_unit():
    env = opened("3m", 1)
    env.reset(0)
    step = env.step(Action(np.array([[FIRST_TARGET, -1, 4]]), np.zeros((1, 3, 0))))
    assert step.observation.last_action.ravel().tolist() == [STOP, STOP, 4]
    with pytest.raises(ValueError, match=r"needs shapes \(1, 3\)"):
        env.step(Action(np.zeros(1), np.zeros((1, 0))))


def test_each_new_wave_can_be_seen_and_attacked():
    env = opened(f'seconds = 40\ncleared = "respawn"\n{MARINES}{ZERGLING}[score]\nkill = 1\n')
    for episode in scripted(env, 4):
        assert episode.score == episode.summary["episode/kills"] >= 6
        assert (episode.won, episode.summary["episode/length"]) == (False, 80)


def test_units_walk_to_pick_ups_and_win_by_clearing_them():
    env = opened(f"seconds = 60\n{MARINES}{SHARDS}[score]\npickup = 2\nwin = 5\n")
    assert {(episode.score, episode.won) for episode in scripted(env, 4)} == {(17, True)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[units]]\nside = "own"\ntype = "CommandCenter"\nat = [9, 9]\n' + ZERGLING, "an economy"),
        (MARINES, "nothing to fight or to pick up"),
        (MARINES.replace("Marine", "Medivac") + ZERGLING, "only healers"),
    ],
)
def test_what_smacs_actions_cannot_play_is_refused(text, cause):
    with pytest.raises(ScenarioError, match=cause):
        opened(text)


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("MoveToBeacon", 18),
        ("CollectMineralShards", 70),
        ("FindAndDefeatZerglings", 4),
        ("DefeatRoaches", 15),
        ("DefeatZerglingsAndBanelings", 15),
    ],
)
def test_the_script_scores_on_the_mini_games_that_are_fights_or_pick_ups(name, least):
    assert np.mean([episode.score for episode in scripted(opened(name), 8)]) > least


@pytest.mark.parametrize("name", ["CollectMineralsAndGas", "BuildMarines"])
def test_the_mini_games_that_are_economies_are_refused(name):
    with pytest.raises(ScenarioError, match="is an economy, and SMAC's actions cannot mine"):
        opened(name)


def test_a_new_waves_marines_get_rows_and_see_the_whole_field():
    env = opened("DefeatRoaches", 1)
    seen, units = env.reset(0), env.worlds["units"][0]
    assert (
        seen.available[0, :, STOP].sum() == 9 and seen.units[0, 0, 4:24].reshape(4, 5)[:, 1].all()
    )
    units["health"][units["alive"] & (units["side"] != OWN)], env.worlds["deaths_due"] = 0, True
    step = act(env, *[STOP] * 24)
    assert (step.reward[0], step.done[0], seen.available[0, :, STOP].sum()) == (40, False, 14)
    assert (seen.last_action[0, :14] == -1).all()


def test_own_units_that_come_later_take_the_free_rows():
    later = own("Marine", 4, 12, after=1, every=1)
    env = opened(scenario_of(own("Marine", 4, 4), later, dummy("Roach", 20, 20)).text, 1)
    seen, counts = env.reset(0), []
    for _ in range(8):
        act(env, *[STOP] * env.spec.team.allies.size)
        counts.append(seen.available[0, :, STOP].sum())
    assert counts == [1, 2, 2, 3, 3, 4, 4, 5]


def act(env, *actions):
    names = env.spec.function_names
    chosen = [[names.index(action) if isinstance(action, str) else action for action in actions]]
    return env.step(Action(np.array(chosen), np.zeros((1, len(actions), 0))))


def offered(env, observation, agent):
    extra = slice(env.spec.team.first_ability, None)
    return np.array(env.spec.function_names)[extra][observation.available[0, agent, extra]].tolist()


def test_each_unit_is_offered_its_own_ability_and_uses_it():
    # In SMAC's order, which is alphabetical.
    team = (
        own("Bunker", 4.5, 4.5),
        own("Marine", 7, 4),
        own("SiegeTank", 4, 12),
        own("Stalker", 4, 18),
    )
    team = [entry | {"passive": True} for entry in team]
    text = scenario_of(*team, dummy("Roach", 17, 12), upgrades={"own": ["Stimpack", "Blink"]}).text
    env = opened(text, 1)
    seen, aimed = env.reset(0), [f"ability_{way}" for way in ("north", "south", "east", "west")]
    assert [offered(env, seen, agent) for agent in range(4)] == [
        [],
        ["ability", "bunker"],
        ["ability"],
        aimed,
    ]
    assert not seen.available[0, 2, FIRST_TARGET]
    seen, members = (
        act(env, STOP, "ability", "ability", "ability_east").observation,
        env.seats[0].battles.members[0],
    )
    assert [offered(env, seen, agent) for agent in range(4)] == [[], ["bunker"], [], []]
    assert (members["life"][1], members["x"][3] - 2) == (35, 12)
    for _ in range(10):
        seen = act(
            env, STOP, "bunker" if members["x"][1] > 7 else STOP, FIRST_TARGET, STOP
        ).observation
    assert (members["x"][1], members["life"][4]) == (6.5, pytest.approx(145 - 69, abs=1))


def test_timed_waves_take_the_free_rows_and_a_goal_ends_the_game():
    waves = dummy("Zergling", 12, 12, every=2, life=1)
    text = scenario_of(own("Marine", 8, 12), waves, seconds=9, goal={"survive": True}).text
    (episode,) = scripted(opened(text, 1), 1)
    assert (episode.won, episode.score, episode.summary["episode/length"]) == (True, 5 * 5 + 20, 18)


def test_units_do_not_see_up_a_cliff():
    text = scenario_of(
        own("Marine", 6, 2), dummy("Roach", 10, 2), terrain=["........^^^^"] * 4
    ).text
    seen = opened(text, 1).reset(0)
    assert (seen.available[0, 0, FIRST_TARGET], seen.units[0, 0, 4:9].any()) == (False, False)
