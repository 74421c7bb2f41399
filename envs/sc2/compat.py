"""Makes pysc2 4.0.0 work on current Python and protobuf, without editing any installed file.

`with-sim` loads this file by its path into other people's programs, whose Python may be as old as
3.7. So it imports nothing of ours, and each fix imports only the library that it is for.
"""

from __future__ import annotations

import ast
import functools
import importlib
import importlib.util
import os
import sys
import types
from pathlib import Path
from typing import Any

STAND_IN_MARKER = "sc2a2c-simulator.json"
SCENARIO_SUFFIX = ".toml"
# Each comes after those that it imports.
_PROTOCOL = ("common", "data", "debug", "error", "raw", "query", "score", "spatial", "ui", "sc2api")


@functools.lru_cache(maxsize=1)
def fix_pysc2() -> None:
    """Call before the first pysc2 import of a process. Later calls do nothing."""
    fix_protocol()
    fix_palette()
    accept_scenario_files()
    default_the_flags()


def default_the_flags() -> None:
    """pysc2 reads absl's flags, which raises in a program that has not parsed any."""
    from absl import flags

    if not flags.FLAGS.is_parsed():
        flags.FLAGS.mark_as_parsed()


def fix_protocol() -> None:
    from google import protobuf

    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    _bypass_proxies_for_the_game()
    if not protobuf.__version__.startswith("3."):
        for name in _PROTOCOL:
            _load_protocol_module(f"{name}_pb2")


def _bypass_proxies_for_the_game() -> None:
    """pysc2's websocket client would send even a loopback connection through `http_proxy`."""
    exempt = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    has_proxy = any(name.lower() == "http_proxy" for name in os.environ)
    if has_proxy and not {"127.0.0.1", "*"} & set(exempt.replace(" ", "").split(",")):
        os.environ["no_proxy"] = f"{exempt},127.0.0.1".lstrip(",")


def _load_protocol_module(name: str) -> None:
    """Build a module from its descriptor, since protobuf 4 and later refuse to run its source."""
    from google.protobuf import descriptor_pool
    from google.protobuf.internal import builder

    full_name = f"s2clientprotocol.{name}"
    importlib.import_module("s2clientprotocol")  # under with-sim, this loads them all
    if full_name in sys.modules:
        return
    spec = importlib.util.find_spec(full_name)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"{full_name} is missing: reinstall s2clientprotocol")
    serialized = _serialized_descriptor(Path(spec.origin).read_text(encoding="utf-8"))
    if serialized is None:
        importlib.import_module(full_name)
        return
    module = importlib.util.module_from_spec(spec)
    descriptor = descriptor_pool.Default().AddSerializedFile(serialized)
    vars(module)["DESCRIPTOR"] = descriptor
    builder.BuildMessageAndEnumDescriptors(descriptor, vars(module))
    builder.BuildTopDescriptorsAndMessages(descriptor, full_name, vars(module))
    sys.modules[full_name] = module
    setattr(sys.modules["s2clientprotocol"], name, module)


def _serialized_descriptor(source: str) -> bytes | None:
    """The literal given as `serialized_pb`; None for a module from a modern protoc."""
    for line in source.splitlines():
        if line.lstrip().startswith("serialized_pb="):
            for node in ast.walk(ast.parse(line.strip())):
                if isinstance(node, ast.Constant) and isinstance(node.value, bytes):
                    return node.value
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    return node.value.encode("latin-1")
    return None


def fix_palette() -> None:
    """pysc2's own calls `random.shuffle` in a way that Python 3.11 dropped. Colours only."""
    import numpy as np

    colors: Any = importlib.import_module("pysc2.lib.colors")

    def shuffled_hue(scale: int) -> np.ndarray:
        return np.random.default_rng(0).permutation(colors.smooth_hue_palette(scale))

    colors.shuffled_hue = shuffled_hue


def accept_scenario_files() -> None:
    """Lets the path of a scenario file stand wherever pysc2 takes a map's name."""
    maps: Any = importlib.import_module("pysc2.maps")
    get_by_name = maps.get

    class ScenarioFile(maps.lib.Map):
        players, score_index, step_mul, game_steps_per_episode = 1, 0, 8, 0

        def __init__(self, file: Path) -> None:
            self._file = file

        @property
        def name(self) -> str:
            return self._file.stem

        @property
        def path(self) -> str:
            return self._file.name

        def data(self, run_config: Any) -> bytes:
            if not Path(run_config.data_dir, STAND_IN_MARKER).exists():
                raise ValueError(f"The real game cannot play {self._file}: use with-sim.")
            return self._file.read_bytes()

    def get(map_name: Any) -> Any:
        is_path = isinstance(map_name, (str, os.PathLike))
        if is_path and os.fspath(map_name).lower().endswith(SCENARIO_SUFFIX):
            return ScenarioFile(Path(map_name).expanduser().resolve(strict=True))
        return get_by_name(map_name)

    maps.get = get


def import_without_renderer() -> Any:
    """`pysc2.env.sc2_env` without pygame, sk-video and SciPy: 40 MB a process instead of 126."""
    fix_pysc2()
    name = "pysc2.lib.renderer_human"
    sys.modules.setdefault(name, types.ModuleType(name))
    return importlib.import_module("pysc2.env.sc2_env")
