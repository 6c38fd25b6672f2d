"""Reads one log or critique file: the turns that are new in it, or both sides of its conversation."""

import errno
import hashlib
import io
import math
import os
import stat
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from ..ids import digest
from ..labels import count
from ..logs import jsonl
from ..logs.feed import BLOCK, LineCounts, feed, feed_quickly, line_after, replay_before
from ..logs.jsonl import as_text, decode_line
from ..logs.reader import Cursor, Detail, Event, Problem, ProblemKind, Reader, ReadResult
from ..model import Turn
from .databases import UnknownDatabaseError, is_unchanged, log_of, open_database, split_log
from .duplicates import Seen
from .formats import FORMATS, identify

STDIN = Path("-")
PIPE_LIMIT = 128 << 20

_START = Cursor()
_OUR_JOURNAL = b'{"saidonce":'
_QUICK_BUFFER = 2048
"""A quick reading takes whole blocks, which a larger buffer would only copy once more."""
_HEAD = 1 << 16
_FINISHED_AFTER = 60
"""Seconds without a write, after which a half-written line is not expected to be completed."""
_MOMENT = 0.1
"""Seconds within which an agent writes the records that belong together."""
_REACH = 2 << 20
"""Bytes of a log that are shown on either side of a place."""
_UNKNOWN = (
    "no record in it was understood. It is neither an agent's log in a format that this version knows, nor a critique "
    "file with a `critique` field."
)
_NEWER = "the agent's side was understood, but none of the human's. The format may have changed: update saidonce."


def read_log(path: Path, cursor: Cursor | None = None, *, with_before: bool = True, quick: bool = False) -> ReadResult:
    """The turns that a log or a critique file has gained since `cursor`. `-` stands for standard input.

    The format is known by the content. Whatever is wrong with the file comes back in `problems`.
    Reading is quicker without the agent's words in `Turn.before`. A `quick` reading gives the same turns, but
    does not parse the lines that cannot hold any, and so does not report damage to those.
    """
    return scan_file(path, cursor, "turns" if with_before else "words", quick=quick)[0]


def read_content(content: bytes, name: str) -> ReadResult:
    """Read a whole log or critique file that is already in memory."""
    return _read(io.BytesIO(content), Path(name), None, Cursor(size=len(content)), "turns", None, False)[0]


def scan_file(
    path: Path, cursor: Cursor | None, detail: Detail, window: range | None = None, *, quick: bool = False
) -> tuple[ReadResult, dict[str, int]]:
    """A reading, and the offset of each turn. With no usable cursor, `window` is the bytes to read."""
    try:
        if str(path) == str(STDIN):
            return _read_pipe(sys.stdin.buffer if sys.stdin else io.BytesIO(), "stdin"), {}
        if split_log(path)[1]:
            return _read_session(path, cursor, detail)
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            with path.open("rb") as pipe:  # as from `<(command)`
                return _read_pipe(pipe, str(path)), {}
        now = state_of(path, status, cursor)
        if cursor and is_current(cursor, now):
            return unchanged(path, cursor), {}
        with _open(path, now, quick) as file:
            return _read(file, path, cursor, now, detail, window, quick)
    except OSError as error:
        return unreadable(path, cursor, error), {}


def _open(path: Path, now: Cursor, quick: bool) -> BinaryIO:
    if quick and now.size <= BLOCK and not _is_being_written(now):
        with path.open("rb", buffering=0) as file:
            return io.BytesIO(file.readall())  # so that looking back costs no system call
    return path.open("rb", buffering=_QUICK_BUFFER if quick else jsonl.BUFFER)


def state_of(path: Path, status: os.stat_result, old: Cursor | None) -> Cursor:
    """A log's present size and time of change."""
    kind = FORMATS.get(old.format) if old else None
    return Cursor(size=status.st_size, modified=max(status.st_mtime_ns, kind.last_change(path) if kind else 0))


def is_current(cursor: Cursor, now: Cursor) -> bool:
    return cursor.size == now.size and cursor.modified == now.modified


