"""Settles a run's settings: a preset gives every default, and what the user gave replaces some."""

import tomllib
from collections.abc import Mapping
from importlib import resources
from typing import Any

from sc2a2c.config.game import MAP_NAMES, NO_MAP, GameSettings, is_a_rival, map_of, usual_control
from sc2a2c.config.options import read_options
from sc2a2c.config.scenario_preset import explores, is_an_economy, settings_for
from sc2a2c.config.settings import CONVOLUTIONAL, Config, ModelSettings, RunSettings
from sc2a2c.config.several_maps import NO_OTHERS, all_games, holding
from sc2a2c.envs.sim.maps import find_map
from sc2a2c.errors import UserError

# With the map, they choose the defaults.
TRAITS = (
    "preset", "algo", "network", "pointer", "recurrent", "control", "env", "opponent", "teacher",
)  # fmt: skip
_SETTLED_ONCE = ("map", "scenario_text", "control", *NO_OTHERS)


def resolve(*layers: Mapping[str, Any]) -> Config:
    """From checked values, such as those of a config file and then those of the flags."""
    given = merge(*layers)
    defaults = defaults_for(given)
    held = {name: defaults[name] for name in _SETTLED_ONCE}
    return Config.of(defaults | given | held)


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win. A limit is one thing in two units, and a map one with its scenario."""
    values: dict[str, Any] = {}
    for layer in layers:
        if "steps" in layer or layer.get("minutes"):  # so that `--minutes 5` runs for five
            values |= {"steps": 0, "minutes": 0.0}
        if "map" in layer:
            values |= {"scenario_text": "", **NO_OTHERS}
        values |= layer
    return values


def defaults_for(given: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting, as the preset has it for the map and the `TRAITS` that are given."""
    if "map" not in given:
        raise UserError(NO_MAP)
    chosen = {name: given[name] for name in TRAITS if name in given}
    if chosen.get("control", "auto") == "auto":
        usual = usual_control(given["map"], *given.get("other_maps", ()))
        chosen["control"] = "functions" if _needs_functions(chosen) else usual
    games = all_games(game := map_of({**given, **chosen}), given)
    preset = chosen.get("preset", RunSettings.preset)
    shared, own = _read("shared"), _read(preset)

    network = chosen.get("network", own.get("network", ModelSettings.network))
    has_candidates = network == "units" and game.is_simulated_map
    pointer = chosen.get("pointer", "spots" if has_candidates else "bumps")
    if network in CONVOLUTIONAL:
        tables = ["any_pixel", "layers", network]
    else:
        tables = ["candidates" if pointer == "spots" else "any_pixel", "units"]
    tables += ["recurrent_network"] * chosen.get("recurrent", False)
    about_map = [*_declared_by_all(games), "scenario" if game.scenario else game.map]
    if game.by_units:
        if _needs_functions(chosen):
            raise UserError(
                f"the {preset} preset with the {network} network calls pysc2's functions: leave out"
                " --control units, or else --preset, --network and --pointer"
            )
        tables, about_map, pointer = ["per_unit"], [], ModelSettings.pointer
    algo = chosen.get("algo", _applying(own, tables + about_map).get("algo", RunSettings.algo))
    tables += [algo, *about_map, chosen.get("env", GameSettings.env)]
    tables += ["taught"] * bool(chosen.get("teacher"))
    tables += ["rival"] * is_a_rival(chosen.get("opponent", "auto"))

    values = read_options(Config, _applying(shared, tables) | _applying(own, tables), preset)
    if preset == "tuned" and game.scenario:
        values |= settings_for(game.scenario, reads_units=network not in CONVOLUTIONAL)
    values |= chosen | {"pointer": pointer}
    values |= {name: getattr(game, name) for name in ("map", "scenario_text", "control")}
    return Config.of(values | holding(games)).values


def tuned_functions(game: GameSettings, **traits: str) -> tuple[str, ...]:
    """The few that a map has a use for."""
    # That back end has every map.
    given = vars(game) | {"preset": "tuned", "env": "sc2", "opponent": "auto"}
    return defaults_for(given | traits)["functions"]


def _needs_functions(traits: Mapping[str, Any]) -> bool:
    is_for_pixels = traits.get("network") in CONVOLUTIONAL or traits.get("pointer") == "bumps"
    return is_for_pixels or traits.get("preset", "general") != "general"


def _read(name: str) -> dict[str, Any]:
    file = resources.files(__package__) / "presets" / f"{name}.toml"
    return tomllib.loads(file.read_text("utf-8"))


def _declared_by_all(games: list[GameSettings]) -> list[str]:
    """What any of them has, but an economy's long steps would lose another map's fights."""
    traits = {"hidden": any(map(_is_hidden, games)), "economy": all(map(_is_an_economy, games))}
    traits["generated"] = any(game.is_generated for game in games)
    return [trait for trait, is_declared in traits.items() if is_declared]


def _is_hidden(game: GameSettings) -> bool:
    """As the game's melee maps are."""
    if scenario := game.scenario:
        return explores(scenario)
    return game.map not in MAP_NAMES or find_map(game.map).fog


def _is_an_economy(game: GameSettings) -> bool:
    if scenario := game.scenario:
        return is_an_economy(scenario)
    return game.map in MAP_NAMES and find_map(game.map).economy


def _applying(table: Mapping[str, Any], names: list[str]) -> dict[str, Any]:
    """A table's values, overridden by those of the tables in it that have these names."""
    values = {name: value for name, value in table.items() if not isinstance(value, dict)}
    for name in names:
        if name in table:
            values |= _applying(table[name], names)
    return values
