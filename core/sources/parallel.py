"""Reads many files, on all cores when that is worth starting processes for."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

import msgspec

from ..logs.reader import Cursor, ReadResult
from .read import STDIN, read_log, unchanged

PARALLEL_FROM = 48 << 20
"""Unread bytes. Below this, one core has finished before others could be started."""
_BATCH = 8 << 20
_MOST_WORKERS = 8

_Job = tuple[Path, Cursor | None, bool]


def read_logs(
    paths: Iterable[Path],
    cursors: Mapping[str, Cursor] | None = None,
    progress: Callable[[int, int], None] | None = None,
    *,
    with_before: bool = True,
) -> Iterator[ReadResult]:
    """One reading for each file: first those that have not changed, then the others in order.

    `cursors` are by `ReadResult.file`. `progress` is given the bytes read so far, and the bytes to read in all.
    """
    batches: list[list[_Job]] = []
    sizes: list[int] = []
    for path in paths:
        cursor = cursors.get(str(path)) if cursors else None
        size = _unread(path, cursor)
        if cursor and size is None:
            yield unchanged(path, cursor)
        elif size is None:
            yield read_log(path)  # a pipe, which only this process can read
        else:
            if not batches or sizes[-1] >= _BATCH:
                batches.append([])
                sizes.append(0)
            batches[-1].append((path, cursor, with_before))
            sizes[-1] += size
    done, total = 0, sum(sizes)
    for size, readings in zip(sizes, _read_batches(batches, total), strict=True):
        yield from readings
        done += size
        if progress:
            progress(done, total)


def _unread(path: Path, cursor: Cursor | None) -> int | None:
    """About how many bytes there are to read; None if the file is unchanged or is a pipe."""
    try:
        status = None if path == STDIN else path.stat()
    except OSError:
        return 0  # reading it will say what is wrong
    if status is None or (cursor.is_current(status) if cursor else not path.is_file()):
        return None
    return status.st_size - cursor.offset if cursor and cursor.offset < status.st_size else status.st_size


def _read_batches(batches: list[list[_Job]], total: int) -> Iterator[list[ReadResult]]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(batches), _MOST_WORKERS)
    done = 0
    if total >= PARALLEL_FROM and workers > 1:
        from .process_pool import in_processes

        with closing(in_processes(_read_packed, batches, workers)) as results:
            for packed in results:
                yield msgspec.msgpack.decode(packed, type=list[ReadResult])
                done += 1
    yield from map(_read_batch, batches[done:])


def _read_batch(batch: list[_Job]) -> list[ReadResult]:
    return [read_log(path, cursor, with_before=with_before) for path, cursor, with_before in batch]


def _read_packed(batch: list[_Job]) -> bytes:
    return msgspec.msgpack.encode(_read_batch(batch))  # far quicker than pickling frozen dataclasses
