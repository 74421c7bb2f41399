"""The agents for each mini-game: checkpoints without an optimiser, which the benchmarks train."""

from pathlib import Path

from sc2a2c.config.game import MAP_NAMES
from sc2a2c.errors import UserError

# By the name that a user gives: the folder that holds them.
SHIPPED_AGENTS = {"pretrained": ".", "pretrained-unet": "unet"}


def pretrained_path(map_name: str, agent: str = "pretrained") -> Path:
    if not map_name:
        raise UserError(
            "say which map's pretrained agent, with --map or map=. The choices are"
            f" {', '.join(MAP_NAMES)}."
        )
    if map_name not in MAP_NAMES:
        raise UserError(f"{map_name} has no pretrained agent. These do: {', '.join(MAP_NAMES)}.")
    return Path(__file__).parent / SHIPPED_AGENTS[agent] / f"{map_name}.pt"
