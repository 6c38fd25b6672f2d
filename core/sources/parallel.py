"""Reads many files, on all cores when that is worth starting processes for."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path

import msgspec

from ..logs.reader import Cursor, ReadResult
from .databases import is_database, is_unchanged, sessions_in
from .read import STDIN, is_current, read_log, state_of, unchanged, unreadable

PARALLEL_FROM = 48 << 20
"""Unread bytes. Below this, one core has finished before others could be started, even if it parses every line."""
_BATCH = 16 << 20
_MOST_WORKERS = 8
_MESSAGE_SIZE = 8 << 10
"""About how many bytes a message in a database takes."""

_Job = tuple[str, Cursor | None]
"""A log's name, which is quicker to send to a process than a `Path`, and how far it has been read."""
Skip = Callable[[Path, float], bool]


def read_logs(
    paths: Iterable[Path],
    cursors: Mapping[str, Cursor] | None = None,
    progress: Callable[[int, int], None] | None = None,
    *,
    with_before: bool = True,
    thorough: bool = False,
    skip: Skip = lambda log, changed: False,
) -> Iterator[ReadResult]:
    """One result for each file, and for each session in a database: first the unchanged, then the others in order.

    `cursors` are by `ReadResult.file`. `progress` is given the bytes read so far, and the bytes to read in all.
    `skip` is asked about each log that has no cursor, with the time of its last change in seconds.
    When there is much to read, damage to lines that cannot hold a turn is reported only if `thorough`.
    """
    batches: list[list[_Job]] = []
    sizes: list[int] = []
    for path in paths:
        for work in (_sessions_to_read if is_database(path) else _file_to_read)(path, cursors or {}, skip):
            if isinstance(work, ReadResult):
                yield work
                continue
            if not batches or sizes[-1] >= _BATCH:
                batches.append([])
                sizes.append(0)
            batches[-1].append(work[0])
            sizes[-1] += work[1]
    done, total = 0, sum(sizes)
    read = partial(read_log, with_before=with_before, quick=total >= PARALLEL_FROM and not thorough)
    for size, readings in zip(sizes, _read_batches(read, batches, total), strict=True):
        yield from readings
        done += size
        if progress:
            progress(done, total)


def _file_to_read(path: Path, cursors: Mapping[str, Cursor], skip: Skip) -> Iterator[ReadResult | tuple[_Job, int]]:
    """A job and about how many bytes it has to read, or the result if that can be had at once."""
    cursor = cursors.get(name := str(path))
    try:
        status = None if name == str(STDIN) else path.stat()
    except OSError as error:
        yield unreadable(path, cursor, error)
        return
    if status is None or not stat.S_ISREG(status.st_mode):
        yield read_log(path)  # a pipe, which only this process can read
    elif cursor and is_current(cursor, state_of(path, status, cursor)):
        yield unchanged(path, cursor)
    elif cursor or not skip(path, max(status.st_mtime, status.st_ctime)):  # no copy can set the second one back
        yield (name, cursor), status.st_size - (cursor.offset if cursor and cursor.offset < status.st_size else 0)


def _sessions_to_read(path: Path, cursors: Mapping[str, Cursor], skip: Skip) -> Iterator[ReadResult | tuple[_Job, int]]:
    try:
        sessions = sessions_in(path)
    except OSError as error:
        yield unreadable(path, None, error)
        return
    for log, now in sessions.items():
        cursor = cursors.get(str(log))
        if cursor and is_unchanged(cursor, now):
            yield unchanged(log, cursor)
        elif cursor or not (now.modified and skip(log, now.modified / 1e9)):
            yield (str(log), cursor), now.size * _MESSAGE_SIZE


def _read_batches(read: Callable[..., ReadResult], batches: list[list[_Job]], total: int) -> Iterator[list[ReadResult]]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(batches), _MOST_WORKERS)
    done = 0
    if total >= PARALLEL_FROM and workers > 1:
        from .process_pool import in_processes

        with closing(in_processes(partial(_read_packed, read), batches, workers)) as results:
            for packed in results:
                yield msgspec.msgpack.decode(packed, type=list[ReadResult])
                done += 1
    for batch in batches[done:]:
        yield _read_batch(read, batch)


def _read_batch(read: Callable[..., ReadResult], batch: list[_Job]) -> list[ReadResult]:
    return [read(Path(name), cursor) for name, cursor in batch]


def _read_packed(read: Callable[..., ReadResult], batch: list[_Job]) -> bytes:
    return msgspec.msgpack.encode(_read_batch(read, batch))  # far quicker than pickling frozen dataclasses
