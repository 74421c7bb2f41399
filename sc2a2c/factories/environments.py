"""Opens the back end that the settings name."""

import contextlib
from typing import Any

from sc2a2c.config.game import MAP_NAMES, GameSettings
from sc2a2c.envs.duel.duel import Duel
from sc2a2c.envs.errors import GameError
from sc2a2c.envs.generated.env import GeneratedEnv, GeneratedTeamEnv
from sc2a2c.envs.interface import VecEnv
from sc2a2c.envs.jit import announcing_compilation
from sc2a2c.envs.sc2.env import RealEnv
from sc2a2c.envs.sc2.install import Install, build_warnings, find_install
from sc2a2c.envs.sc2.match import Match, plan_match
from sc2a2c.envs.sc2.smac_game import SmacMatch, plan_smac_match
from sc2a2c.envs.server.installation import install, is_outdated
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.sim.maps import find_map
from sc2a2c.envs.sim.staggered import StaggeredEnv
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.sim.units.traits import SECOND
from sc2a2c.envs.smac.env import TeamEnv
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.errors import UserError
from sc2a2c.system.console import notify
from sc2a2c.system.cores import local_size, usable_cores

# With fewer, handing them out costs more than it saves.
_ENVS_PER_THREAD, _DRAWN_ENVS_PER_THREAD = 256, 16
_FEWEST_EPISODES, _MOST_EPISODES = 16, 100


def open_env(
    game: GameSettings,
    spec: EnvSpec,
    count: int,
    *,
    threads: int = 1,
    record: bool = False,
    stagger: bool = False,
    weaken_enemy: bool = False,
    curriculum: bool = False,
) -> contextlib.closing[VecEnv]:
    """With `record`, the game keeps a replay of each episode.

    The other options are the simulator's. `threads` is 0 for this process's share of the cores.
    """
    if game.has_rival:
        raise UserError("only train, eval and play take an agent as the opponent")
    env: VecEnv
    if game.env == "sc2":
        match = match_for(game)
        notify(f"Starting {count} game{'s' * (count > 1)}.")
        env = RealEnv(match, spec, count, timeout=game.game_timeout, record=record, notify=notify)
    else:
        most = count // (_DRAWN_ENVS_PER_THREAD if spec.screen_layers else _ENVS_PER_THREAD)
        threads = max(1, min(threads or usable_cores() // local_size(), most))
        rules: dict[str, Any] = {"randomize": game.randomize, "balance": game.balance}
        with announcing_compilation(announce_compilation):
            if game.is_generated and spec.team:
                env = GeneratedTeamEnv(spec, count, adapts=curriculum, **rules)
            elif game.is_generated:
                env = GeneratedEnv(spec, count, adapts=curriculum, threads=threads, **rules)
            elif spec.team:
                rules |= {"stagger": stagger, "weaken_enemy": weaken_enemy}
                env = TeamEnv(game.fight, spec, count, **rules)
            else:
                build = StaggeredEnv if stagger else SimEnv
                env = build(game.game_map, spec, count, threads=threads, **rules)
    return contextlib.closing(env)


def open_duel(
    game: GameSettings, specs: tuple[EnvSpec, EnvSpec], count: int, *, swaps_sides: bool = False
) -> Duel:
    rules: dict[str, Any] = {"randomize": game.randomize, "balance": game.balance}
    with announcing_compilation(announce_compilation):
        duel = Duel(game.duel, specs, count, swaps_sides=swaps_sides, **rules)
        duel.reset(0)
    return duel


def match_for(game: GameSettings) -> Match | SmacMatch:
    """Raises `GameError` if the game or the map is missing."""
    if game.is_generated:
        raise UserError("generated scenarios are only on the simulator: leave out --env sc2")
    if game.by_units:
        return plan_smac_match(find_game(), game.map)
    timer = None
    if game.is_simulated_map:
        timer = round(find_map(game.game_map).seconds * SECOND)
    players = {
        "race": game.race,
        "opponent": game.opponent,
        "difficulty": game.difficulty,
    }
    return plan_match(find_game(), game.game_map, timer, **players)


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


def can_be_won(game: GameSettings) -> bool:
    """Only the game knows the rules of a map that the simulator lacks, so it may report a win."""
    return game.has_rival or not game.is_simulated_map or find_map(game.game_map).can_be_won


def kill_points(game: GameSettings) -> dict[int, float]:
    """By type id, for those whose death scores. They are not known on a map of the game's own."""
    if not game.is_simulated_map:
        return {}
    pairs = zip(KINDS, find_map(game.game_map).score.kill.by_kind, strict=True)
    return {int(kind.type_id): float(points) for kind, points in pairs if points > 0}


def episodes_within(steps: int, game: GameSettings, step_loops: int) -> int:
    """How many of a simulated map's take no more steps than that, within what a mean needs."""
    longest = find_map(game.game_map).seconds * SECOND / step_loops
    return min(max(int(steps / longest), _FEWEST_EPISODES), _MOST_EPISODES)


def label(env_name: str, simulated: bool) -> str:
    """Where a score comes from."""
    if env_name == "sim":
        return "simulator"
    return "simulator, through pysc2" if simulated else "real game"


def announce_compilation() -> None:
    notify("Compiling the simulator. This takes about a minute, the first time only.")
