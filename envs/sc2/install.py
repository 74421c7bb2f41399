"""Finds the game where pysc2 will look for it, and says what is missing before any launch."""

import dataclasses
import os
import sys
from pathlib import Path

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.sc2.protocol import run_configs, sc_process

STAND_IN_NAME = "sc2a2c simulator"
STAND_IN_MARKER = "sc2a2c-simulator.json"
STAND_IN_VERSION, STAND_IN_BUILD = "4.10.0", 75689  # whose rules it follows
OLDEST_ADVISED_BUILD = 75689
MINI_GAMES_URL = "https://github.com/deepmind/pysc2/releases/download/v1.2/mini_games.zip"
_EXECUTABLES = {"win32": "SC2_x64.exe", "darwin": "SC2.app/Contents/MacOS/SC2"}
_HOW_TO_GET_IT = (
    "Install it as docs/real-game.md describes, and set SC2PATH to its folder. Without the game,"
    " use --env sim, or make a stand-in with the install-sim command."
)


@dataclasses.dataclass(frozen=True)
class Install:
    folder: Path
    build: int  # the newest, which pysc2 runs

    @property
    def is_stand_in(self) -> bool:
        return self.build == STAND_IN_BUILD and (self.folder / STAND_IN_MARKER).exists()

    @property
    def version(self) -> str:
        known = [v for v in run_configs.lib.VERSIONS.values() if v.build_version == self.build]
        return f"{known[0].game_version}, build {self.build}" if known else f"build {self.build}"


def find_install() -> Install:
    try:
        config = run_configs.get()
    except (FileNotFoundError, NotADirectoryError) as error:
        raise GameError(
            f"StarCraft II is not installed in {Path(error.filename).parent}: it has no Versions"
            f" folder. {_HOW_TO_GET_IT}"
        ) from None
    except (sc_process.SC2LaunchError, OSError, ValueError) as error:
        raise GameError(f"StarCraft II cannot be used: {error}. {_HOW_TO_GET_IT}") from None
    finally:
        _keep_the_games_libraries_to_itself()
    install = Install(Path(config.data_dir).absolute(), config.version.build_version)
    executable = executable_in(install.folder, install.build)
    if not executable.is_file():
        raise GameError(f"the game's program {executable} is missing: repair or reinstall the game")
    if not os.access(executable, os.X_OK):
        raise GameError(f"the game's program {executable} is not executable: run chmod +x on it")
    return install


def _keep_the_games_libraries_to_itself() -> None:
    """pysc2 adds them to the path of every later child, behind the back of `os.environ`."""
    if (path := os.environ.get("LD_LIBRARY_PATH")) is None:
        os.unsetenv("LD_LIBRARY_PATH")
    else:
        os.putenv("LD_LIBRARY_PATH", path)


def executable_in(folder: Path, build: int) -> Path:
    return folder / "Versions" / f"Base{build:05d}" / _EXECUTABLES.get(sys.platform, "SC2_x64")
