"""Reads the TOML files that users write, however their editor saved them."""

import codecs
import io
import tomllib
from pathlib import Path
from typing import Any

MAX_BYTES = 2**18


def read_text(path: Path, what: str) -> str:
    """`what` names the kind of file. Raises `ValueError` with the cause."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ValueError(f"cannot read the {what} file {path}: {error.strerror}") from None
    return decode_text(data, str(path), what)


def decode_text(data: bytes, source: str, what: str) -> str:
    """With any line ends. Raises `ValueError`, naming the `source`."""
    if len(data) > MAX_BYTES:
        raise ValueError(f"{source} is over the limit of {MAX_BYTES // 1024} KiB for a {what}")
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-16" if is_utf16 else "utf-8-sig").read()
    except UnicodeDecodeError:
        raise ValueError(f"{source} is not UTF-8 or UTF-16 text: save it as UTF-8") from None


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """Raises `ValueError`, naming the `source`."""
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{source} is not valid TOML: {error}") from None
