"""Makes absl flags of option dataclasses. Flags are private to a command, never global."""

import dataclasses
import os
import shlex
import subprocess
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from absl import flags

from sc2a2c.config.options import option, read_options, user_path
from sc2a2c.envs.names import match_name
from sc2a2c.errors import UserError

_MOST_CHOICES_SHOWN = 8


@dataclasses.dataclass(frozen=True)
class OutputFlags:
    json: bool = option(False, "Print one JSON object, and nothing else, on standard output.")


def parse(
    arguments: Sequence[str], usage: str, groups: Sequence[type], most_paths: int = 0
) -> tuple[list[dict[str, Any]], list[Path]]:
    """The checked values that were given, for each dataclass in `groups`, and the paths."""
    fields = [field for group in groups for field in dataclasses.fields(group)]
    if any(argument.lower() in ("-h", "--help") for argument in arguments):
        print(f"Usage: {command_line()} {usage}\n", *map(_help_entry, fields), sep="\n")
        raise SystemExit(0)
    values = flags.FlagValues()
    for field in fields:
        define = flags.DEFINE_boolean if isinstance(field.default, bool) else flags.DEFINE_string
        define(field.name, None, field.metadata["help"], flag_values=values)
    switches = [field.name for field in fields if isinstance(field.default, bool)]
    try:
        _, *paths = values(["", *(_respell(word, list(values), switches) for word in arguments)])
    except flags.Error as error:
        raise UserError(str(error)) from None
    if len(paths) > most_paths:
        raise UserError(f"unexpected {paths[most_paths]!r}. Usage: {command_line()} {usage}")
    given = [
        {f.name: values[f.name].value for f in dataclasses.fields(group) if values[f.name].present}
        for group in groups
    ]
    checked = [read_options(group, raw) for group, raw in zip(groups, given, strict=True)]
    return checked, [user_path(path) for path in paths]


def optional_path(text: str) -> Path | None:
    return user_path(text) if text else None


def command_line(*arguments: object) -> str:
    """A command that starts this program as it was started, quoted for the user's shell."""
    script = sys.argv[0]
    program = [_shortest(sys.executable), script] if script.endswith(".py") else [_shortest(script)]
    return shell_words(*program, *arguments)


def tool_line(tool: str, *arguments: object) -> str:
    """A command for a tool in this environment, which need not be activated."""
    return shell_words(_shortest(str(Path(sys.executable).with_name(tool))), *arguments)


def shell_words(*words: object) -> str:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([str(word) for word in words])


def _shortest(program: str) -> str:
    path = Path(program).absolute()
    if os.environ.get("PATH", "").split(os.pathsep)[0] == str(path.parent):
        return path.name
    inside = path.is_relative_to(Path.cwd()) and path.parent != Path.cwd()
    return str(path.relative_to(Path.cwd()) if inside else path)


def _respell(word: str, names: list[str], switches: list[str]) -> str:
    """Any letter case, and - for _."""
    if not word.startswith("--") or word == "--":
        return word
    name, equals, value = word[2:].partition("=")
    negations = {f"no{gap}{switch}": f"no{switch}" for switch in switches for gap in ("", "_")}
    if negated := negations.get(name.lower().replace("-", "_")):
        return f"--{negated}{equals}{value}"
    return f"--{match_name(name, names, 'flag')}{equals}{value}"


def _help_entry(field: dataclasses.Field[Any]) -> str:
    text, choices = field.metadata["help"], field.metadata["choices"]
    if 0 < len(choices) <= _MOST_CHOICES_SHOWN:
        text += f" One of: {', '.join(choices)}."
    return textwrap.fill(
        text, 100, initial_indent=f"  --{field.name:22}", subsequent_indent=" " * 26
    )
