"""One file is one game: under either control, for either side, and however it is turned."""

import contextlib
import random

import numpy as np
import pytest

from sc2a2c.agents.baselines.idle import IdleAgent, IdleTeam
from sc2a2c.agents.baselines.random import RandomAgent
from sc2a2c.agents.baselines.scripted.team import NearestFirst
from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.interface import Action
from sc2a2c.envs.scenario import ScenarioError
from sc2a2c.envs.scenario.two_players import for_two_players
from sc2a2c.envs.sim.movement.orientation import FLIPS_X, FLIPS_Y, ORIENTATIONS
from sc2a2c.envs.smac.maps import Fight
from sc2a2c.envs.smac.spec import team_spec
from sc2a2c.envs.spec import ARGUMENT, ENEMY, OWN, point_to_index
from sc2a2c.envs.tables import make_spec
from tests.envs.sim.arena import dummy, enemy, own, scenario_of
from tests.envs.sim.turning import even_file, turned, with_orders

BLIND = make_spec(resolution=16, unit_list=False)
SMACS_SCORE = {"damage": 1, "kill": 10, "win": 200}


def read(file):
    return scenario_of(*file["units"], **{k: v for k, v in file.items() if k != "units"})


def files(seed, count):
    """Each with the source of chance that made it."""
    chance = random.Random(seed)
    while count:
        file = even_file(chance, chance.choice([FLIPS_X, FLIPS_X | FLIPS_Y]))
        with contextlib.suppress(ScenarioError):
            Fight.of(read(file))
            count -= 1
            yield file, chance


def outcomes(scenario, spec, agents, count):
    """Scores and wins, each `[players, count]`."""
    arena = Arena(scenario, spec, count, opponent=spec if agents[1:] else None, autoreset=False)
    arena.reset(1)
    found, is_over = np.zeros((2, len(agents), count)), np.zeros(count, bool)
    while not is_over.all():
        players = zip(agents, arena.steps, strict=True)
        ended = arena.step(*(agent.act(s.observation, s.done) for agent, s in players)).scored
        now = np.array([(step.score, step.won) for step in arena.steps]).swapaxes(0, 1)
        found, is_over = np.where(is_over, found, now), is_over | ended
    return found


def idle_by_each_control(scenario, count=1):
    by_functions = outcomes(scenario, BLIND, [IdleAgent()], count)
    return by_functions, outcomes(scenario, team_spec(Fight.of(scenario)), [IdleTeam()], count)


def test_doing_nothing_gives_the_same_episodes_under_both_controls():
    for file, chance in files(0, 25):
        rules = {"score": {"damage": 0.5, "loss": -3, "second": 1, "win": 50}}
        rules |= chance.choice([{}, {"goal": {"survive": True}}, {"seconds": 4.3}])
        scenario = read(with_orders(file, chance) | rules)
        np.testing.assert_equal(*idle_by_each_control(scenario, 6), scenario.text)


def test_smacs_battles_have_the_same_winner_under_both_controls():
    for file, chance in files(1, 15):
        scenario = read(with_orders(file, chance) | {"score": SMACS_SCORE})
        (_, wins), (_, wins_by_units) = idle_by_each_control(scenario, 12)
        assert (wins == wins_by_units).all(), scenario.text


@pytest.mark.parametrize(("score", "is_won"), [({"win": 1}, False), (SMACS_SCORE, True)])
def test_a_lone_healer_counts_except_in_smacs_battles(score, is_won):
    units = own("Zealot", 8, 8), dummy("Marine", 9, 8, life=1), dummy("Medivac", 20, 20)
    scenario = scenario_of(*units, seconds=3, score=score)
    _, match = outcomes(for_two_players(scenario), BLIND, [IdleAgent()] * 2, 1)
    alone = [wins[0, 0] for _, wins in idle_by_each_control(scenario)]
    assert [*alone, match[0, 0]] == [is_won] * 3


def test_an_army_of_healers_has_to_be_shot_down_whatever_the_score():
    units = own("Zealot", 8, 8), enemy("Medivac", 20, 20)
    assert not np.any(idle_by_each_control(scenario_of(*units, seconds=2, score=SMACS_SCORE)))


def test_a_turned_or_reflected_file_gives_the_same_episodes():
    """All but a few, in which rounding tips a close call."""
    alike = []
    for file, chance in files(2, 14):
        file = with_orders(file, chance)
        first, *others = (
            outcomes(read(turned(file, each)), BLIND, [IdleAgent()], 10)[0] for each in ORIENTATIONS
        )
        alike.append(np.isclose(others, first, atol=0.01).mean())
    assert min(alike) > 0.5 and np.mean(alike) > 0.93


class Brawler:
    """The script, with a random action now and then, which is often an ability or a bunker."""

    def __init__(self, spec, seed):
        self._script, self._chance = NearestFirst(spec), np.random.default_rng(seed)
        self._likes = 3.0 * (np.arange(spec.team.action_count) >= spec.team.first_ability)

    def act(self, seen, starts):
        draws = self._likes + self._chance.gumbel(size=seen.available.shape)
        whims = np.where(seen.available, draws, -np.inf).argmax(-1)
        planned, arguments = self._script.act(seen, starts)
        return Action(np.where(self._chance.random(whims.shape) < 0.2, whims, planned), arguments)


def lead_of_the_first_side(scenario, count, is_idle=False):
    """In standard errors."""
    spec = team_spec(Fight.of(scenario := for_two_players(scenario)))
    agents = [IdleTeam() if is_idle else Brawler(spec, seed) for seed in (1, 2)]
    (first, second), _ = outcomes(scenario, spec, agents, count)
    return (first - second).mean() / ((first - second).std() + 1e-3) * count**0.5


def test_neither_side_of_an_even_map_is_favoured():
    for file, chance in files(3, 12):
        scenario = read(turned(file, chance.choice(ORIENTATIONS)))
        for is_idle in False, True:
            assert abs(lead_of_the_first_side(scenario, 150, is_idle)) < 3.5, scenario.text


def test_the_army_that_happens_to_be_north_does_not_fire_first():
    armies = own("Marine", 12, 9.5, count=3), enemy("Marine", 12, 14.5, count=3)
    assert abs(lead_of_the_first_side(scenario_of(*armies, score={"win": 1}), 400)) < 3


def started(scenario, spec):
    arena = Arena(for_two_players(scenario), spec, 1, opponent=spec)
    arena.reset(1)
    return arena


def assert_mirrored(arena, tolerance):
    """Each player's units stand and face as the other's do, in its own image of the map."""
    world = arena.worlds[0]
    units, (left, right, bottom, top) = world["units"][: world["slots_used"]], world["playable"]
    signs = np.tile([-1 if world[f"mirrors_{axis}"] else 1 for axis in "xy"], 2)
    ours, theirs = (
        np.array(units[units["side"] == side][["x", "y", "facing_x", "facing_y"]].tolist())
        - [(left + right) / 2, (bottom + top) / 2, 0, 0]
        for side in (OWN, ENEMY)
    )
    assert ours == pytest.approx(theirs * signs, abs=tolerance), arena.map.scenario.text


def test_even_armies_start_as_mirror_images_even_if_they_touch():
    for file, chance in files(4, 40):
        assert_mirrored(started(read(turned(file, chance.choice(ORIENTATIONS))), BLIND), 0.07)
    crowds = own("Roach", 11, 12, count=9), enemy("Roach", 13, 12, count=9)
    assert_mirrored(started(scenario_of(*crowds), BLIND), 0.07)


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_both_sides_leave_their_bunkers_alike(orientation):
    units = [own("Bunker", 6, 8), own("Marine", 3, 8, count=4)]
    units += [enemy("Bunker", 18, 8), enemy("Marine", 21, 8, count=4)]
    scenario = read(turned({"terrain": ["." * 24] * 16, "units": units}, orientation))
    arena = started(scenario, spec := team_spec(Fight.of(for_two_players(scenario))))
    for name in "bunker", *["no_op"] * 5, "bunker":
        action = Action(np.full((1, 5), spec.function_names.index(name)), np.zeros((1, 5, 0)))
        inside = (arena.worlds["units"][0, :10]["carrier"] >= 0).sum()
        arena.step(action, action)
    assert inside == 8
    members = [seat.battles.members[0, :5][["x", "y"]].tolist() for seat in arena.seats]
    assert np.sort(members[0], 0) == pytest.approx(np.sort(members[1], 0), abs=0.01)


@pytest.mark.parametrize("resolution", [12, 32])
def test_both_players_see_the_same_and_their_calls_do_the_same(resolution):
    """On maps of any shape, with buildings that are not shuffled and can hide each other."""
    layers = ["player_relative", "visibility_map", "pathable", "height_map"]
    spec = make_spec(
        resolution=resolution, screen_layers=layers, minimap_layers=[*layers, "camera"]
    )
    chance, agent, alike = random.Random(5), RandomAgent(spec, 0), []
    for flips in [FLIPS_X, FLIPS_X | FLIPS_Y] * 4:
        width, height = 2 * chance.randint(7, 24), chance.randint(12, 40)
        row = "#" + "." * (width - 2) + "#"
        places = [width / 2 - 1.5, height // 2 + 0.5], [3.5, 3.5]
        ours = [own("Barracks", *places[0]), own("CommandCenter", *places[1])]
        file = {"terrain": [row] * height, "units": ours[: 1 + (width > 18)]}
        file["units"] += [entry | {"side": "enemy"} for entry in turned(file, flips)["units"]]
        arena = started(read(turned(file, chance.choice(ORIENTATIONS))), spec)
        for step in range(25):
            first, second = (its.observation for its in arena.steps)
            alike.append(
                all((its == other).all() for its, other in zip(first[:2], second[:2], strict=True))
            )
            assert alike[-1] or step > 0, arena.map.scenario.text
            assert first.camera == pytest.approx(second.camera, abs=1e-5)
            assert (first.available == second.available).all()
            arena.step(*[agent.act(first, None)] * 2)
    assert np.mean(alike) > 0.9  # a camera that has moved is rounded, which can tip a pixel


def test_a_click_where_foes_overlap_hits_the_foe_for_either_player():
    spec = make_spec(resolution=48, screen_layers=["player_relative"])
    arena = started(scenario_of(own("Overlord", 8, 12), enemy("Overlord", 16, 12)), spec)
    arena.worlds["units"]["x"][0, :2] = 14
    arena.observe()
    assert [step.observation.screen[0, 0, 24, 24] for step in arena.steps] == [ENEMY] * 2
    function = spec.function_names.index("select_point")
    arguments = np.where(spec.uses[function], 0, -1)
    arguments[ARGUMENT.screen] = point_to_index(24, 24, 48)
    arena.step(*[Action(np.array([function]), arguments[None])] * 2)
    units = arena.worlds["units"][0, :2]
    assert units[["selected", "selected_by_opponent"]].tolist() == [(False, True), (True, False)]


def test_the_maps_own_enemy_is_no_weaker_than_the_same_army_left_to_itself():
    for kind, count, apart in ("Marine", 5, 7), ("Zealot", 3, 5), ("Colossus", 3, 5):
        armies = (
            side(kind, 12, 12 + way * apart / 2, count=count, attack="nearest")
            for side, way in ((own, 1), (enemy, -1))
        )
        scenario = scenario_of(*armies, score={"kill": 1, "loss": -1})
        (leads,), _ = outcomes(scenario, BLIND, [IdleAgent()], 200)
        assert abs(leads.mean()) <= 3.5 * leads.std() / 200**0.5, kind
