import numpy as np
import pytest

from sc2a2c.agents.baselines.random import RandomAgent
from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.interface import Action
from sc2a2c.envs.sim.guesses import GUESSES
from sc2a2c.envs.sim.maps import MAPS
from sc2a2c.envs.spec import UNIT, point_to_index
from sc2a2c.envs.tables import make_spec

SPEC = make_spec(resolution=24, screen_layers=["unit_type"], minimap_layers=["visibility_map"])


def trace(env, observation, steps, seed=0):
    agent, seen = RandomAgent(env.spec, seed), []
    for _ in range(steps):
        step = env.step(agent.act(observation, None))
        observation = step.observation
        seen.append(b"".join(part.tobytes() for part in (*observation, step.reward, step.done)))
    return seen


@pytest.mark.parametrize("game", MAPS, ids=lambda game: game.name)
def test_a_seed_fixes_the_games_whatever_the_threads(game):
    one, three = (Arena(game.name, SPEC, 5, threads=threads) for threads in (1, 3))
    expected = trace(one, one.reset(7), 260)
    assert trace(three, three.reset(7), 260) == expected
    assert trace(one, one.reset(7), 260) == expected
    assert trace(one, one.reset(8), 260) != expected
    three.close()


def test_time_truncates_and_the_next_episode_starts_in_the_same_step(call):
    env = Arena("MoveToBeacon", SPEC, 1)
    env.reset(0)
    for _ in range(239):
        assert not call(env, "select_army").done[0]
    step = call(env, "select_army")
    assert (step.truncated[0], step.terminated[0]) == (True, False)
    assert (step.final_observation.clock[0], step.observation.clock[0]) == (1, 0)
    assert step.final_observation.units[0, 0, UNIT.selected] == 1
    assert step.observation.units[0, 0, UNIT.selected] == 0
    assert (step.observation.last_action == -1).all()


def test_a_defeat_terminates_and_rewards_add_up_to_the_score(call):
    env = Arena("DefeatRoaches", SPEC, 1)
    roach = env.reset(0).units[0, 9].copy()
    total = 0
    for _ in range(240):
        target = point_to_index(int(roach[UNIT.x]), int(roach[UNIT.y]), 24)
        step = call(env, "Move_screen", screen=target + 1)
        total += step.reward[0]
        if step.done[0]:
            break
    assert (step.terminated[0], step.truncated[0]) == (True, False)
    assert total == step.score[0]
    assert step.final_observation.player[0, 8] == 0


def test_x_and_y_are_not_swapped(call):
    env = Arena("MoveToBeacon", SPEC, 1)
    env.reset(0)
    call(env, "select_army")
    for _ in range(30):
        observation = call(env, "Move_screen", screen=point_to_index(20, 3, 24)).observation
    assert observation.units[0, 0, [UNIT.x, UNIT.y]] == pytest.approx([20.5, 3.5])
    assert np.argwhere(observation.screen[0, 0] == 48).tolist() == [[3, 20]]
    marine = env.worlds["units"][0, 0]
    assert (marine["x"], marine["y"]) == pytest.approx((41.5, 33.5))


def test_what_is_not_allowed_counts_as_no_op(call):
    env = Arena("MoveToBeacon", SPEC, 1)
    env.reset(0)
    assert call(env, "Move_screen").observation.last_action[0, 0] == 0
    assert call(env, "select_army", select_add=2).observation.last_action[0, 0] == 0
    assert call(env, "select_army").observation.last_action[0, 0] == 7
    with pytest.raises(ValueError, match="shapes"):
        env.step(Action(np.zeros(2), np.zeros((2, 13))))


def test_randomize_draws_each_guess_within_its_range():
    env = Arena("MoveToBeacon", SPEC, 200, randomize=True)
    env.reset(0)
    first = env.worlds["guesses"].copy()
    for guess, drawn in zip(GUESSES, first.T, strict=True):
        assert guess.low <= guess.value <= guess.high
        assert guess.low - 1e-6 <= drawn.min() <= drawn.max() <= guess.high + 1e-6
        width, middle = guess.high - guess.low, (guess.low + guess.value + guess.high) / 3
        assert drawn.max() - drawn.min() >= 0.75 * width
        assert drawn.mean() == pytest.approx(middle, abs=0.06 * width + 1e-6)  # of a triangle
    trace(env, env.observe(), 240)
    assert ((env.worlds["guesses"] != first) == [one.low < one.high for one in GUESSES]).all()

    plain = Arena("MoveToBeacon", SPEC, 1)
    plain.reset(0)
    assert plain.worlds["guesses"][0] == pytest.approx([guess.value for guess in GUESSES])
