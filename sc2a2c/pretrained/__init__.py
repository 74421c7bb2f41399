"""An agent for each mini-game: checkpoints without an optimiser, from `benchmarks/scores.py`."""

from pathlib import Path

from sc2a2c.config.game import MAP_NAMES
from sc2a2c.errors import UserError


def pretrained_path(map_name: str) -> Path:
    if not map_name:
        raise UserError(
            "say which map's pretrained agent, with --map or map=. The choices are"
            f" {', '.join(MAP_NAMES)}."
        )
    if map_name not in MAP_NAMES:
        raise UserError(f"{map_name} has no pretrained agent. These do: {', '.join(MAP_NAMES)}.")
    return Path(__file__).with_name(f"{map_name}.pt")
