"""`run.py install-sim`."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path

from sc2a2c.cli.parsing import parse, shell_words
from sc2a2c.envs.balance import BALANCES, DEFAULT_BALANCE
from sc2a2c.envs.jit import announcing_compilation
from sc2a2c.envs.server.game import Game
from sc2a2c.envs.server.installation import install
from sc2a2c.envs.sim.maps import MAPS
from sc2a2c.errors import UserError
from sc2a2c.factories.environments import announce_compilation
from sc2a2c.option import option


@dataclasses.dataclass(frozen=True)
class StandInFlags:
    balance: str = option(
        DEFAULT_BALANCE, "The game version whose unit numbers it plays with.", choices=BALANCES
    )


def run(arguments: Sequence[str]) -> int:
    (given,), paths = parse(arguments, "install-sim DIR [flags]", (StandInFlags,), most_paths=1)
    if not paths:
        raise UserError("say which folder to write, as in: install-sim ~/sc2-simulator")
    folder = paths[0].absolute()
    write_stand_in(folder, StandInFlags(**given))
    print(f"{folder} now stands in for the game. Scores from it are simulator scores. To use it:")
    print(f'set "SC2PATH={folder}"' if os.name == "nt" else f"export SC2PATH={shell_words(folder)}")
    return 0


def write_stand_in(folder: Path, flags: StandInFlags) -> None:
    try:
        install(folder, [game.name for game in MAPS], flags.balance)
    except OSError as error:
        raise UserError(
            f"cannot write {folder}: {error.strerror}. Choose another folder."
        ) from None
    with announcing_compilation(announce_compilation):  # now, rather than in every game at once
        Game(MAPS[0].name, 0, 1, 1).compile()
