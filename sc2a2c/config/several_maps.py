"""A run on several maps. `map` is the first, and two recorded settings hold the others."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from sc2a2c.config.game import GameSettings
from sc2a2c.envs.toml_file import MAX_BYTES
from sc2a2c.errors import UserError

MOST_MAPS = 32
NO_OTHERS: dict[str, Any] = {"other_maps": (), "other_scenarios": ()}
_MOST_TEXT = MAX_BYTES * 3 // 4  # they must all fit in the run's config.toml


def all_games(first: GameSettings, settings: Mapping[str, Any]) -> list[GameSettings]:
    """A scenario's file is read unless the settings hold its text."""
    if len(names := settings.get("other_maps", ())) >= MOST_MAPS:
        raise UserError(f"a run may have {MOST_MAPS} maps at most, not {1 + len(names)}")
    texts = dict(entry.partition("\n")[::2] for entry in settings.get("other_scenarios", ()))
    others = (dataclasses.replace(first, map=n, scenario_text=texts.get(n, "")) for n in names)
    return [first, *others]


def holding(games: Sequence[GameSettings]) -> dict[str, Any]:
    """The settings from which `all_games` gives them back. A text follows its map's name."""
    others = games[1:]
    texts = (f"{game.map}\n{game.scenario_text}" for game in others if game.scenario_text)
    return {"other_maps": tuple(game.map for game in others), "other_scenarios": tuple(texts)}


def check_together(games: Sequence[GameSettings]) -> None:
    for number, game in enumerate(games):
        for earlier in games[:number]:
            if game.has_the_map_of(earlier) or game.map_name == earlier.map_name:
                raise UserError(
                    f"{earlier.map} and {game.map} have the same name or the same contents: give"
                    " each map once, under a name of its own"
                )
    if len(games) > 1 and sum(len(game.scenario_text.encode()) for game in games) > _MOST_TEXT:
        raise UserError(f"a run's scenarios may have {_MOST_TEXT // 1024} KiB together at most")
