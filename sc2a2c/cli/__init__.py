"""The command line, for `run.py` and the installed `sc2a2c` alike."""

import contextlib
import importlib
import os
import signal
import sys
from collections.abc import Sequence

from sc2a2c import __version__
from sc2a2c.envs.errors import GameError
from sc2a2c.envs.names import UnknownNameError, match_name
from sc2a2c.errors import UserError

# Imported on demand, as torch takes seconds to load.
_COMMANDS = {
    "train": ("train", "Train an agent on a map."),
    "eval": ("evaluate", "Score a run, a checkpoint or a built-in agent."),
    "play": ("play", "Play a map with the mouse, against the built-in enemy or an agent."),
    "replay": ("replay", "Report on a replay, check it, or draw it."),
    "sweep": ("sweep", "Train on a grid of settings, and compare the runs."),
    "compare": ("compare", "Compare runs, with the seeds of the same settings grouped."),
    "maps": ("maps", "List the maps."),
    "doctor": ("doctor", "Check Python, torch, pysc2 and the game."),
    "install-sim": ("install_sim", "Make a folder in which pysc2 finds the simulator as the game."),
    "with-sim": ("with_sim", "Run a pysc2 program on the simulator, unedited."),
}
_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "not enough memory")


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        return _fail("interrupted", 128 + signal.SIGINT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exiting fails again
        return 1
    except (UserError, GameError, UnknownNameError, OSError) as error:
        return _fail(str(error))
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError) or any(text in str(error) for text in _OUT_OF_MEMORY):
            return _fail("out of memory. Lower --res, --envs or --rollout.")
        raise


def _dispatch(arguments: list[str]) -> int:
    first = arguments[0].lower() if arguments else "--help"
    if first == "--version":
        print(f"sc2a2c {__version__}")
    elif first in ("help", "-h", "--help"):
        print("Train and evaluate StarCraft II agents. Each command takes --help.\n")
        for name, (_, summary) in _COMMANDS.items():
            print(f"  {name:13}{summary}")
    else:
        module, _ = _COMMANDS[match_name(arguments[0], _COMMANDS, "command")]
        return importlib.import_module(f"{__name__}.{module}").run(arguments[1:])
    return 0


def _fail(message: str, status: int = 1) -> int:
    with contextlib.suppress(OSError):
        print(f"error: {message}", file=sys.stderr)
    return status