def unreadable(path: Path, cursor: Cursor | None, error: OSError) -> ReadResult:
    if isinstance(error, UnknownDatabaseError):
        return _failed(path, Cursor(), "unknown-format", "this database holds no sessions that this version knows.")
    return _failed(Path(split_log(path)[0]), cursor or Cursor(), "unreadable", _cannot_read(error), log=path)


def _read_session(log: Path, old: Cursor | None, detail: Detail) -> tuple[ReadResult, dict[str, int]]:
    """One session in a database. Its rows change in place, so it is always read whole."""
    file, session = split_log(log)
    counts = LineCounts()
    with open_database(Path(file)) as database:
        now = database.sessions(session).get(session, Cursor())
        if old and is_unchanged(old, now):
            return unchanged(log, old), {}
        reader = database.reader(Path(file), detail)
        for record in database.records(session):
            reader.take(record)
    if database.damaged_rows:
        rows = count(database.damaged_rows, "damaged row")
        counts.failures.append(("damaged", f"{rows} in the session {as_text(session)}. The rest was read."))
    result = _result(reader, counts, old, _START, now, now.fingerprint)
    return replace(result, file=as_text(str(log))), reader.positions


def unchanged(path: Path, cursor: Cursor) -> ReadResult:
    return ReadResult(file=as_text(str(path)), cursor=cursor)


def _read_pipe(pipe: BinaryIO, name: str) -> ReadResult:
    """A pipe cannot be read twice, so it is held in memory."""
    content = io.BytesIO()
    while content.tell() <= PIPE_LIMIT and (piece := pipe.read(jsonl.BUFFER)):
        content.write(piece)
    if content.tell() > PIPE_LIMIT:
        return _failed(Path(name), Cursor(), "too-long", f"a pipe may bring {PIPE_LIMIT >> 20} MB. Save it as a file.")
    return read_content(content.getvalue(), name)


def _read(
    file: BinaryIO, path: Path, old: Cursor | None, now: Cursor, detail: Detail, window: range | None, quick: bool
) -> tuple[ReadResult, dict[str, int]]:
    start = old if old and _has_grown(file, old, now) else _START
    counts = LineCounts(start.offset, start.lines)
    kind, document = (
        (FORMATS[start.format], None) if start.format else identify(file, path, counts, finished=_is_finished(now))
    )
    if kind is None:
        return replace(_read_other(file, path, now), restarted=old is not None), {}
    reader = kind(path, detail)
    if document is None:
        _feed_lines(reader, file, counts, now, None if start.offset else window, quick)
    for record in document or ():
        reader.take(record)
    if not start.offset and window is None and reader.misses_the_human():
        counts.failures.append(("unknown-format", _NEWER))
    return _result(reader, counts, old, start, now, _fingerprint(file, counts.offset)), reader.positions


def _result(
    reader: Reader, counts: LineCounts, old: Cursor | None, start: Cursor, now: Cursor, fingerprint: str
) -> ReadResult:
    """`start` is `old` if reading went on from there, and else `_START`."""
    turns = tuple(reader.turns.values())
    for number, turn in enumerate(turns, start.turns + 1):
        object.__setattr__(turn, "number", number)  # nobody else has seen it yet, and `replace` is slow
    cursor = Cursor(
        format=reader.format,
        size=now.size,
        modified=now.modified,
        offset=counts.offset,
        fingerprint=fingerprint,
        lines=counts.lines,
        turns=start.turns + len(turns),
        given="" if counts.offset else digest(*reader.turns),
    )
    restarted = old is not None and start is not old
    if old and old.given and not reader.with_events and old.given == digest(*(turn.id for turn in turns[: old.turns])):
        turns, restarted = turns[old.turns :], False
    return ReadResult(
        file=reader.file,
        cursor=cursor,
        turns=turns,
        problems=counts.problems(reader.file),
        events=tuple(reader.events),
        project=reader.project,
        restarted=restarted,
    )


