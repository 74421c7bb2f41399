"""`run.py install-sim`."""

import os
from collections.abc import Sequence

from sc2a2c.cli.parsing import parse, shell_words
from sc2a2c.config.schema import MAP_NAMES
from sc2a2c.envs.server.game import Game
from sc2a2c.envs.server.installation import install
from sc2a2c.envs.sim.jit import announcing_compilation
from sc2a2c.errors import UserError
from sc2a2c.training.environments import announce_compilation


def run(arguments: Sequence[str]) -> int:
    _, paths = parse(arguments, "install-sim DIR", (), most_paths=1)
    if not paths:
        raise UserError("say which folder to write, as in: install-sim ~/sc2-simulator")
    folder = paths[0].absolute()
    try:
        install(folder, MAP_NAMES)
    except OSError as error:
        raise UserError(
            f"cannot write {folder}: {error.strerror}. Choose another folder."
        ) from None
    with announcing_compilation(announce_compilation):  # now, rather than in every game at once
        Game(MAP_NAMES[0], 0, 1, 1)
    print(f"{folder} now stands in for the game. Scores from it are simulator scores. To use it:")
    print(f'set "SC2PATH={folder}"' if os.name == "nt" else f"export SC2PATH={shell_words(folder)}")
    return 0
