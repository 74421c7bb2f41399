"""The stand-in's maps: a file that names one of ours, or else the text of a scenario."""

from pathlib import PureWindowsPath
from typing import Any

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.scenario import SHIPPED, SUFFIX, parse_scenario
from sc2a2c.envs.server.installation import MAP_SIGNATURE, MINI_GAMES_FOLDER, SMAC_FOLDER
from sc2a2c.envs.server.recording import Setup
from sc2a2c.envs.sim.maps import MAPS, find_map


def map_paths() -> list[str]:
    mini_games = [f"{MINI_GAMES_FOLDER}/{game.name}.SC2Map" for game in MAPS]
    return mini_games + [f"{SMAC_FOLDER}/{name}.SC2Map" for name in SHIPPED]


def path_of(setup: Setup) -> str:
    if setup.scenario and not setup.smac:
        return setup.map + SUFFIX
    return f"{SMAC_FOLDER if setup.smac else MINI_GAMES_FOLDER}/{setup.map}.SC2Map"


def read_map(local_map: Any, seed: int) -> Setup:
    """From a `LocalMap`. Without data, the name in its path says which map is meant."""
    data, name = local_map.map_data, PureWindowsPath(local_map.map_path).stem
    if data.startswith(b"MPQ"):
        raise GameError(
            "it cannot read the game's own map files. It plays only the maps that install-sim"
            " wrote, and scenario files"
        )
    if data and not data.startswith(MAP_SIGNATURE):
        scenario = parse_scenario(data.decode("utf-8-sig", "replace"), name or "scenario")
        return Setup(scenario.name, seed, scenario.text)
    found = find_map(data.removeprefix(MAP_SIGNATURE).decode(errors="replace") or name)
    if found.scenario:
        return Setup(found.name, seed, found.scenario.text, smac=True)
    return Setup(found.name, seed)
