"""Import names in a checkout, where agents/, envs/ and networks/ lie beside this package.

A wheel holds those folders inside the package, and needs nothing from this module.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

_ROOT = Path(__file__).parents[1]
_TOP_FOLDERS = ("sc2a2c.agents", "sc2a2c.envs", "sc2a2c.networks")
# Modules that earlier docs showed under `envs.`, and that have moved since.
_MOVED = {
    "envs.sim.chance": "envs.sim.rng",
    "envs.sim.population": "envs.sim.units.population",
    "envs.sim.scenario": "envs.sim.sandbox",
    "envs.sim.unit_data": "envs.sim.units.kinds",
}


def find_top_folders() -> None:
    """Lets `sc2a2c.envs` and its two siblings import from the top of a checkout."""
    inside = Path(__file__).with_name("envs")  # an editable install links it, for mypy and editors
    if inside.is_symlink() or not inside.is_dir():
        sys.meta_path.insert(0, _TopFolderFinder())


def alias_envs() -> None:
    """Makes `envs.spec` the very module that `sc2a2c.envs.spec` is, and so on."""
    sys.meta_path.insert(0, _EnvsAlias())
    sys.modules["envs"] = importlib.import_module("sc2a2c.envs")


class _TopFolderFinder:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [str(_ROOT)]) if name in _TOP_FOLDERS else None


class _EnvsAlias:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        is_alias = name.startswith("envs.") or name.removeprefix("sc2a2c.") in _MOVED
        return ModuleSpec(name, self) if is_alias else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__.removeprefix("sc2a2c.")
        sys.modules[module.__name__] = importlib.import_module(f"sc2a2c.{_MOVED.get(name, name)}")
