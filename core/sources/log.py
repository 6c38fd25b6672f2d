"""Reading one file, from where the last reading stopped."""

import hashlib
import io
import math
import os
import stat
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from . import streams
from .feed import Progress, feed, line_after, recall
from .formats import FORMATS, recognise
from .reader import Reader
from .reading import Cursor, Problem, ProblemKind, Reading
from .records import Record, decode_document, decode_line, text_at

STDIN = Path("-")

_HEAD = 1 << 16
_LINES_TO_RECOGNISE = 1000
_FINISHED_AFTER = 60
"""Seconds without a write, after which a half-written line is not expected to be completed."""
_UNKNOWN = (
    "no record in it was understood. It is not a log of Claude Code, Codex or Gemini CLI in a format that this "
    "version knows, nor a critique file with a `critique` field."
)


def read_log(path: Path, cursor: Cursor | None = None) -> Reading:
    """The turns that a log or a critique file has gained since `cursor`. `-` stands for standard input.

    The format is known by the content. Whatever is wrong with the file comes back in `problems`.
    """
    return scan_file(path, cursor)[0]


def read_content(content: bytes, name: str) -> Reading:
    """Read a whole log or critique file that is already in memory."""
    return _read(io.BytesIO(content), Path(name), None, Cursor(size=len(content)), None)[0]


def scan_file(path: Path, cursor: Cursor | None, events: range | None = None) -> tuple[Reading, dict[str, int]]:
    """A reading, and the offset of each turn. With `events`, those bytes are read with the agent's side too."""
    try:
        if path == STDIN:
            return read_content(sys.stdin.buffer.read() if sys.stdin else b"", "stdin"), {}
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return read_content(path.read_bytes(), str(path)), {}  # a pipe, as from `<(command)`
        if cursor and cursor.is_current(status):
            return unchanged(path, cursor), {}
        with path.open("rb", buffering=streams.BUFFER) as file:
            status = os.fstat(file.fileno())
            return _read(file, path, cursor, Cursor(size=status.st_size, modified=status.st_mtime_ns), events)
    except OSError as error:
        return _failed(path, cursor or Cursor(), "unreadable", _cannot_read(error)), {}


def unchanged(path: Path, cursor: Cursor) -> Reading:
    reader = FORMATS.get(cursor.format)
    return Reading(file=text_at(str(path)), cursor=cursor, agent=reader.agent if reader else "")


def _read(
    file: BinaryIO, path: Path, old: Cursor | None, now: Cursor, events: range | None
) -> tuple[Reading, dict[str, int]]:
    resumed = old if old and _has_grown(file, old, now) else None
    kind, document = (FORMATS[resumed.format], None) if resumed else _identify(file)
    if kind is None:
        return replace(_read_other(file, path, now), restarted=old is not None), {}
    reader = kind(path, with_events=events is not None)
    progress = Progress(resumed.offset, resumed.lines) if resumed else Progress()
    start, name, problems = progress.offset, text_at(str(path)), []
    stream = streams.unpacked(file)
    try:
        if document is not None:
            for record in document:
                reader.take(record)
        else:
            _feed_lines(reader, stream, progress, now, events, resumed is not None)
    except OSError as error:
        problems.append(Problem(file=name, kind="unreadable", message=_cannot_read(error)))
    earlier = resumed.turns if resumed else 0
    turns = tuple(reader.turns.values())
    for number, turn in enumerate(turns, earlier + 1):
        object.__setattr__(turn, "number", number)  # nobody else has seen it yet, and `replace` is slow
    offset = progress.offset if stream is file else 0
    cursor = Cursor(
        format=kind.format,
        size=now.size,
        modified=now.modified,
        offset=offset,
        fingerprint=_fingerprint(file, offset),
        lines=progress.lines,
        turns=earlier + len(turns),
    )
    reading = Reading(
        file=name,
        cursor=cursor,
        turns=turns,
        problems=(*problems, *progress.problems(name)),
        events=tuple(reader.events),
        agent=reader.agent,
        project=reader.project,
        session=reader.session,
        restarted=old is not None and not resumed,
        bytes_read=max(0, now.size - start),
    )
    return reading, reader.positions


def _feed_lines(
    reader: Reader, stream: BinaryIO, progress: Progress, now: Cursor, events: range | None, resumed: bool
) -> None:
    stop = math.inf
    if stream.seekable():
        if events is not None and not resumed:
            progress.offset = line_after(stream, events.start if events.start >= 0 else now.size + events.start)
            stop = events.stop
        recall(reader, stream, progress.offset)
    feed(reader, stream, progress, stop=stop, finished=time.time() - now.modified / 1e9 > _FINISHED_AFTER)


def _has_grown(file: BinaryIO, old: Cursor, now: Cursor) -> bool:
    if old.format not in FORMATS or not 0 < old.offset <= now.size or now.size == old.size:
        return False
    return _fingerprint(file, old.offset) == old.fingerprint


def _fingerprint(file: BinaryIO, offset: int) -> str:
    digest = hashlib.sha256()
    size = min(offset, 2048)
    for start in (offset - size, 0):
        file.seek(start)
        digest.update(file.read(size))
    return digest.hexdigest()[:16]


def _identify(file: BinaryIO) -> tuple[type[Reader] | None, list[Record] | None]:
    """The format; and the records, if the file is one JSON document over many lines."""
    first = next((line for line in _first_lines(file) if line.strip()), b"")
    if first.lstrip(b"\xef\xbb\xbf \t").startswith((b"{", b"[")):
        records, whole = decode_line(first)
        if whole and (kind := recognise(records)):
            return kind, None
        if not whole and (document := decode_document(streams.unpacked(file).read(streams.LINE_LIMIT))) is not None:
            return recognise(document), document
    return recognise(record for line in _first_lines(file) for record in decode_line(line)[0]), None


def _first_lines(file: BinaryIO) -> Iterator[bytes]:
    lines = islice(streams.lines_of(streams.unpacked(file)), _LINES_TO_RECOGNISE)
    return (line for line in lines if len(line) < streams.LINE_LIMIT)


def _read_other(file: BinaryIO, path: Path, now: Cursor) -> Reading:
    """A critique file, or else a file of which nothing can be made."""
    from . import critiques  # slow to import, and most runs meet none

    file.seek(0)
    name, head = text_at(str(path)), file.read(_HEAD)
    if not head.strip():
        return Reading(file=name, cursor=now)
    if not critiques.looks_like_critiques(head, path.name):
        return _failed(path, now, "unknown-format", _UNKNOWN)
    if now.size > streams.LINE_LIMIT:
        return _failed(path, now, "too-long", f"a critique file may have {streams.LINE_LIMIT >> 20} MB. Split it.")
    found = critiques.read_critiques(head + file.read(), name)
    return Reading(
        file=name,
        cursor=replace(now, format=critiques.AGENT, turns=len(found.turns)),
        turns=tuple(found.turns),
        problems=tuple(Problem(file=name, kind="critiques", message=message) for message in found.problems),
        agent=critiques.AGENT,
        bytes_read=now.size,
    )


def _failed(path: Path, cursor: Cursor, kind: ProblemKind, message: str) -> Reading:
    name = text_at(str(path))
    return Reading(file=name, cursor=cursor, problems=(Problem(file=name, kind=kind, message=message),))


def _cannot_read(error: OSError) -> str:
    return f"cannot be read: {error.strerror or error}. Mend that, or move the file away."
