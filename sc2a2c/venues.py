"""Opens the back end that the settings name."""

import contextlib

from envs.interface import VecEnv
from envs.sc2.env import RealEnv
from envs.sc2.install import find_install
from envs.sc2.match import Match, plan_match
from envs.sim.env import SimEnv
from envs.sim.jit import announcing_compilation
from envs.sim.maps import find_map
from envs.sim.staggered import StaggeredEnv
from envs.sim.unit_data import SECOND
from envs.spec import EnvSpec
from sc2a2c.config import MAP_NAMES, Venue
from sc2a2c.progress import notify

_GAMES_PER_THREAD = 256  # with fewer, handing them out costs more than it saves


def open_env(
    venue: Venue,
    spec: EnvSpec,
    count: int,
    *,
    threads: int = 1,
    record: bool = False,
    stagger: bool = False,
) -> contextlib.closing[VecEnv]:
    """With `record`, the game keeps a replay of each episode. `stagger` is for the simulator."""
    env: VecEnv
    if venue.env == "sc2":
        match = match_for(venue)
        notify(f"Starting {count} game{'s' * (count > 1)}.")
        env = RealEnv(match, spec, count, timeout=venue.game_timeout, record=record, notify=notify)
    else:
        threads = max(1, min(threads, count // _GAMES_PER_THREAD))
        with announcing_compilation(announce_compilation):
            build = StaggeredEnv if stagger else SimEnv
            env = build(venue.map, spec, count, threads=threads, randomize=venue.randomize)
    return contextlib.closing(env)


def match_for(venue: Venue) -> Match:
    """Raises `GameError` if the game or the map is missing."""
    timer = round(find_map(venue.map).seconds * SECOND) if venue.map in MAP_NAMES else None
    players = {"race": venue.race, "opponent": venue.opponent, "difficulty": venue.difficulty}
    return plan_match(find_install(), venue.map, timer, **players)


def label(env_name: str, simulated: bool) -> str:
    """Where a score comes from."""
    if env_name == "sim":
        return "simulator"
    return "simulator, through pysc2" if simulated else "real game"


def announce_compilation() -> None:
    notify("Compiling the simulator. This takes up to a minute, the first time only.")
