"""The learning algorithms. `--algo` takes the name of the file that holds one."""

import importlib
import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sc2a2c.agents.algorithms.base import Objective

_SHARED = ("base", "losses", "settings")
# Listed without importing them, so that checking a flag does not wait for torch to load.
ALGORITHMS = tuple(file.name for file in pkgutil.iter_modules(__path__) if file.name not in _SHARED)


def objective_class(algo: str) -> "type[Objective]":
    """The one subclass of `Objective` that the algorithm's file defines."""
    from sc2a2c.agents.algorithms.base import Objective

    module = importlib.import_module(f"{__name__}.{algo}")
    (found,) = (
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, Objective)
        and value.__module__ == module.__name__
    )
    return found
