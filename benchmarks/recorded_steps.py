"""Sets the simulator to each state of 2,000 real episodes of 3m, and takes the real actions."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recorded_games import Guesses
from sc2a2c.envs.sim.units.kinds import KINDS, MARINE
from sc2a2c.envs.smac.battles import Battles
from sc2a2c.envs.smac.maps import find_fight
from sc2a2c.envs.smac.members import COOLDOWN_SCALES

_TEAM = 3
ALLIES = np.arange(2 * _TEAM) < _TEAM
_MIDDLE, _WIDTH = 16, 28


class Marines(NamedTuple):
    """Each is `[..., 6]`, the allies first. An enemy's cooldown is not known, and is 0."""

    x: np.ndarray
    y: np.ndarray
    health: np.ndarray
    cooldown: np.ndarray


class Steps(NamedTuple):
    """Each is `[steps, episodes, 6]`, and NaN once an episode has been left."""

    before: Marines
    real: Marines
    ours: Marines


def _marines(state: np.ndarray) -> Marines:
    allies = state[..., : 4 * _TEAM].reshape(*state.shape[:-1], _TEAM, 4)
    enemies = state[..., 4 * _TEAM : 7 * _TEAM].reshape(*state.shape[:-1], _TEAM, 3)
    life, cooldown, x, y = np.moveaxis(
        np.concatenate([allies, np.insert(enemies, 1, 0, -1)], -2), -1, 0
    )
    return Marines(
        x * _WIDTH + _MIDDLE,
        y * _WIDTH + _MIDDLE,
        np.round(life * KINDS[MARINE].health),
        cooldown * COOLDOWN_SCALES[MARINE],
    )


@functools.cache
def _trajectories(folder: Path) -> tuple[Marines, np.ndarray, np.ndarray]:
    recorded = np.load(folder / "smac/3m_trajectories.npz")
    lengths = recorded["filled"].sum((1, 2)) - 1
    return _marines(recorded["state"]), recorded["actions"][..., 0], lengths


def one_step_ahead(
    folder: Path, seed: int, guesses: Guesses = None, episodes: slice | np.ndarray = slice(None)
) -> Steps:
    """What the state does not show, such as an enemy's target, carries over from our last step.

    An episode is left at the first step in which a unit dies on one side and not on the other.
    """
    marines, *others = _trajectories(folder)
    real = Marines(*(field[episodes] for field in marines))
    actions, lengths = (array[episodes] for array in others)
    env = Battles(find_fight("3m"), len(lengths), guesses=guesses)
    env.seed(seed)
    env.start(env.everyone)
    _number_enemies_as(env, Marines(*(field[:, 0] for field in real)))
    slots, games = env.members["slot"], np.arange(len(lengths))[:, None]
    is_kept, steps = np.ones(len(lengths), np.bool_), []
    for step in range(lengths.max()):
        before, after = (Marines(*(field[:, at] for field in real)) for at in (step, step + 1))
        if not (is_kept := is_kept & (step < lengths)).any():
            break
        is_set = is_kept[:, None] & (before.health > 0)
        for name, values in before._asdict().items():
            field = env.worlds["units"][name]
            # A cooldown that shows as 0 may be running below it, during a wind-up.
            is_known = (values > 0) | (field[games, slots] > 0) & ALLIES
            field[games, slots] = np.where(is_set & is_known, values, field[games, slots])
        env.read_units()
        env.results["terminated"] |= ~is_kept
        env.play(actions[:, step], forgiving=True)
        ours = _marines(env.observe().state)
        steps.append(np.where(is_kept[:, None], [before, after, ours], np.nan))
        is_kept &= ((ours.health > 0) == (after.health > 0)).all(1)
    return Steps(*(Marines(*fields) for fields in np.stack(steps, 2)))


def _number_enemies_as(env: Battles, first: Marines) -> None:
    enemies = env.members[:, _TEAM:]
    ours = enemies["x"] + 1j * enemies["y"]
    theirs = (first.x + 1j * first.y)[:, _TEAM:]
    nearest = abs(theirs[:, :, None] - ours[:, None]).argmin(-1)
    enemies[:] = np.take_along_axis(enemies, nearest, 1)
