"""Words the defaults that apply to a run, for `--help`."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from sc2a2c.config.options import as_typed
from sc2a2c.config.schema import PRESET_FILES, TRAITS, Config, read_preset, resolve


def describe_defaults(settings: Mapping[str, Any]) -> dict[str, str]:
    """Those of the map that `settings` name. Without a map, only those that no preset changes."""
    if "map" in settings:
        traits = {name: settings[name] for name in ("map", *TRAITS) if name in settings}
        return {name: as_typed(v) for name, v in vars(resolve(traits)).items() if name != "map"}
    shown = {field.name: as_typed(field.default) for field in dataclasses.fields(Config)}
    set_by_presets = {name for file in PRESET_FILES for name in _names_in(read_preset(file))}
    return shown | dict.fromkeys(set_by_presets, "the preset's; add --map to see it") | {"map": ""}


def _names_in(table: Mapping[str, Any]) -> Iterator[str]:
    for name, value in table.items():
        yield from _names_in(value) if isinstance(value, dict) else [name]
