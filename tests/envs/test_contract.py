"""What every back end promises, and that the two agree."""

import numpy as np
import pytest
from numpy.random import default_rng

from sc2a2c.agents.baselines.random import RandomAgent
from sc2a2c.agents.baselines.scripted import SCRIPTS
from sc2a2c.agents.baselines.scripted.script import ScriptedAgent
from sc2a2c.config.game import MAP_NAMES, GameSettings
from sc2a2c.envs.interface import Action
from sc2a2c.envs.tables import MINIMAP_LAYERS, SCREEN_LAYERS, make_spec
from sc2a2c.factories.environments import open_env


def assert_same_observations(ours, theirs):
    for name, first, second in zip(ours._fields, ours, theirs, strict=True):
        np.testing.assert_array_equal(first, second, err_msg=name)


@pytest.mark.parametrize("back_end", ["sim", "sc2"])
def test_the_contract(stand_in, back_end):
    spec = make_spec(resolution=16, step_loops=480, functions=["select_army", "Move_screen"])
    nothing = np.zeros((2, 13), int)
    with open_env(GameSettings(map="MoveToBeacon", env=back_end), spec, 2) as env:
        assert env.simulated
        with pytest.raises(RuntimeError, match="reset"):
            env.step(Action(np.zeros(2, int), nothing))
        first = env.reset(3).units.copy()
        assert not np.array_equal(first[0], first[1])
        with pytest.raises(ValueError, match="shapes"):
            env.step(Action(np.zeros(3, int), nothing))

        # Move is not yet available to the first game, and then out of range for the second.
        step = env.step(Action(np.array([2, 1]), nothing))
        assert step.observation.last_action[:, 0].tolist() == [0, 1]
        assert step.observation.available.tolist() == [[True, True, False], [True, True, True]]
        step = env.step(Action(np.array([99, 2]), nothing + 256))
        assert (step.observation.last_action == [0] + [-1] * 13).all()
        for _ in range(2):
            assert not step.done.any()
            step = env.step(Action(np.zeros(2, int), nothing))
        assert (step.truncated.all(), step.terminated.any(), step.broken.any()) == (1, 0, 0)
        assert (step.final_observation.clock.tolist(), step.observation.clock.max()) == ([1, 1], 0)
        assert (step.observation.last_action == -1).all()

        np.testing.assert_array_equal(env.reset(3).units, first)
        assert not np.array_equal(env.reset(5).units, first)


@pytest.mark.parametrize("map_name", MAP_NAMES)
def test_the_same_seed_and_actions_give_the_same_games(stand_in, map_name):
    """A script builds and fights, with random calls in between, until into a second episode."""
    layers = {"screen_layers": SCREEN_LAYERS, "minimap_layers": MINIMAP_LAYERS}
    spec = make_spec(resolution=33, step_loops=16, **layers)
    agents, random = (ScriptedAgent(SCRIPTS[map_name], spec), RandomAgent(spec, 0)), default_rng(0)
    with (
        open_env(GameSettings(map=map_name), spec, 1) as sim,
        open_env(GameSettings(map=map_name, env="sc2"), spec, 1) as game,
    ):
        observation, starts, steps_left, total = sim.reset(7), np.ones(1, bool), np.inf, 0
        assert_same_observations(observation, game.reset(7))
        while (steps_left := steps_left - 1) > 0:
            action = agents[random.random() < 0.3].act(observation, starts)
            ours, theirs = sim.step(action), game.step(action)
            is_new_match = ours.done[0] and map_name in ("CollectMineralsAndGas", "BuildMarines")
            if is_new_match:  # with a seed of its own
                steps_left = 0
            else:
                assert_same_observations(ours.observation, theirs.observation)
            for name in ("reward", "terminated", "truncated", "score", "broken", "won"):
                assert getattr(ours, name) == getattr(theirs, name), name
            observation, starts, total = ours.observation, ours.done, total + abs(ours.reward[0])
            if starts[0]:
                assert_same_observations(ours.final_observation, theirs.final_observation)
                steps_left = min(steps_left, 30)
    assert total > 0
