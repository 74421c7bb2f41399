"""A run's config.toml, and the files of settings that users write."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from sc2a2c.config.options import read_options
from sc2a2c.config.settings import Config
from sc2a2c.envs.toml_file import parse_toml, read_text
from sc2a2c.errors import UserError
from sc2a2c.storage import migrations

RECORDS = "agents"  # the key of a config's records, by the setting that names each agent


class Record(NamedTuple):
    """What a setting such as `teacher` stood for, since its path may come to hold another agent."""

    source: str  # the setting's value
    weights: list[str]  # the checkpoints' names
    folder: Path  # where copies may be


def to_plain(config: Config) -> dict[str, Any]:
    return {name: list(v) if isinstance(v, tuple) else v for name, v in config.values.items()}


def to_toml(config: Config, records: Mapping[str, Record] | None = None) -> str:
    values = {"format_version": migrations.RUN_VERSION, **to_plain(config)}
    if text := values.pop("scenario_text"):  # with its map's name, so an edit of `map` ends it
        values |= {"scenario_of": config.game.map, "scenario_text": text}
    if records:
        values[RECORDS] = {
            role: {"source": one.source, "weights": one.weights} for role, one in records.items()
        }
    return tomli_w.dumps(values, multiline_strings=True)


def read_config_file(path: Path) -> dict[str, Any]:
    """The checked settings of a TOML file, and any `RECORDS` that still belong to them."""
    try:
        raw = parse_toml(read_text(path, "config"), str(path))
    except ValueError as cause:
        raise UserError(str(cause)) from None
    if "units" in raw:
        raise UserError(f"{path} is a scenario, and not a file of settings: give it to --map")
    if raw.pop("scenario_of", raw.get("map")) != raw.get("map"):
        raw.pop("scenario_text", None)
    implied, stated = {}, raw.pop(RECORDS, {})
    for key in [key for key in raw if key.lower() == "format_version"]:
        migrations.check_run_version(version := raw.pop(key), path)
        implied = migrations.settings_implied_by(version)
    settings = implied | read_stored_settings(migrations.upgrade_settings(raw), path)
    try:
        records = {
            role: Record(one["source"], list(map(str, one["weights"])), path.parent.absolute())
            for role, one in stated.items()
            if one["source"] == settings.get(role)  # or else the setting has been edited
        }
    except (AttributeError, KeyError, TypeError):
        raise UserError(f"{path} has a damaged [{RECORDS}] table: remove it") from None
    return settings | ({RECORDS: records} if records else {})


def read_stored_settings(raw: Mapping[str, Any], path: Path) -> dict[str, Any]:
    """The checked settings of a file, which cannot ask for code to be imported."""
    settings = read_options(Config, raw, str(path))
    for name in ("network", "algo"):
        if ":" in settings.get(name, ""):
            raise UserError(
                f"{path} names code, which is never imported because a file asks: remove `{name}`"
                f" from it, and add --{name} {settings[name][:200]} to the command"
            )
    return settings
