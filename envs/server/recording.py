"""The stand-in's replays: how a match began, and every request that changed it.

They start with a line of text that says so, and the real game refuses them.
"""

import base64
import dataclasses
import json
import zlib
from typing import Any, Self

from google.protobuf.message import DecodeError

from sc2a2c.envs.balance import BALANCES, DEFAULT_BALANCE
from sc2a2c.envs.sc2.calls import write_action
from sc2a2c.envs.sc2.protocol import api
from sc2a2c.envs.spec import ARGUMENT, SCREEN_WIDTH

SIGNATURE = b"sc2a2c simulator replay, not a StarCraft II one\n"
FORMAT_VERSION = 3
MAX_UNPACKED_BYTES = 2**26
MAX_LOOPS = 2**24
STEP, RESTART, ACTION, DEBUG = "step", "restart", "action", "debug"
RIVAL_ACTION = "rival_action"
REQUESTS = {ACTION: api.RequestAction, RIVAL_ACTION: api.RequestAction, DEBUG: api.RequestDebug}

# (STEP, loops), (RESTART, 0), or one of REQUESTS with the serialised request.
Event = tuple[str, Any]


@dataclasses.dataclass(frozen=True)
class Setup:
    """All that decides a match, but for what the players do."""

    map: str
    seed: int
    scenario: str = ""  # the map's TOML, if it is not one of ours
    smac: bool = False  # it runs as SMAC's own maps do
    balance: str = DEFAULT_BALANCE
    disable_fog: bool = False
    bot_race: int = 0  # none
    bot_difficulty: int = 0
    options: bytes = b""  # the player's `InterfaceOptions`
    has_rival: bool = False  # a second player commands the enemy
    rival_options: bytes = b""
    stock_rival: bool = False  # its units are as the map has them, as on SMAC-Hard's maps
    # If the replay leaves out earlier episodes, what the world has kept of them.
    carried: dict = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class Recording:
    setup: Setup
    events: list = dataclasses.field(default_factory=list)
    score: int = 0  # of the last episode
    rules: str = ""  # a hash of the simulator's code
    outcomes: list = dataclasses.field(default_factory=list)  # a checksum of each episode's end

    @property
    def loops(self) -> int:
        """Over all its episodes."""
        return sum(loops for kind, loops in self.events if kind == STEP)

    def to_bytes(self) -> bytes:
        fields = {"format_version": FORMAT_VERSION, **vars(self), "setup": vars(self.setup)}
        text = json.dumps(
            fields, separators=(",", ":"), default=lambda data: base64.b64encode(data).decode()
        )
        return SIGNATURE + zlib.compress(text.encode())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises `ValueError` with the cause."""
        text = _unpack(data)
        try:
            fields = json.loads(text)
            version = fields.pop("format_version")
            if version in range(1, FORMAT_VERSION + 1):
                return cls(**(_read_format_1 if version == 1 else _read)(fields))
        except (ValueError, RecursionError, LookupError, TypeError, AttributeError, DecodeError):
            raise ValueError("it is damaged") from None
        raise ValueError(f"it has format version {version!r:.20}: upgrade sc2a2c")


def _unpack(data: bytes) -> bytes:
    if not data.startswith(SIGNATURE):
        raise ValueError("it is not a replay of the sc2a2c simulator")
    unpacker = zlib.decompressobj()
    try:
        text = unpacker.decompress(data[len(SIGNATURE) :], MAX_UNPACKED_BYTES)
    except zlib.error:
        raise ValueError("it is damaged") from None
    if unpacker.unconsumed_tail:
        raise ValueError(f"it unpacks to over {MAX_UNPACKED_BYTES >> 20} MiB")
    if not unpacker.eof:
        raise ValueError("it is truncated")
    return text


def _read(fields: dict[str, Any]) -> dict[str, Any]:
    """Format 2 has nothing of a second player."""
    encoded = {"rival_options": ""} | fields["setup"]
    options = {name: base64.b64decode(encoded[name]) for name in ("options", "rival_options")}
    for serialised in options.values():
        api.InterfaceOptions.FromString(serialised)
    events = [(k, base64.b64decode(v) if k in REQUESTS else v) for k, v in fields["events"]]
    setup = Setup(**fields["setup"] | options)
    return _checked(fields | {"setup": setup, "events": events})


def _read_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """It has two square resolutions, pysc2 function calls for actions, and no hash of the rules."""
    screen, minimap = fields["screen_size"], fields["minimap_size"]
    _require(screen > 0 and minimap > 0)
    options = api.InterfaceOptions()
    layers = options.feature_layer
    layers.width, layers.resolution.x, layers.resolution.y = SCREEN_WIDTH, screen, screen
    layers.minimap_resolution.x = layers.minimap_resolution.y = minimap
    events: list[Event] = []
    for kind, *details in fields["events"]:
        if kind == "act":
            function, arguments = details
            size = minimap if arguments[ARGUMENT.minimap] >= 0 else screen
            request = api.RequestAction(actions=[write_action(function, arguments, size)])
            events.append((ACTION, request.SerializeToString()))
        else:
            events.append((kind, details[0] if kind == STEP else 0))
    setup = Setup(fields["map"], fields["seed"], options=options.SerializeToString())
    return _checked({"setup": setup, "events": events, "score": fields["score"]})


def _checked(fields: dict[str, Any]) -> dict[str, Any]:
    recording = Recording(**fields)
    setup = recording.setup
    for record in (recording, setup):
        _require(all(type(getattr(record, f.name)) is f.type for f in dataclasses.fields(record)))
    _require(setup.has_rival or all(kind != RIVAL_ACTION for kind, _ in recording.events))
    _require(setup.balance in BALANCES and 0 <= setup.seed < 2**32)
    _require(0 <= setup.bot_race <= 4 and 0 <= setup.bot_difficulty <= api.CheatInsane)
    _require(all(type(value) is int and 0 <= value < 2**64 for value in setup.carried.values()))
    _require(all(v < 2**31 for k, v in setup.carried.items() if k != "random_state"))
    for kind, detail in recording.events:
        if kind in REQUESTS:
            REQUESTS[kind].FromString(detail)
        else:
            _require(kind in (STEP, RESTART) and type(detail) is int and detail >= 0)
    _require(recording.loops <= MAX_LOOPS)
    return fields


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError
