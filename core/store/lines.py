"""The bytes of a journal: a header line, then one line a transaction, each with its checksum."""

import json
import zlib
from typing import Any

Document = dict[str, Any]
Tables = dict[str, dict[str, Document]]
Operation = tuple[str, str, Document | None]
"""A table, an id, and the new document or None for its removal."""

_OPENING = b'{"crc":"%08x","ops":'
_BODY = len(_OPENING % 0)


def encode_header(version: int, generation: str) -> bytes:
    return json.dumps({"saidonce": "store", "format": version, "generation": generation}).encode() + b"\n"


def decode_format(header: bytes) -> int | None:
    """The format version that a header names, or None if it is no header."""
    try:
        version = json.loads(header)["format"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return version if isinstance(version, int) and version >= 1 else None


def encode(operations: list[Operation]) -> bytes:
    # ASCII escapes also carry the lone surrogates that stand for undecodable bytes in a path.
    body = json.dumps(operations, separators=(",", ":"), check_circular=False).encode()
    return _OPENING % zlib.crc32(body) + body + b"}\n"


def decode(line: bytes) -> list[Operation] | None:
    """The operations of one line, or None if it is damaged."""
    body = line.rstrip(b"\r\n")[_BODY:-1]
    if not body or line[:_BODY] != _OPENING % zlib.crc32(body):
        return None
    operations: list[Operation] = json.loads(body)
    return operations


def salvage(line: bytes) -> list[Operation]:
    """The whole transactions in a line whose neighbours ran into it, because damage took a line end."""
    found: list[Operation] = []
    for piece in line.split(_OPENING[:8])[1:]:
        text = (_OPENING[:8] + piece).decode("latin-1")
        try:
            end = json.JSONDecoder().raw_decode(text)[1]
        except (ValueError, RecursionError):
            continue
        found += decode(text[:end].encode("latin-1")) or []
    return found
