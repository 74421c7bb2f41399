"""The learning algorithms. Each file but base.py holds one, and `--algo` takes the file's name."""

import importlib
import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sc2a2c.agents.algorithms.base import Objective

# Listed without importing them, so that checking a flag does not wait for torch to load.
ALGORITHMS = tuple(file.name for file in pkgutil.iter_modules(__path__) if file.name != "base")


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
