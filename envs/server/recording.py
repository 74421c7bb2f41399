"""The stand-in's replays: the seed, and every request that changed the game.

They start with a line of text that says so, and the real game refuses them.
"""

import dataclasses
import json
import zlib
from typing import Any, Self

from sc2a2c.envs.spec import ARGUMENT
from sc2a2c.envs.tables import FUNCTION_IDS

SIZES = range(1, 513)  # of a layer
SIGNATURE = b"sc2a2c simulator replay, not a StarCraft II one\n"
FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 2**24
STEP, RESTART, ACT = "step", "restart", "act"


@dataclasses.dataclass
class Recording:
    map: str
    seed: int
    screen_size: int
    minimap_size: int
    loops: int = 0  # over all its episodes
    score: int = 0  # of the last
    # [STEP, loops], [RESTART] or [ACT, pysc2 function id, arguments]
    events: list[list[Any]] = dataclasses.field(default_factory=list)

    def to_bytes(self) -> bytes:
        text = json.dumps({"format_version": FORMAT_VERSION, **vars(self)}, separators=(",", ":"))
        return SIGNATURE + zlib.compress(text.encode())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises `ValueError` with the cause."""
        if not data.startswith(SIGNATURE):
            raise ValueError("it is not a replay of the sc2a2c simulator")
        unpacker = zlib.decompressobj()
        try:
            text = unpacker.decompress(data[len(SIGNATURE) :], MAX_UNPACKED_BYTES)
            if unpacker.unconsumed_tail:
                raise ValueError(f"it unpacks to over {MAX_UNPACKED_BYTES >> 20} MiB")
            if not unpacker.eof:
                raise ValueError("it is truncated")
            fields = json.loads(text)
            if (version := fields.pop("format_version")) != FORMAT_VERSION:
                raise ValueError(f"it has format version {version!r:.20}: upgrade sc2a2c")
            recording = cls(**fields)
        except (
            zlib.error,
            json.JSONDecodeError,
            RecursionError,
            KeyError,
            TypeError,
            AttributeError,
        ):
            raise ValueError("it is damaged") from None
        if not recording._is_well_formed():
            raise ValueError("it is damaged")
        return recording

    def _is_well_formed(self) -> bool:
        if [type(value) for value in vars(self).values()] != [str, *[int] * 5, list]:
            return False
        in_range = self.screen_size in SIZES and self.minimap_size in SIZES
        return (
            in_range
            and all(map(_is_count, (self.seed, self.loops)))
            and all(map(_is_event, self.events))
        )


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**32


def _is_event(event: Any) -> bool:
    match event:
        case ["restart"]:
            return True
        case ["step", loops]:
            return _is_count(loops)
        case ["act", int(function), list(arguments)]:
            are_counts = all(value == -1 or _is_count(value) for value in arguments)
            return (
                0 <= function < len(FUNCTION_IDS) and len(arguments) == len(ARGUMENT) and are_counts
            )
    return False
