"""`run.py doctor`. Each check imports what it tests, so a broken package spoils only its own."""

import os
import platform
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module, metadata

from sc2a2c.cli.parsing import parse
from sc2a2c.envs.errors import GameError

Finding = tuple[str, str, str]  # the verdict, the part, what was found

_OK, _NOTE, _PROBLEM = "ok", "note", "PROBLEM"
_REINSTALL = "Install sc2a2c again into a new environment, as the README says."


def run(arguments: Sequence[str]) -> int:
    parse(arguments, "doctor", ())
    verdicts = []
    checks = {"Python": _python, "torch": _torch, "simulator": _simulator, "pysc2": _pysc2}
    for name, check in checks.items():
        try:
            for verdict, part, text in check():
                print(f"{verdict:8}{part:10}{text}", flush=True)
                verdicts.append(verdict)
        except Exception as error:  # a broken package can raise anything
            print(f"{_PROBLEM:8}{name:10}{type(error).__name__}: {error}. {_REINSTALL}")
            verdicts.append(_PROBLEM)
    return int(_PROBLEM in verdicts)


def _python() -> Iterator[Finding]:
    if (3, 11) <= sys.version_info < (3, 14):
        yield _OK, "Python", platform.python_version()
    else:
        yield _PROBLEM, "Python", f"{platform.python_version()}. Use 3.11 to 3.13."


def _torch() -> Iterator[Finding]:
    import torch

    from sc2a2c.system.devices import why_no_gpu

    yield _OK, "torch", torch.__version__
    if not (cause := why_no_gpu()):
        yield _OK, "CUDA", f"{torch.cuda.device_count()} x {torch.cuda.get_device_name()}"
    elif torch.cuda.is_available():
        yield _NOTE, "CUDA", f"Training uses the CPU, since {cause}."
    elif torch.version.cuda:
        yield _NOTE, "CUDA", "No usable GPU, so training uses the CPU. Check with nvidia-smi."
    else:
        yield _NOTE, "CUDA", "This torch is a CPU build. For a GPU, see pytorch.org."


def _simulator() -> Iterator[Finding]:
    yield _OK, "simulator", f"Numba {import_module('numba').__version__}"


def _pysc2() -> Iterator[Finding]:
    from sc2a2c.envs.sc2.compat import import_without_renderer

    import_module("sc2a2c.envs.sc2.protocol")
    import_without_renderer()
    yield _OK, "pysc2", f"{metadata.version('pysc2')}, on protobuf {metadata.version('protobuf')}"
    yield from _game()


def _game() -> Iterator[Finding]:
    from sc2a2c.envs.balance import DEFAULT_BALANCE
    from sc2a2c.envs.sc2.install import OLDEST_ADVISED_BUILD, build_warnings
    from sc2a2c.envs.sc2.match import PYSC2_MAPS, find_map_file
    from sc2a2c.factories.environments import find_game

    try:
        install = find_game()
    except GameError as cause:
        # Only --env sc2 needs the game, but whoever set SC2PATH meant to have it.
        yield _PROBLEM if os.environ.get("SC2PATH") else _NOTE, "game", str(cause)
        return
    if install.is_stand_in:
        yield _NOTE, "game", f"{install.folder} is the simulator's stand-in, not the game."
    else:
        yield _OK, "game", str(install.folder)
    warnings = build_warnings(install, DEFAULT_BALANCE)  # that of the shipped agents
    for warning in warnings:
        yield _PROBLEM if install.build < OLDEST_ADVISED_BUILD else _NOTE, "version", warning
    if not warnings:
        yield _OK, "version", f"{install.version}, with balance {install.balance}"
    found = []
    for name, known in PYSC2_MAPS.items():
        try:
            find_map_file(install, name)
            found.append(known.players)
        except GameError as cause:
            if known.players == 1:
                yield _PROBLEM, "maps", str(cause)
    if found:
        yield _OK, "maps", f"{found.count(1)} mini-games, {len(found) - found.count(1)} melee maps"
