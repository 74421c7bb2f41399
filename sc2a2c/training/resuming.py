"""Settles the settings with which a run goes on, and refuses those that it cannot change."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sc2a2c.config.game import GameSettings, is_an_agent, map_of, spelling_of
from sc2a2c.config.preset import merge
from sc2a2c.config.settings import Config
from sc2a2c.config.several_maps import NO_OTHERS, all_games
from sc2a2c.errors import UserError
from sc2a2c.storage.run_folder import (
    RunFolder,
)

# What gives the weights their meaning.
NETWORK_SETTINGS = (
    "network", "pointer", "recurrent", "width", "attention", "res", "step_loops", "functions",
    "screen_layers", "minimap_layers", "control",
)  # fmt: skip
_FIXED_IN_A_RUN = (
    "map", "env", "preset", "algo", "optimizer", "seed", "teacher", *NETWORK_SETTINGS,
)  # fmt: skip


def resumed_config(run: RunFolder, before: Config, chosen: dict[str, Any]) -> Config:
    if "map" in chosen:
        _refuse_other_maps(before, chosen, run)
        chosen |= {name: before.values[name] for name in NO_OTHERS}
    if before.game.scenario and "map" in chosen:
        _refuse_another_scenario(before.game, chosen, run)
        chosen |= {"map": before.game.map, "scenario_text": before.game.scenario_text}
    _refuse_changes(before.values, chosen, run)
    return Config.of(merge(before.values, chosen))


def _refuse_other_maps(before: Config, chosen: Mapping[str, Any], run: RunFolder) -> None:
    if not _are_the_same(all_games(before.game, chosen), before.games):
        raise UserError(
            f"the run in {run.path} is on {before.maps_name}, and cannot change its maps. To go on"
            " with it, leave out --map. To train on others, start a new run with --init_from."
        )


def _are_the_same(games: Sequence[GameSettings], others: Sequence[GameSettings]) -> bool:
    return len(games) == len(others) and all(map(GameSettings.has_the_map_of, games, others))


def _refuse_another_scenario(held: GameSettings, chosen: Mapping[str, Any], run: RunFolder) -> None:
    named = Path(chosen["map"])
    is_only_a_name = named.name.casefold() == held.map.casefold() and not named.is_file()
    if not is_only_a_name and map_of(chosen).scenario != held.scenario:
        raise UserError(
            f"{named.name} differs from the scenario that the run in {run.path} holds. To go on"
            f" with that one, leave out --map and give --out {run.path}. To train on this one,"
            " start a new run, perhaps with --init_from."
        )


def refuse_edits(saved: Config, config: Config, run: RunFolder) -> None:
    """Those of the run's config.toml, which only its checkpoint can reveal."""
    _refuse_changes(saved.values, config.values, run)
    if not _are_the_same(saved.games, config.games):
        raise UserError(
            f"the scenario in {run.config} has been edited, and a run cannot change its map. Undo"
            " the edit, or start a new run from a scenario file, perhaps with --init_from."
        )


def _refuse_changes(before: Mapping[str, Any], after: Mapping[str, Any], run: RunFolder) -> None:
    after = {**after, "opponent": spelling_of(after.get("opponent", before["opponent"]))}
    has_two_players = is_an_agent(before["opponent"]) or is_an_agent(after["opponent"])
    for name in _FIXED_IN_A_RUN + ("opponent",) * has_two_players:
        if after.get(name, before[name]) != before[name]:
            raise UserError(
                f"{name} = {after[name]!r} does not fit the run in {run.path}, which has"
                f" {name} = {before[name]!r}. Keep that, or start a new run with another --out."
            )
