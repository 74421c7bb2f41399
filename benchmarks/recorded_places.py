"""Gives the commands of SMAC's real replays, which tell the exact places of some of the units.

A move's goal is 2 from the unit that makes it, and an attack holds its target's place. Places are
complex numbers here. E is episodes, T steps, U units in the order of their birth, and A allies.
"""

import functools
from pathlib import Path

import numpy as np

from recorded_games import Guesses
from recorded_smac import STEP_LOOPS, real_episodes, real_policies
from sc2a2c.envs.smac.battles import Battles
from sc2a2c.envs.smac.maps import find_fight
from sc2a2c.envs.smac.options import SMAC
from sc2a2c.envs.team import DIRECTIONS, FIRST_MOVE, FIRST_TARGET, STOP

_MOVES = SMAC.move_amount * np.array([complex(*direction) for direction in DIRECTIONS])
_LIKELY_PROGRESS = 0.3  # of a move, within a step


def _start(folder: Path, name: str, count: int, seed: int, guesses: Guesses = None) -> Battles:
    fight = find_fight(real_policies(folder)[name].map)
    games = Battles(fight, count, SMAC.changed_by({"action_mask": False}), guesses=guesses)
    games.seed(seed)
    games.start(games.everyone)
    return games


@functools.cache
def _recorded(folder: Path, name: str, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The places `[E, T, U]`, NaN where they are not known, and the actions `[E, T, A]`."""
    episodes = real_episodes(folder, name)[1:]  # the first starts a loop earlier
    game = _start(folder, name, 1, 0)
    allies, units = game.fight.allies, np.sort(game.members[0], order="serial")
    places = np.full((len(episodes), steps, len(units)), np.nan, complex)
    actions = np.full((len(episodes), steps, allies), STOP)
    for episode, known, taken in zip(episodes, places, actions, strict=True):
        tags = [event["tag"] for event in episode["events"] if event["ev"] == "born"]
        commands = [event for event in episode["events"] if event["ev"] == "cmd"]
        likely = units["x"] + 1j * units["y"]
        for command in commands:
            if (step := (command["loop"] - commands[0]["loop"]) // STEP_LOOPS) >= steps:
                break
            unit, point = tags.index(command["tag"]), complex(*(command.get(a, 0) for a in "xy"))
            if command["ability"] == "move":
                move = abs(point - _MOVES - likely[unit]).argmin()
                taken[step, unit], known[step, unit] = FIRST_MOVE + move, point - _MOVES[move]
                likely[unit] = known[step, unit] + _LIKELY_PROGRESS * _MOVES[move]
            elif command.get("target") in tags:
                target = tags.index(command["target"])
                taken[step, unit], known[step, target] = FIRST_TARGET + target - allies, point
    return places, actions


def misplacements(
    folder: Path, name: str, steps: int, repeats: int, seed: int, guesses: Guesses = None
) -> list[np.ndarray]:
    """Our places less the real ones, `[repeats * E, T, ...]`, for the allies and for the enemies.

    Before each step, the units whose real places are known are put there.
    """
    places, actions = (np.tile(one, (repeats, 1, 1)) for one in _recorded(folder, name, steps))
    games = _start(folder, name, len(places), seed, guesses)
    allies, rows, units = games.fight.allies, np.arange(len(places))[:, None], games.worlds["units"]
    members = games.members["serial"].argsort(1)
    slots, errors = games.members["slot"][rows, members], np.empty_like(places)
    for step, (real, taken) in enumerate(
        zip(places.swapaxes(0, 1), actions.swapaxes(0, 1), strict=True)
    ):
        ours = units["x"][rows, slots] + 1j * units["y"][rows, slots]
        errors[:, step], best = ours - real, np.where(np.isnan(real), ours, real)
        units["x"][rows, slots], units["y"][rows, slots] = best.real, best.imag
        games.read_units()
        targets = members[rows, (taken - FIRST_TARGET + allies).clip(min=0)] - allies
        given = np.empty_like(taken)
        given[rows, members[:, :allies]] = np.where(
            taken < FIRST_TARGET, taken, FIRST_TARGET + targets
        )
        games.play(given, forgiving=True)
    return np.split(errors[:, 1:], [allies], -1)
