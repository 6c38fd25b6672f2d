"""Bytes to JSON records, and values out of records whose shape nobody promises."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from .. import clock

Record = dict[str, Any]

UNDECODABLE = (msgspec.DecodeError, ValueError, RecursionError)

_MOST_FALSE_STARTS = 64
_OPENING = re.compile(r'\{\s{0,64}"')
_SPACE = re.compile(r"[\s\ufeff]*")
_BETWEEN_NULS = re.compile(r"[^\0]+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", re.ASCII)
_lenient = json.JSONDecoder(strict=False)


def decode_line(line: bytes) -> tuple[list[Record], bool]:
    """The records on a line, and whether that was all of it."""
    try:
        return _records_in(msgspec.json.decode(line))
    except UNDECODABLE:
        pass  # msgspec refuses a lone surrogate, which the standard library takes
    try:
        text, whole = line.decode(), b"\0" not in line
    except UnicodeDecodeError:
        text, whole = line.decode(errors="replace"), False
    records: list[Record] = []
    for piece in _BETWEEN_NULS.finditer(text):
        found, intact = _salvage(piece[0])
        records += found
        whole &= intact
    return records, whole


def decode_document(content: bytes) -> list[Record] | None:
    """The records of a file that is one JSON value; None if it is not."""
    try:
        return _records_in(_lenient.decode(content.decode("utf-8-sig", "replace")))[0]
    except UNDECODABLE:
        return None


def _records_in(value: object) -> tuple[list[Record], bool]:
    values = value if isinstance(value, list) else [value]
    records = [each for each in values if isinstance(each, dict)]
    return records, len(records) == len(values)


def _salvage(text: str) -> tuple[list[Record], bool]:
    """The whole records at the start and at the end of a spliced line.

    One in the middle is more likely a part of a record that was cut, such as a subagent's prompt, so it is left.
    """
    leading, position = _run(text, 0)
    if position == len(text):
        return leading, True
    false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (opening := _OPENING.search(text, position + 1)):
        trailing, position = _run(text, opening.start())
        if position == len(text):
            return leading + trailing, False
        false_starts += not trailing
    return leading, False


def _run(text: str, position: int) -> tuple[list[Record], int]:
    """The records that follow one another from `position`, and where they stop."""
    records = []
    while True:
        if space := _SPACE.match(text, position):
            position = space.end()
        if not text.startswith("{", position):
            return records, position
        try:
            record, position = _lenient.raw_decode(text, position)
        except UNDECODABLE:
            return records, position
        records.append(record)


def at(value: Any, *keys: str) -> Any:
    """The value under a path of keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *keys: str) -> str:
    """The string under a path of keys, fit to encode; "" for anything else."""
    found = at(value, *keys)
    if not isinstance(found, str):
        return ""
    return found if found.isascii() else _SURROGATE.sub("\ufffd", found)


def records_at(value: Any, *keys: str) -> list[Record]:
    found = at(value, *keys)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def texts_at(value: Any, *keys: str) -> Iterator[str]:
    """The texts of a message's content, which is a string, a block or a list of either."""
    found = at(value, *keys)
    for part in found if isinstance(found, list) else [found]:
        if text := text_at(part) or text_at(part, "text"):
            yield text


def time_at(value: Any, *keys: str) -> str:
    """An ISO time or a count since 1970, in the store's spelling; "" if it is neither."""
    found = at(value, *keys)
    try:
        if isinstance(found, str):
            moment = datetime.fromisoformat(found)
            return found if _STAMP.fullmatch(found) else clock.stamp(moment.replace(tzinfo=moment.tzinfo or UTC))
        if isinstance(found, int | float):
            return clock.stamp(datetime.fromtimestamp(found / 1000 if found > 1e11 else found, UTC))
    except (ValueError, OverflowError, OSError):
        pass
    return ""
