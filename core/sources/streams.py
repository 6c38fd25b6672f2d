"""A file as a stream of UTF-8 lines, whatever its compression, its encoding and the length of its lines."""

import codecs
import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from .records import Record, decode_line

LINE_LIMIT = 32 << 20
"""Bytes. A longer line is skipped and reported."""
BUFFER = 1 << 16

_ZSTD = b"\x28\xb5\x2f\xfd"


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