def _feed_lines(
    reader: Reader, file: BinaryIO, counts: LineCounts, now: Cursor, window: range | None, quick: bool
) -> None:
    """Feed from `counts.offset` on, or else the bytes in `window`, whose start may count from the end."""
    stream, stop = jsonl.unpacked(file), math.inf
    try:
        if stream is file and window is not None:
            counts.offset = line_after(file, window.start if window.start >= 0 else now.size + window.start)
            stop = window.stop
        if counts.offset:
            replay_before(reader, file, counts.offset)
        finished = _is_finished(now)
        (feed_quickly if quick and stream is file else feed)(reader, stream, counts, stop=stop, finished=finished)
        if reader.is_undecided() and stream is file and _is_being_written(now):
            time.sleep(_MOMENT)
            file.seek(counts.offset)
            feed(reader, file, counts, stop=stop)
    except OSError as error:
        counts.failures.append(("unreadable", _cannot_read(error)))
    if stream is not file:
        counts.offset = 0  # it is no place in the file, which must be read whole again


def _is_being_written(now: Cursor) -> bool:
    return time.time() - now.modified / 1e9 < _MOMENT


def _is_finished(now: Cursor) -> bool:
    return time.time() - now.modified / 1e9 > _FINISHED_AFTER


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


def _read_other(file: BinaryIO, path: Path, now: Cursor) -> ReadResult:
    """A critique file, or else a file of which nothing can be made."""
    from . import critiques  # slow to import, and most runs meet none

    file.seek(0)
    name, head = as_text(str(path)), file.read(_HEAD)
    begun = head.startswith(b"{") and b"\n" not in head and not decode_line(head)[1] and not _is_finished(now)
    if (
        not head.strip()
        or head.startswith(_OUR_JOURNAL)
        or (begun and not critiques.looks_like_critiques(head, path.name))
    ):
        return ReadResult(file=name, cursor=now)
    if not critiques.looks_like_critiques(head, path.name):
        return _failed(path, now, "unknown-format", _UNKNOWN)
    if now.size > jsonl.LINE_LIMIT:
        return _failed(path, now, "too-long", f"a critique file may have {jsonl.LINE_LIMIT >> 20} MB. Split it.")
    found = critiques.read_critiques(head + file.read(), name)
    return ReadResult(
        file=name,
        cursor=replace(now, format=critiques.AGENT, turns=len(found.turns)),
        turns=tuple(found.turns),
        problems=tuple(Problem(file=name, kind="critiques", message=message) for message in found.problems),
    )


def _failed(path: Path, cursor: Cursor, kind: ProblemKind, message: str, log: Path | None = None) -> ReadResult:
    problem = Problem(file=as_text(str(path)), kind=kind, message=message)
    return ReadResult(file=as_text(str(log or path)), cursor=cursor, problems=(problem,))


def _cannot_read(error: OSError) -> str:
    if error.errno == errno.EBUSY:
        return "another program has locked it. The next scan will try again."
    return f"cannot be read: {error.strerror or error}. Mend that, or move the file away."


def conversation(turn: Turn, around: int = 30) -> list[Event]:
    """The events on either side of a turn, among which the turn has its own id. Empty if its log is gone."""
    if not Path(turn.file).is_file():
        return []
    path = Path(log_of(turn.file, turn.session))
    reading, positions = scan_file(path, None, "words", quick=True)
    found = Seen(reading.turns).twin(turn)
    if found is None or found.id not in positions:
        return []
    position = positions[found.id]
    events = scan_file(path, None, "events", range(max(0, position - _REACH), position + _REACH))[0].events
    place = next((place for place, event in enumerate(events) if event.turn == found.id), None)
    if place is None:
        return []
    own = Event(role="human", text=found.text, time=found.time, turn=turn.id)
    return [*events[max(0, place - around) : place], own, *events[place + 1 : place + 1 + around]]


def follow(path: Path, cursor: Cursor | None = None) -> ReadResult:
    """The events and turns since `cursor`; without one, those near the end of the log.

    If the reading has `restarted`, its events replace those given before. Keep its cursor apart from `read_log`'s.
    """
    return scan_file(path, cursor, "events", range(-_REACH, sys.maxsize))[0]
