"""Opens the back end that the settings name."""

import contextlib
from typing import Any

from sc2a2c.config.schema import MAP_NAMES, EnvConfig
from sc2a2c.envs.errors import GameError
from sc2a2c.envs.interface import VecEnv
from sc2a2c.envs.jit import announcing_compilation
from sc2a2c.envs.sc2.env import RealEnv
from sc2a2c.envs.sc2.install import Install, build_warnings, find_install
from sc2a2c.envs.sc2.match import Match, plan_match
from sc2a2c.envs.server.installation import install, is_outdated
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.sim.maps import find_map
from sc2a2c.envs.sim.staggered import StaggeredEnv
from sc2a2c.envs.sim.units.kinds import SECOND
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.system.console import notify

_ENVS_PER_THREAD = 256  # with fewer, handing them out costs more than it saves


def open_env(
    env_config: EnvConfig,
    spec: EnvSpec,
    count: int,
    *,
    threads: int = 1,
    record: bool = False,
    stagger: bool = False,
) -> contextlib.closing[VecEnv]:
    """With `record`, the game keeps a replay of each episode. `stagger` is for the simulator."""
    env: VecEnv
    if env_config.env == "sc2":
        match = match_for(env_config)
        notify(f"Starting {count} game{'s' * (count > 1)}.")
        env = RealEnv(
            match, spec, count, timeout=env_config.game_timeout, record=record, notify=notify
        )
    else:
        threads = max(1, min(threads, count // _ENVS_PER_THREAD))
        with announcing_compilation(announce_compilation):
            build = StaggeredEnv if stagger else SimEnv
            rules: dict[str, Any] = {
                "randomize": env_config.randomize,
                "balance": env_config.balance,
            }
            env = build(env_config.game_map, spec, count, threads=threads, **rules)
    return contextlib.closing(env)


def match_for(env_config: EnvConfig) -> Match:
    """Raises `GameError` if the game or the map is missing."""
    timer = None
    if env_config.is_simulated_map:
        timer = round(find_map(env_config.game_map).seconds * SECOND)
    players = {
        "race": env_config.race,
        "opponent": env_config.opponent,
        "difficulty": env_config.difficulty,
    }
    return plan_match(find_game(), env_config.game_map, timer, **players)


def find_game() -> Install:
    """The game, or its stand-in, which is renewed if an earlier release wrote it."""
    found = find_install()
    if found.is_stand_in and is_outdated(found.folder):
        try:
            install(found.folder, MAP_NAMES)
        except OSError as error:
            raise GameError(
                f"the stand-in in {found.folder} is from an earlier release, and cannot be renewed:"
                f" {error.strerror}. Write a new one with the install-sim command."
            ) from None
        notify(f"Renewed the stand-in in {found.folder}, which an earlier release wrote.")
    return found


def game_warnings(balance: str | None) -> list[str]:
    """What is amiss with the installed game's build, for an agent trained for `balance`."""
    return build_warnings(find_game(), balance)


def can_be_won(env_config: EnvConfig) -> bool:
    """Only the game knows the rules of a map that the simulator lacks, so it may report a win."""
    return not env_config.is_simulated_map or find_map(env_config.game_map).can_be_won


def label(env_name: str, simulated: bool) -> str:
    """Where a score comes from."""
    if env_name == "sim":
        return "simulator"
    return "simulator, through pysc2" if simulated else "real game"


def announce_compilation() -> None:
    notify("Compiling the simulator. This takes a minute or two, the first time only.")
