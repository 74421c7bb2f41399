"""Plays SMAC's maps in the simulator: with recorded commands, and with SMAC's random policy."""

import collections
import gzip
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recorded_games import Event, Guesses
from sc2a2c.envs.sim.sandbox import Sandbox
from sc2a2c.envs.spec import ENEMY, OWN
from sc2a2c.envs.tables import make_spec

_SPEC = make_spec(functions=[], unit_list=False)
_FUNCTIONS = {"attack": "Attack_screen", "move": "Move_screen", "stop": "Stop_quick"}
_DIRECTIONS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])
_MOVE_LENGTH, _SHOOTING_RANGE = 2, 6
_KILL_REWARD, _WIN_REWARD, _BEST_RETURN = 10, 200, 20


class Battle(NamedTuple):
    won: bool
    allies_lost: int
    first_enemy_death: int | None  # in loops from the start
    first_allied_death: int | None


def load_episodes(folder: Path, prefix: str) -> list[list[Event]]:
    """With loops counted from each episode's start."""
    (path,) = (folder / "smac").glob(f"{prefix}*.json.gz")
    with gzip.open(path) as file:
        episodes = json.load(file)["episodes"]
    return [
        [e | {"loop": e["loop"] - one["start_loop"]} for e in one["events"]] for one in episodes
    ]


def _battle(deaths: list[tuple[int, bool]], enemies: int) -> Battle:
    """From each death's loop, and whether it was an ally's."""
    allied, enemy = ([loop for loop, ally in deaths if ally == side] for side in (True, False))
    return Battle(
        len(enemy) == enemies, len(allied), min(enemy, default=None), min(allied, default=None)
    )


def real_battle(events: list[Event]) -> Battle:
    owners = {event["tag"]: event["owner"] for event in events if event["ev"] == "born"}
    killed = [event for event in events if event["ev"] == "killed"]
    # The reset comes last and has no killer. Nor has the shot of a unit that is already dead.
    killed = [e for e in killed if e["killer"] is not None or e["loop"] < killed[-1]["loop"]]
    deaths = [(event["loop"], owners[event["tag"]] == 1) for event in killed]
    return _battle(deaths, list(owners.values()).count(2))


def simulated_battle(
    map_name: str, events: list[Event], seed: int, guesses: Guesses, *, finish_targets: bool = True
) -> Battle:
    """Each ally gets its recorded commands. Once they have run out, it fights on by itself.

    An agent changed targets because it saw one die. With `finish_targets`, that change waits for
    the same death here. Without it, every command comes at its recorded loop.
    """
    game = Sandbox(map_name, _SPEC, seed, guesses)
    units, born = game.units, [event for event in events if event["ev"] == "born"]
    slots = {e["tag"]: slot for e, slot in zip(born, game.slots(), strict=False)}  # both as created
    died_at = {event["tag"]: event["loop"] for event in events if event["ev"] == "killed"}
    scripts = {
        tag: collections.deque(e for e in events if e["ev"] == "cmd" and e["tag"] == tag)
        for tag, slot in slots.items()
        if units["side"][slot] == OWN
    }
    aimed_at: dict[int, int | None] = dict.fromkeys(scripts)
    living, world = dict(slots), game.world
    deaths: list[tuple[int, bool]] = []
    while not (world["won"] or world["defeated"] or world["loop"] >= world["time_limit"]):
        for tag in scripts.keys() & living.keys():
            script = scripts[tag]
            if not script and not units["order_count"][slots[tag]]:
                units["passive"][slots[tag]] = False
            while script and script[0]["loop"] <= world["loop"]:
                last = aimed_at[tag]
                if (
                    finish_targets
                    and last in living
                    and died_at.get(last, np.inf) <= script[0]["loop"]
                ):
                    break
                event = script.popleft()
                aimed_at[tag] = target = event.get("target")
                if target is None or target in living:
                    place = event.get("x", 0.0), event.get("y", 0.0)
                    function = _FUNCTIONS[event["ability"]]
                    game.order([slots[tag]], function, *place, target=slots.get(target or 0, -1))
        game.run(1)
        if world["deaths"].sum() > len(deaths):
            for tag in [tag for tag, slot in living.items() if not units["alive"][slot]]:
                deaths.append((int(world["loop"]), tag in scripts))
                del living[tag]
    return _battle(deaths, len(slots) - len(scripts))


def random_return(map_name: str, seed: int, guesses: Guesses) -> tuple[float, int]:
    """SMAC's return and the episode's steps, when each ally picks evenly among its actions."""
    game, random = Sandbox(map_name, _SPEC, seed, guesses), np.random.default_rng(seed)
    units, world, walkable = game.units[game.slots()], game.world, game.env.map.walkable
    allies, enemies = (units["slot"][units["side"] == side] for side in (OWN, ENEMY))

    def strength() -> float:
        left = game.units[enemies][game.units["alive"][enemies]]
        return float(left["health"].sum() + left["shield"].sum() + _KILL_REWARD * len(left))

    most, total, steps = strength() + _WIN_REWARD, 0.0, 0
    while not (world["won"] or world["defeated"] or world["loop"] >= world["time_limit"]):
        points = np.stack([game.units["x"], game.units["y"]], -1)
        alive = game.units["alive"]
        for ally in allies[alive[allies]].tolist():
            columns, rows = (points[ally] + _DIRECTIONS).astype(int).T
            moves = _DIRECTIONS[walkable[rows, columns]]
            near = np.linalg.norm(points[enemies] - points[ally], axis=1) <= _SHOOTING_RANGE
            targets = enemies[near & alive[enemies]]
            choice = random.integers(-1, len(moves) + len(targets))
            if choice < 0:
                game.order([ally], "Stop_quick")
            elif choice < len(moves):
                game.order([ally], "Move_screen", *(points[ally] + _MOVE_LENGTH * moves[choice]))
            else:
                game.order([ally], "Attack_screen", target=targets[choice - len(moves)])
        before = strength()
        game.run(_SPEC.step_loops)
        total, steps = total + abs(before - strength()), steps + 1
    return (total + _WIN_REWARD * bool(world["won"])) * _BEST_RETURN / most, steps
