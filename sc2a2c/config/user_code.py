"""The user's own network, algorithm, reward and callback.

Only a flag or a keyword leads to an import. A config or a checkpoint records the code's name, so
that runs can be told apart and a message can say what is missing, and that name is never imported.
"""

import dataclasses
import functools
import importlib
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sc2a2c.agents.algorithms import ALGORITHMS, objective_class
from sc2a2c.config.options import user_path
from sc2a2c.errors import UserError

if TYPE_CHECKING:  # torch is slow to load
    from sc2a2c.agents.algorithms.base import Objective
    from sc2a2c.envs.spec import EnvSpec
    from sc2a2c.networks.base import Network

NetworkFactory = Callable[["EnvSpec"], "Network"]
Callback = Callable[[dict[str, float]], object]


@dataclasses.dataclass(frozen=True)
class UserCode:
    network: NetworkFactory | None = None
    algo: "type[Objective] | None" = None
    reward: Callable[..., Any] | None = None
    callback: Callback | None = None


NO_CODE = UserCode()


def network_factory(name: str) -> NetworkFactory | None:
    """What `--network module:Class` names; None without the flag."""
    if name.lower() == "unet":
        raise UserError(
            "a checkpoint knows its built-in network, so leave out --network. The shipped unet"
            " agents are called pretrained-unet."
        )
    return _import(name, "network") if name else None


def take_user_code(given: Mapping[str, Any]) -> tuple[dict[str, Any], UserCode]:
    """Splits flags or keywords into plain settings and the code that they name or are."""
    settings, code = dict(given), {}
    for part, label in (("network", "network_class"), ("algo", "algo_class"), ("reward", "reward")):
        value = settings.get(part)
        if part == "reward" and str(value).lower() in ("none", "off") and part in settings:
            settings[label] = ""
        elif callable(value):
            code[part], settings[label] = value, _name_of(value)
        elif isinstance(value, str) and (":" in value or (value and part == "reward")):
            code[part], settings[label] = _import(value, part), value
        elif value and value != "custom":
            settings.setdefault(label, "")  # a built-in one replaces what a config file recorded
    if "network" in code:
        settings["network"] = "custom"
    if "algo" in code:
        settings["algo"] = _built_in_base(code["algo"])
    return settings, UserCode(**code)


def _import(name: str, flag: str) -> Any:
    """`module:name`, where the module may be in the current folder, or `file.py:name`."""
    module, _, attribute = name.rpartition(":")
    if not module or not attribute:
        raise UserError(f"--{flag} takes module:name or file.py:name, not {name!r}")
    folder = Path.cwd()
    if module.endswith(".py"):
        if not (file := user_path(module)).is_file():
            raise UserError(f"--{flag} {name}: there is no file {file}")
        folder, module = file.absolute().parent, file.stem
    sys.path.insert(0, str(folder))
    try:
        found = functools.reduce(getattr, attribute.split("."), importlib.import_module(module))
    except Exception as error:  # the module is the user's, and may raise anything
        raise UserError(f"cannot import --{flag} {name}: {type(error).__name__}: {error}") from None
    finally:
        sys.path.remove(str(folder))
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # where a spawned worker finds it again
    if not callable(found):
        raise UserError(f"--{flag} {name} is not a class or a function")
    return found


def _name_of(code: Any) -> str:
    while isinstance(code, functools.partial):
        code = code.func
    named = code if hasattr(code, "__qualname__") else type(code)
    return f"{named.__module__}:{named.__qualname__}"


def _built_in_base(algo: Any) -> str:
    """The built-in algorithm that a run records: the nearest that it extends, or else A2C."""
    from sc2a2c.agents.algorithms.base import Objective

    if not (isinstance(algo, type) and issubclass(algo, Objective)):
        raise UserError("algo must be a name, or a subclass of sc2a2c.Objective such as sc2a2c.A2C")
    if missing := sorted(algo.__abstractmethods__):
        raise UserError(f"the algorithm {algo.__name__} must define {' and '.join(missing)}")
    names = {objective_class(name): name for name in ALGORITHMS}
    return next((names[base] for base in algo.__mro__ if base in names), "a2c")
