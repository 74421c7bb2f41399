"""Reads what an `.SC2Replay` says of itself, without the game."""

import bz2
import dataclasses
import io
import json
import zlib
from pathlib import Path, PureWindowsPath
from typing import Any

import mpyq

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.sc2.install import STAND_IN_BUILD, STAND_IN_NAME
from sc2a2c.envs.server.recording import SIGNATURE, Recording

MAX_REPLAY_BYTES = 2**26
_MAX_METADATA_BYTES = 2**16
_MOST_TABLE_ENTRIES = 1024
_MPQ_MAGIC = b"MPQ\x1b"
_UNPACKERS: dict[int, Any] = {2: zlib.decompressobj, 16: bz2.BZ2Decompressor}
_BLOB, _STRUCT, _BYTE, _NUMBER = 2, 5, 6, 9  # tags of Blizzard's versioned encoding
_LOOPS_FIELD = 3


@dataclasses.dataclass(frozen=True)
class ReplayFile:
    data: bytes
    map: str
    version: str
    build: int
    loops: int  # over all its episodes
    data_version: str = ""
    recording: Recording | None = None  # if it is the stand-in's

    @property
    def simulated(self) -> bool:
        return self.recording is not None


def read_replay_file(path: Path) -> ReplayFile:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_REPLAY_BYTES + 1)
    except OSError as error:
        raise GameError(f"cannot read the replay {path}: {error.strerror}") from None
    if len(data) > MAX_REPLAY_BYTES:
        raise GameError(f"{path} is over the limit of {MAX_REPLAY_BYTES >> 20} MiB for a replay")
    if data.startswith(SIGNATURE):
        try:
            ours = Recording.from_bytes(data)
        except ValueError as cause:
            raise GameError(f"cannot read the replay {path}: {cause}") from None
        return ReplayFile(data, ours.setup.map, STAND_IN_NAME, STAND_IN_BUILD, ours.loops, "", ours)
    if not data.startswith(_MPQ_MAGIC):
        raise GameError(f"{path} is not a replay")
    try:
        return _read_archive(data)
    except Exception:  # mpyq checks nothing, so a damaged file can raise anything
        raise GameError(f"{path} is truncated or damaged, or older than game 3.16") from None


class _Archive(mpyq.MPQArchive):
    def read_table(self, table_type: str) -> Any:
        if self.header[f"{table_type}_table_entries"] > _MOST_TABLE_ENTRIES:
            raise ValueError("the table is too long")
        return super().read_table(table_type)

    def read_small_file(self, name: str) -> bytes:
        """mpyq's own would unpack without a limit."""
        block = self.block_table[self.get_hash_table_entry(name).block_table_index]
        self.file.seek(self.header["offset"] + block.offset)
        stored = self.file.read(min(block.archived_size, _MAX_METADATA_BYTES))
        if block.size <= block.archived_size:
            return stored
        return _UNPACKERS[stored[0]]().decompress(stored[1:], _MAX_METADATA_BYTES)


def _read_archive(data: bytes) -> ReplayFile:
    archive = _Archive(io.BytesIO(data), listfile=False)
    about = json.loads(archive.read_small_file("replay.gamemetadata.json"))
    return ReplayFile(
        data,
        map=PureWindowsPath(about.get("MapName") or "").stem or str(about["Title"]),
        version=str(about["GameVersion"]),
        build=int(about["BaseBuild"].removeprefix("Base")),
        loops=read_loops(archive.header["user_data_header"]["content"][:_MAX_METADATA_BYTES]),
        data_version=str(about.get("DataVersion", "")),
    )


def read_loops(header: bytes) -> int:
    """s2protocol would read this, but it cannot be imported on Python 3.12."""
    return int(_read_value(io.BytesIO(header))[_LOOPS_FIELD])


def _read_value(stream: io.BytesIO) -> Any:
    tag = stream.read(1)[0]
    if tag == _STRUCT:
        fields = {}
        for _ in range(_read_number(stream)):
            key = _read_number(stream)
            fields[key] = _read_value(stream)
            if key == _LOOPS_FIELD and isinstance(fields.get(0), bytes):
                break  # the outermost, and what follows varies with the version
        return fields
    if tag == _BLOB:
        return stream.read(_read_number(stream))
    if tag == _BYTE:
        return stream.read(1)[0]
    if tag == _NUMBER:
        return _read_number(stream)
    raise ValueError(f"unknown tag {tag}")


def _read_number(stream: io.BytesIO) -> int:
    """Seven bits a byte, lowest first, with the sign in the lowest bit."""
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return -(value >> 1) if value & 1 else value >> 1
    raise ValueError("the number is too long")
