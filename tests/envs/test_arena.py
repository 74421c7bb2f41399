"""The contract of the arena, for every source, control and number of seats."""

import copy
import itertools
import pickle
from pathlib import Path

import numpy as np
import pytest

from sc2a2c.agents.baselines.random import RandomAgent
from sc2a2c.config.game import GameSettings
from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.interface import Action
from sc2a2c.envs.smac.spec import team_spec
from sc2a2c.envs.tables import make_spec
from sc2a2c.factories.environments import make_source

AMBUSH = str(Path(__file__).parents[2] / "examples/ambush.toml")
CONTROLS = "functions", "units"
SEATS = [*itertools.product(CONTROLS, repeat=1), *itertools.product(CONTROLS, repeat=2)]
LOOPS, STEPS = 48, 45  # which pass every time limit here


@pytest.fixture(
    params=[
        (name, controls)
        for name in ("DefeatRoaches", AMBUSH, "2s3z", "zerg_10_vs_11", "generated")
        for controls in SEATS
        if name != "DefeatRoaches" or len(controls) == 1
    ],
    ids=lambda case: "-".join((Path(case[0]).stem, *case[1])),
)
def make(request):
    name, controls = request.param
    opponent = "self" if len(controls) == 2 else "auto"
    games = [GameSettings(map=name, control=control, opponent=opponent) for control in controls]
    pixels = make_spec(resolution=12, step_loops=LOOPS, minimap_layers=["player_relative"])
    specs = [team_spec(game.fight, LOOPS) if game.by_units else pixels for game in games]

    def build(count=3, **options):
        second = {"opponent": specs[1], "swaps_sides": True} if len(specs) == 2 else {}
        return Arena(make_source(games[0], specs), specs[0], count, **second, **options)

    return build


def random_actions(arena, seed):
    """Game i's depend on the seed and on i alone."""
    players = []
    for spec, step in zip(arena.specs, arena.steps, strict=True):
        games = (
            RandomAgent(spec, (seed, game)).act(step.observation.rows(slice(game, game + 1)), None)
            for game in range(arena.count)
        )
        players.append(Action(*map(np.concatenate, zip(*games, strict=True))))
    return players


def play(arena, steps, games=slice(None)):
    """All that the players of those games were told."""
    told = []
    for number in range(steps):
        arena.step(*random_actions(arena, number))
        for step in (step.rows(games) for step in arena.steps):
            parts = *step.observation, step.reward, step.score, step.won, step.done, step.scored
            parts += (step.summary[step.scored], *(p[step.scored] for p in step.final_observation))
            told.append([part.tobytes() for part in parts])
    return told


def test_an_episode_restarts_in_the_step_that_ends_it_and_its_rewards_add_up(make):
    arena = make()
    arena.reset(1)
    totals, ended = np.zeros((len(arena.steps), 3)), np.zeros(3, bool)
    for number in range(2 * STEPS):
        first = arena.step(*random_actions(arena, number))
        for step, total in zip(arena.steps, totals, strict=True):
            total += step.reward
            assert total == pytest.approx(step.score, abs=0.01)
            assert (step.scored == first.scored).all() and not step.broken.any()
            assert (
                not (step.terminated & step.truncated).any() and (step.won <= step.terminated).all()
            )
            is_new = (step.observation.last_action.reshape(3, -1) == -1).all(1)
            assert (is_new == step.done).all() and ((step.observation.clock == 0) == is_new).all()
            assert (step.final_observation.clock[step.scored] > 0).all()
            assert step.observation.available.reshape(3, -1).any(1).all()
            total[step.done] = 0
        assert (sum(step.won for step in arena.steps) <= 1).all()
        ended |= first.scored
    assert ended.all()


def test_a_game_depends_on_the_seed_and_its_number_alone(make):
    arena, wider = make(2), make(5, threads=2)
    arena.reset(7)
    play(arena, 5)
    played = [(one.reset(3), play(one, STEPS, slice(2)))[1] for one in (arena, wider)]
    assert played[0] == played[1]
    arena.reset(4)
    assert play(arena, STEPS) != played[0]


def test_a_snapshot_a_copy_and_a_pickle_go_on_exactly(make):
    arena, restored = make(stagger=True), make(stagger=True)
    arena.reset(1)
    play(arena, 9)
    assert restored.restore(arena.snapshot()) is not None
    twins = restored, copy.deepcopy(arena), pickle.loads(pickle.dumps(arena))
    expected = play(arena, STEPS)
    assert all(play(twin, STEPS) == expected for twin in twins)
    assert (
        make(2).restore(arena.snapshot()) is make(randomize=True).restore(arena.snapshot()) is None
    )


def test_a_watcher_sees_what_the_players_do_and_changes_nothing(make):
    arena, unwatched = make(), make()
    view = arena.watch(arena.spec)
    for one in (arena, unwatched):
        one.reset(1)
    for _ in range(8):
        np.testing.assert_equal(view(arena.both.observation), arena.both.observation)
        assert play(arena, 2) == play(unwatched, 2)


def test_a_step_needs_a_reset_and_actions_of_the_right_shape(make):
    arena = make()
    with pytest.raises(RuntimeError, match="call reset"):
        arena.step(*random_actions(arena, 0))
    arena.reset(0)
    *firsts, last = random_actions(arena, 0)
    before = arena.snapshot()
    with pytest.raises(ValueError, match="needs shapes"):
        arena.step(*firsts, Action(*(part[1:] for part in last)))
    assert arena.snapshot() == before
