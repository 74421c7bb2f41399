"""Plays SMAC's maps in the simulator, with players whose results in the real game are known."""

import functools
import gzip
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from recorded_games import Event
from sc2a2c.envs.smac.battles import Battles
from sc2a2c.envs.smac.maps import find_fight
from sc2a2c.envs.smac.observations import Seen
from sc2a2c.envs.smac.options import SMAC
from sc2a2c.envs.team import NO_OP, STOP

Player = Callable[[Seen], np.ndarray]  # gives actions `[B, A]`

STEP_LOOPS = SMAC.step_mul
# Each has a replay of 32 real episodes.
_REPLAYED = "8m_qmix", "8m_relaxed", "2s3z_qmix", "2s3z_relaxed", "2c_vs_64zg_qmix"
# The heuristic's wins in per cent on the 14 standard maps, from the SMAC paper.
HEURISTIC = {
    "2s_vs_1sc": 0, "2s3z": 90, "3s5z": 42, "1c3s5z": 81, "10m_vs_11m": 12, "2c_vs_64zg": 0,
    "bane_vs_bane": 43, "5m_vs_6m": 0, "3s_vs_5z": 0, "3s5z_vs_3s6z": 0, "6h_vs_8z": 0,
    "27m_vs_30m": 0, "MMM2": 0, "corridor": 0,
}  # fmt: skip


class Played(NamedTuple):
    """Each is `[episodes]`."""

    won: np.ndarray
    steps: np.ndarray
    allies_lost: np.ndarray
    returns: np.ndarray


class Means(NamedTuple):
    """NaN where the real game's figure is not known."""

    wins: float
    steps: float
    allies_lost: float


class RealPolicy(NamedTuple):
    map: str
    weights: Path
    real: Means

    def play(self, episodes: int, seed: int, **rules: Any) -> Means:
        played = play(self.map, RecordedPolicy(self.weights), episodes, seed, **rules)
        return Means(played.won.mean(), played.steps.mean(), played.allies_lost.mean())


class RecordedPolicy:
    """A PyMARL agent: a linear layer, a GRU cell, and a value for each action. It is greedy."""

    def __init__(self, path: Path) -> None:
        self._weights = dict(np.load(path))
        self._hidden = self._last_action = np.zeros(0)

    def __call__(self, seen: Seen) -> np.ndarray:
        games, agents, actions = seen.available.shape
        if not self._hidden.size:
            self._hidden = np.zeros((games, agents, len(self._weights["fc1.bias"])), np.float32)
            self._last_action = np.zeros((games, agents, actions), np.float32)
        living = seen.available[..., STOP].nonzero()
        numbers, hidden = np.eye(agents, dtype=np.float32)[living[1]], self._hidden[living]
        inputs = np.hstack([seen.observations[living], self._last_action[living], numbers])
        features = self._linear("fc1.{}", inputs).clip(min=0)
        reset, update, new = np.hsplit(self._linear("rnn.{}_ih", features), 3)
        old_reset, old_update, old = np.hsplit(self._linear("rnn.{}_hh", hidden), 3)
        new = np.tanh(new + _sigmoid(reset + old_reset) * old)
        self._hidden[living] = hidden = new + _sigmoid(update + old_update) * (hidden - new)
        values = np.where(seen.available[living], self._linear("fc2.{}", hidden), -np.inf)
        chosen = np.full((games, agents), NO_OP)
        chosen[living] = values.argmax(-1)
        self._last_action[living] = np.eye(actions, dtype=np.float32)[chosen[living]]
        return chosen

    def _linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self._weights[name.format("weight")].T + self._weights[name.format("bias")]


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * x)  # several times as fast as scipy's


def random_player(seed: int) -> Player:
    random = np.random.default_rng(seed)
    return lambda seen: (random.random(seen.available.shape) * seen.available).argmax(-1)


def play(map_name: str, player: Player | None, episodes: int, seed: int, **rules: Any) -> Played:
    """Without a `player`, SMAC's heuristic plays. A switch of smac's may follow the map's name."""
    name, *switches = map_name.split(", ")
    fight, keywords = find_fight(name), dict.fromkeys(switches, True)
    options = fight.usual_options.changed_by(keywords | {"heuristic_ai": player is None})
    games = Battles(fight, episodes, options, **rules)
    games.seed(seed)
    games.start(games.everyone)
    results, returns = games.results, np.zeros(episodes)
    ignored = np.zeros((episodes, fight.allies))  # the heuristic chooses for itself
    while (playing := ~results["terminated"]).any():
        games.worlds["endless"][~playing], games.worlds["time_limit"][~playing] = False, 0
        games.seen.available[~playing] = False  # both save the time of the games that have ended
        games.play(player(games.observe(playing)) if player else ignored)
        returns += results["reward"]
    return Played(results["won"], results["steps"], results["dead_allies"], returns)


@functools.cache
def real_policies(folder: Path) -> dict[str, RealPolicy]:
    policies = folder / "smac/policies"
    maps, means = {name: name.rpartition("_")[0] for name in _REPLAYED}, {}
    for name in _REPLAYED:
        outcomes = [_real_outcome(episode["events"]) for episode in real_episodes(folder, name)]
        means[name] = Means(*np.mean(outcomes, 0))
    for name, entry in json.loads((policies / "real.json").read_text("utf-8")).items():
        known = (
            entry["real"].get(key, np.nan) for key in ("win_rate", "mean_steps", "allies_lost")
        )
        maps[name], means[name] = entry["map"], Means(*known)
    return {name: RealPolicy(maps[name], policies / f"{name}.npz", means[name]) for name in maps}


def real_random_play(folder: Path) -> dict[str, dict[str, float]]:
    """By map: its `episodes`, `mean_return`, `mean_steps` and, for SMAC, `median_steps`."""
    entries = json.loads((folder / "smac/random_play.json").read_text("utf-8"))
    return {name: entry["real"] for name, entry in entries.items()}


@functools.cache
def real_episodes(folder: Path, name: str) -> list[dict[str, Any]]:
    (path,) = (folder / "smac").glob(f"{name}*.json.gz")
    with gzip.open(path) as file:
        return json.load(file)["episodes"]


def _real_outcome(events: list[Event]) -> Means:
    owners = {event["tag"]: event["owner"] for event in events if event["ev"] == "born"}
    killed = [event for event in events if event["ev"] == "killed"]
    # The reset comes last and has no killer. Nor has the shot of a unit that is already dead.
    killed = [e for e in killed if e["killer"] is not None or e["loop"] < killed[-1]["loop"]]
    losers = [owners[event["tag"]] for event in killed]
    steps = len({event["loop"] for event in events if event["ev"] == "cmd"})
    return Means(losers.count(2) == list(owners.values()).count(2), steps, losers.count(1))
