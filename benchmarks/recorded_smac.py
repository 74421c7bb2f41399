"""Plays SMAC's maps in the simulator, with players whose results in the real game are known."""

import gzip
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from recorded_games import Event, Guesses
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.smac.battles import Battles
from sc2a2c.envs.smac.maps import find_fight
from sc2a2c.envs.smac.observations import Seen
from sc2a2c.envs.smac.options import SMAC
from sc2a2c.envs.team import FIRST_MOVE, FIRST_TARGET

Player = Callable[[Seen], np.ndarray]  # gives actions `[B, A]`

STEP_LOOPS = SMAC.step_mul
_STALL = 0.3  # of a full step


class Outcomes(NamedTuple):
    """Each is `[episodes]`. A death is dated by its step, and is NaN if there was none."""

    won: np.ndarray
    steps: np.ndarray
    allies_lost: np.ndarray
    first_allied_death: np.ndarray
    first_enemy_death: np.ndarray


class Played(NamedTuple):
    outcomes: Outcomes
    returns: np.ndarray  # [episodes]
    stalled: float  # the share of move steps


class RecordedPolicy:
    """A PyMARL agent: a linear layer, a GRU cell, and a value for each action. It is greedy."""

    def __init__(self, path: Path) -> None:
        self._weights = dict(np.load(path))
        self._hidden = self._last_action = np.zeros(0)

    def __call__(self, seen: Seen) -> np.ndarray:
        games, agents, actions = seen.available.shape
        if not self._hidden.size:
            self._hidden = np.zeros((games * agents, len(self._weights["fc1.bias"])), np.float32)
            self._last_action = np.zeros((games * agents, actions), np.float32)
        numbers = np.tile(np.eye(agents, dtype=np.float32), (games, 1))
        inputs = np.hstack(
            [seen.observations.reshape(len(numbers), -1), self._last_action, numbers]
        )
        features = self._linear("fc1.{}", inputs).clip(min=0)
        reset, update, new = np.hsplit(self._linear("rnn.{}_ih", features), 3)
        old_reset, old_update, old = np.hsplit(self._linear("rnn.{}_hh", self._hidden), 3)
        new = np.tanh(new + expit(reset + old_reset) * old)
        self._hidden = new + expit(update + old_update) * (self._hidden - new)
        values = self._linear("fc2.{}", self._hidden).reshape(seen.available.shape)
        chosen = np.where(seen.available, values, -np.inf).argmax(-1)
        self._last_action = np.eye(actions, dtype=np.float32)[chosen.ravel()]
        return chosen

    def _linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self._weights[name.format("weight")].T + self._weights[name.format("bias")]


def random_player(seed: int) -> Player:
    random = np.random.default_rng(seed)
    return lambda seen: (random.random(seen.available.shape) * seen.available).argmax(-1)


def play(
    map_name: str, player: Player | None, episodes: int, seed: int, guesses: Guesses = None
) -> Played:
    """Without a `player`, SMAC's heuristic plays."""
    options = SMAC.changed_by({"heuristic_ai": player is None})
    games = Battles(find_fight(map_name), episodes, options, guesses=guesses)
    games.seed(seed)
    games.start(games.everyone)
    results, teams = games.results, np.hsplit(games.members, [games.fight.allies])
    allies = teams[0]
    returns, first_deaths = np.zeros(episodes), np.full((2, episodes), np.nan)
    full_step = STEP_LOOPS * np.take([kind.speed for kind in KINDS], allies["kind"])
    moves = stalls = 0
    while (playing := ~results["terminated"]).any():
        actions = player(games.observe()) if player else np.zeros(allies.shape, int)
        before = allies["x"] + 1j * allies["y"]
        games.play(actions)
        is_move = (actions >= FIRST_MOVE) & (actions < FIRST_TARGET)
        is_move &= playing[:, None] & allies["alive"]
        moves += is_move.sum()
        walked = abs(allies["x"] + 1j * allies["y"] - before)
        stalls += (is_move & (walked < _STALL * full_step)).sum()
        returns += results["reward"]
        for team, first in zip(teams, first_deaths, strict=True):
            is_first = playing & np.isnan(first) & ~team["alive"].all(1)
            first[is_first] = results["steps"][is_first]
    outcomes = Outcomes(results["won"], results["steps"], results["dead_allies"], *first_deaths)
    return Played(outcomes, returns, stalls / max(moves, 1))


def real_outcomes(folder: Path, name: str) -> Outcomes:
    (path,) = (folder / "smac").glob(f"{name}*.json.gz")
    with gzip.open(path) as file:
        episodes = json.load(file)["episodes"]
    outcomes = (_real_outcome(one["events"], one["start_loop"]) for one in episodes)
    return Outcomes(*map(np.array, zip(*outcomes, strict=True)))


def _real_outcome(events: list[Event], start: int) -> tuple[float, ...]:
    owners = {event["tag"]: event["owner"] for event in events if event["ev"] == "born"}
    killed = [event for event in events if event["ev"] == "killed"]
    # The reset comes last and has no killer. Nor has the shot of a unit that is already dead.
    killed = [e for e in killed if e["killer"] is not None or e["loop"] < killed[-1]["loop"]]
    allied, enemy = (
        [np.ceil((e["loop"] - start) / STEP_LOOPS) for e in killed if owners[e["tag"]] == owner]
        for owner in (1, 2)
    )
    steps = len({event["loop"] for event in events if event["ev"] == "cmd"})
    firsts = (min(deaths, default=np.nan) for deaths in (allied, enemy))
    return len(enemy) == list(owners.values()).count(2), steps, len(allied), *firsts
