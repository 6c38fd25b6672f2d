"""Turns a file into lines and lines into JSON records, and takes values out of records of any shape."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from .. import clock
from ..files import regular_status

Record = dict[str, Any]

UNDECODABLE = (msgspec.DecodeError, ValueError, RecursionError)
TEXT_LIMIT = 100_000
"""Characters kept of one turn. Anything longer is a paste, with the human's own words at one end or the other."""
LINE_LIMIT = 32 << 20
"""Bytes. A longer line is skipped and reported."""
BUFFER = 1 << 16

_ZSTD = b"\x28\xb5\x2f\xfd"
_MOST_FALSE_STARTS = 64
_OPENING = re.compile(r'\{\s{0,64}"')
_SPACE = re.compile(r"[\s\ufeff]*")
_BETWEEN_NULS = re.compile(r"[^\0]+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", re.ASCII)
_decode = msgspec.json.Decoder().decode
_lenient = json.JSONDecoder(strict=False)


def decode_line(line: bytes) -> tuple[list[Record], bool]:
    """The records on a line, and whether that was all of it."""
    try:
        return _records_in(_decode(line))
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


def decode_value(value: object) -> Any:
    """A value whose decoding was put off with `msgspec.Raw`. Any other is returned as it is."""
    if not isinstance(value, msgspec.Raw):
        return value
    return next((record.get("value") for record in decode_line(b'{"value":%b}' % value)[0]), None) if value else None


def decode_document(content: bytes) -> tuple[list[Record], bool]:
    """The records of JSON that is laid out over many lines, and whether that was all of it.

    Of a document that is cut or damaged, these are the largest objects that are whole.
    """
    text = content.decode("utf-8-sig", "replace")
    try:
        return _records_in(_lenient.decode(text))
    except UNDECODABLE:
        runs = list(_runs(text))
        return [record for records, _ in runs for record in records], runs[0][1] == len(text)


def _records_in(value: object) -> tuple[list[Record], bool]:
    if isinstance(value, dict):
        return [value], True
    values = value if isinstance(value, list) else [value]
    records = [each for each in values if isinstance(each, dict)]
    return records, len(records) == len(values)


def _salvage(text: str) -> tuple[list[Record], bool]:
    """The whole records at the start and at the end of a spliced line.

    One in the middle is more likely a part of a record that was cut, such as a subagent's prompt, so it is left.
    """
    runs = _runs(text)
    leading, end = next(runs)
    trailing = next((records for records, position in runs if position == len(text)), [])
    return leading + trailing, end == len(text)


def _runs(text: str) -> Iterator[tuple[list[Record], int]]:
    """The run of records at the start, and each later run, with where it stops."""
    records, position = _run(text, 0)
    yield records, position
    false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (opening := _OPENING.search(text, position + 1)):
        records, position = _run(text, opening.start())
        false_starts += not records
        yield records, position


def _run(text: str, position: int) -> tuple[list[Record], int]:
    """The records that follow one another from `position`, and where they stop."""
    records: list[Record] = []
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


def as_text(value: object) -> str:
    """A string, fit to encode; "" for anything else."""
    if not isinstance(value, str):
        return ""
    if not value.isascii():
        try:
            value.encode()  # many times as fast as searching it
        except UnicodeEncodeError:
            return _SURROGATE.sub("\ufffd", value)
    return value


def text_at(value: Any, *keys: str) -> str:
    """The string under a path of keys, fit to encode; "" for anything else."""
    for key in keys:  # as in `at`, which costs a call in the busiest function of all
        value = value.get(key) if isinstance(value, dict) else None
    return as_text(value)


def as_object(value: object) -> Record:
    """An object that may have been written as JSON inside a string. Empty for anything else."""
    if isinstance(value, str) and value.startswith("{"):
        return next(iter(decode_line(as_text(value).encode())[0]), {})
    return value if isinstance(value, dict) else {}


def records_at(value: Any, *keys: str) -> list[Record]:
    found = at(value, *keys)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def texts_at(value: Any, *keys: str) -> Iterator[str]:
    """The texts of a message's content, which is a string, a block or a list of either."""
    found = at(value, *keys)
    for part in found if isinstance(found, list) else [found]:
        if text := as_text(part.get("text") if isinstance(part, dict) else part):
            yield text


def time_at(value: Any, *keys: str) -> str:
    """An ISO time or a count since 1970, in the store's spelling; "" if it is neither."""
    found = at(value, *keys)
    try:
        if isinstance(found, str):
            moment = datetime.fromisoformat(found)
        else:
            moment = datetime.fromtimestamp(found / 1000 if found > 1e11 else found, UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return ""
    if not 1971 <= moment.year < 9000:  # a clock that was never set, or too near the calendar's end to reckon with
        return ""
    if isinstance(found, str) and _STAMP.fullmatch(found):
        return found
    return clock.stamp(moment.replace(tzinfo=moment.tzinfo or UTC))


def shorten(text: str, limit: int) -> str:
    """Keep both ends. Redact first: half a secret is not recognised."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[…]\n{text[-limit // 2 :]}"


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(filter(None, self._chunks), b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def unpacked(file: BinaryIO) -> BinaryIO:
    """The content from its start: `file` itself if that is plain, and otherwise a stream that cannot seek."""
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    if magic == _ZSTD:
        return io.BufferedReader(_Chunks(_decompress(file)), BUFFER)
    if magic.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        texts = codecs.iterdecode(iter(partial(file.read, BUFFER), b""), "utf-16", "replace")
        return io.BufferedReader(_Chunks(text.encode() for text in texts), BUFFER)
    return file


def _decompress(file: BinaryIO) -> Iterator[bytes]:
    import zstandard  # seldom needed

    # Small pieces, because a few bytes can stand for very many.
    frame = None
    try:
        for piece in iter(partial(file.read, 1024), b""):
            while piece:
                frame = frame if frame and not frame.eof else zstandard.ZstdDecompressor().decompressobj()
                yield frame.decompress(piece)
                piece = frame.unused_data if frame.eof else b""
    except zstandard.ZstdError as error:
        raise OSError("its compressed data is damaged") from error
    if frame and not frame.eof:
        raise OSError("its compressed data stops short")


def lines_of(stream: BinaryIO) -> Iterator[bytes]:
    """Lines, each with its end. One that is too long comes in pieces of `LINE_LIMIT` bytes."""
    read: Callable[[], bytes] = partial(stream.readline, LINE_LIMIT)
    return iter(read, b"")


def skip_line(stream: BinaryIO) -> tuple[int, bool]:
    """Go to the start of the next line. Gives the bytes passed, and whether the line had an end."""
    passed = 0
    while piece := stream.readline(BUFFER):
        passed += len(piece)
        if piece.endswith(b"\n"):
            return passed, True
    return passed, False


def first_record(path: Path) -> Record:
    with suppress(OSError), path.open("rb") as file:
        return next(iter(decode_line(next(lines_of(unpacked(file)), b""))[0]), {})
    return {}


def read_small(path: Path) -> bytes:
    """The content of a file that an agent keeps beside its logs. Empty if it cannot be read."""
    with suppress(OSError, ValueError):
        size = regular_status(path).st_size
        with path.open("rb") as file:
            return file.read(min(size, LINE_LIMIT))
    return b""


def read_object(path: Path) -> Record:
    """The JSON object in such a file. Empty if it is damaged."""
    records, whole = decode_document(read_small(path))
    return records[0] if whole and records else {}
