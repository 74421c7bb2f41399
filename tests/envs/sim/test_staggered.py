import numpy as np

from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.interface import Action
from sc2a2c.envs.tables import make_spec

SPEC = make_spec(functions=["no_op"], step_loops=240)  # 8 steps to an episode
WAIT = Action(np.zeros(4, np.int64), np.full((4, len(SPEC.argument_sizes)), -1))


def events(env, steps):
    rows = [(step.broken + 2 * step.scored) for step in (env.step(WAIT) for _ in range(steps))]
    return ["".join(".xE"[event] for event in game) for game in np.transpose(rows)]


def test_each_game_is_cut_once_and_then_plays_whole_episodes():
    env = Arena("MoveToBeacon", SPEC, 4, stagger=True)
    env.reset(0)
    assert events(env, 18) == [
        ".x.......E.......E",
        "...x.......E......",
        ".....x.......E....",
        ".......E.......E..",
    ]


def test_a_snapshot_keeps_the_cuts_to_come():
    env, twin = (Arena("MoveToBeacon", SPEC, 4, stagger=True) for _ in range(2))
    env.reset(0)
    events(env, 3)
    twin.restore(env.snapshot())
    assert events(twin, 12) == events(env, 12)


def test_a_game_that_was_cut_does_not_start_again_when_another_ends():
    env = Arena("MoveToBeacon", SPEC, 4, stagger=True)
    env.reset(0)
    events(env, 2)
    env.worlds["loop"][3] = env.worlds["time_limit"][3]
    step = env.step(WAIT)
    assert (step.scored[3], step.observation.clock.tolist()) == (True, [1 / 8, 3 / 8, 3 / 8, 0])
