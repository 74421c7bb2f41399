"""Import names in a checkout, where agents/, envs/ and networks/ lie beside this package.

A wheel holds those folders inside the package, and needs nothing from this module.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

_ROOT = Path(__file__).parents[1]
_TOP_FOLDERS = ("sc2a2c.agents", "sc2a2c.envs", "sc2a2c.networks")


def find_top_folders() -> None:
    """Lets `sc2a2c.envs` and its two siblings import from the top of a checkout."""
    inside = Path(__file__).with_name("envs")  # an editable install links it, for mypy and editors
    if inside.is_symlink() or not inside.is_dir():
        sys.meta_path.insert(0, _TopFolderFinder())


class _TopFolderFinder:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [str(_ROOT)]) if name in _TOP_FOLDERS else None
