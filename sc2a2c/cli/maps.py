"""`run.py maps`."""

from collections.abc import Sequence

from envs.sim.maps import MAPS
from sc2a2c.cli.parsing import parse


def run(arguments: Sequence[str]) -> int:
    parse(arguments, "maps", ())
    width = max(len(game.name) for game in MAPS)
    for game in MAPS:
        print(f"{game.name:{width}}  {game.seconds:3} s  {game.summary}")
    return 0
