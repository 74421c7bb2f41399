"""Makes absl flags of option dataclasses. Flags are private to a command, never global."""

import collections
import contextlib
import dataclasses
import os
import shlex
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from absl import flags

from sc2a2c.config.options import (
    ALIASES,
    TRUTH,
    as_typed,
    flag_fields,
    groups_of,
    read_options,
    user_path,
)
from sc2a2c.envs.names import UnknownNameError, match_name
from sc2a2c.errors import UserError
from sc2a2c.option import option

_MOST_CHOICES_SHOWN, _HIGHEST_LIMIT_SHOWN = 10, 10**5
_NOTHING = ("none", "off", "0", "nan")  # defaults that go without saying


@dataclasses.dataclass(frozen=True)
class OutputFlags:
    json: bool = option(False, "Print one JSON object, and nothing else, on standard output.")


def parse(
    arguments: Sequence[str],
    usage: str,
    groups: Sequence[type],
    most_paths: int = 0,
    defaults: Callable[[dict[str, Any]], Mapping[str, str]] | None = None,
) -> tuple[list[dict[str, Any]], list[Path]]:
    """The checked values that were given, for each dataclass in `groups`, and the paths.

    For `--help`, `defaults` takes the last group's values, and words the defaults that then apply.
    """
    fields = [field for group in groups for field in flag_fields(group)]
    others = [argument for argument in arguments if argument.lower() not in ("-h", "--help")]
    if len(others) < len(arguments):
        shown = defaults({}) if defaults else {}
        with contextlib.suppress(UserError, UnknownNameError):  # help is for those who err, too
            shown = defaults(parse(others, usage, groups, most_paths)[0][-1]) if defaults else {}
        print(f"Usage: {command_line()} {usage}", *_help_lines(groups, shown), sep="\n")
        raise SystemExit(0)
    values = flags.FlagValues()
    for field in fields:
        define = flags.DEFINE_multi_string if field.metadata["repeats"] else flags.DEFINE_string
        define(field.name, None, field.metadata["help"], flag_values=values)
    switches = [field.name for field in fields if isinstance(field.default, bool)]
    _, *paths = values(["", *_respell(arguments, list(values), switches, most_paths > 0)])
    if len(paths) > most_paths:
        raise UserError(f"unexpected {paths[most_paths]!r}. Usage: {command_line()} {usage}")
    given = [
        {f.name: values[f.name].value for f in flag_fields(group) if values[f.name].present}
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


def _respell(
    arguments: Sequence[str], names: list[str], switches: list[str], takes_paths: bool
) -> Iterator[str]:
    """The same arguments, with every flag in the one form `--name=value`."""
    negations = {f"no{gap}{switch}": switch for switch in switches for gap in ("", "_")}
    words = collections.deque(arguments)
    while words:
        word = words.popleft()
        if word == "--":
            yield from (word, *words)
            return
        if word == "-" or not word.startswith("-"):
            yield word
            continue
        typed, equals, value = word.lstrip("-").partition("=")
        if negated := negations.get(typed.lower().replace("-", "_")):
            if equals:
                raise UserError(f"--{typed} takes no value: write --{negated} on or off")
            yield f"--{negated}=off"
            continue
        name = match_name(typed, names, "flag", ALIASES)
        if not equals and name in switches:
            is_truth = bool(words) and words[0].lower() in TRUTH
            is_path = is_truth and takes_paths and Path(words[0]).exists()  # a run named 1, say
            value = words.popleft() if is_truth and not is_path else "on"
        elif not equals:
            if not words or words[0].startswith("--"):
                raise UserError(f"Missing value for --{typed}: put one after it")
            value = words.popleft()
        yield f"--{name}={value}"


def describe_option(field: dataclasses.Field[Any]) -> str:
    """Its help, with its choices or its limit, and its other names."""
    text, choices = field.metadata["help"], field.metadata["choices"]
    if 0 < len(choices) <= _MOST_CHOICES_SHOWN:
        text += f" One of: {', '.join(choices)}."
    if type(field.default) is int and (most := field.metadata["within"][1]) <= _HIGHEST_LIMIT_SHOWN:
        text += f" At most {most:,}."
    if aliases := [f"`--{alias}`" for alias, name in ALIASES.items() if name == field.name]:
        text += f" Also {' or '.join(aliases)}."
    return text


def heading_of(group: type) -> str:
    """A dataclass without a docstring is given its signature for one."""
    return "" if (text := group.__doc__ or "").startswith(f"{group.__name__}(") else text


def _help_lines(options: Sequence[type], defaults: Mapping[str, str]) -> Iterator[str]:
    for group in (group for one in options for group in groups_of(one)):
        yield f"\n{heading}:" if (heading := heading_of(group)) else ""
        for field in flag_fields(group):
            own = as_typed(field.default)
            default = defaults.get(field.name, "" if own in _NOTHING else own)
            text = describe_option(field).replace("`", "") + f" Default: {default}." * bool(default)
            name = f"  --{field.name:22}"
            yield textwrap.fill(text, 100, initial_indent=name, subsequent_indent=" " * len(name))
