"""`run.py maps`."""

import textwrap
from collections.abc import Sequence

from sc2a2c.cli.parsing import parse
from sc2a2c.envs.sc2.match import MAP_SUFFIX, PYSC2_MAPS
from sc2a2c.envs.sim.maps import MAPS


def run(arguments: Sequence[str]) -> int:
    parse(arguments, "maps", ())
    width = max(len(game.name) for game in MAPS)
    for game in MAPS:
        print(f"{game.name:{width}}  {game.seconds:3} s  {game.summary}")
    print(f"\nWith --env sc2, also a {MAP_SUFFIX} file, or one of pysc2's melee maps:")
    melee = sorted(name for name, known in PYSC2_MAPS.items() if known.players > 1)
    print(textwrap.fill(", ".join(melee), 100))
    return 0
