"""Makes the records in which games are played."""

from collections.abc import Mapping
from typing import Any

from sc2a2c.envs.balance import BALANCES, DEFAULT_BALANCE
from sc2a2c.envs.names import match_name
from sc2a2c.envs.sim.guesses import GUESSES
from sc2a2c.envs.sim.maps.loading import load_map
from sc2a2c.envs.sim.maps.mini_game import MiniGame
from sc2a2c.envs.sim.pages import untouched_zeros
from sc2a2c.envs.sim.state import WORLD


def make_worlds(
    game_map: MiniGame,
    count: int,
    *,
    balance: str = DEFAULT_BALANCE,
    randomize: bool = False,
    guesses: Mapping[str, float] | None = None,
) -> Any:
    """`randomize` redraws the guesses for each episode; `guesses` fixes some, by name."""
    worlds = untouched_zeros(count, WORLD)
    load_map(worlds, game_map)
    worlds["balance"] = BALANCES[match_name(balance, BALANCES, "balance")]
    ranges = {g.name: (g.low, g.value, g.high) if randomize else (g.value,) * 3 for g in GUESSES}
    for name, value in (guesses or {}).items():
        ranges[match_name(name, ranges, "guessed constant")] = (value,) * 3
    worlds["guess_low"], worlds["guess_best"], worlds["guess_high"] = zip(
        *ranges.values(), strict=True
    )
    return worlds
