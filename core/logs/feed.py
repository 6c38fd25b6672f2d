"""Gives a reader the lines of a log, and counts those that cannot be used."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, Protocol

import stringzilla

from ..labels import count
from . import jsonl
from .jsonl import Record, decode_line
from .reader import Problem, ProblemKind, Reader

_LOOK_BACK = 4 << 20
_HEADER_LINES = 3
BLOCK = 2 << 20
"""Bytes searched at a time. Each search pushes the interpreter out of the processor's cache, so few are best."""
_FIRST_STEP_BACK = 8 << 10

# glibc gives each large block back to the system, and pays to have it again, until it has once freed a larger one.
bytes(4 * BLOCK)


class Consumer(Protocol):
    """A `Reader`, or anything else that takes a log's records as it does."""

    position: int

    def take(self, record: Record) -> None: ...

    def skim(self, line: bytes) -> bool: ...


@dataclass(slots=True)
class LineCounts:
    """How far the lines have been fed, and which were faulty."""

    offset: int = 0
    lines: int = 0
    faults: dict[ProblemKind, tuple[int, int]] = field(default_factory=dict)
    """By kind: the first such line, and how many there were."""
    failures: list[tuple[ProblemKind, str]] = field(default_factory=list)
    """What is wrong with the file as a whole."""

    def note(self, kind: ProblemKind, line: int) -> None:
        first, number = self.faults.get(kind, (line, 0))
        self.faults[kind] = first, number + 1

    def problems(self, file: str) -> tuple[Problem, ...]:
        found = [Problem(file=file, kind=kind, message=message) for kind, message in dict.fromkeys(self.failures)]
        for kind, (first, number) in self.faults.items():
            where = f"line {first:,}" if number == 1 else f"the first is line {first:,}"
            if kind == "damaged":
                message = f"{count(number, 'damaged line')} ({where}). Every whole record was read."
            else:
                limit = f"{jsonl.LINE_LIMIT >> 20} MB"
                message = f"skipped {count(number, 'line')} over the limit of {limit} ({where}). The rest was read."
            found.append(Problem(file=file, kind=kind, message=message, lines=number))
        return tuple(found)


def feed(reader: Consumer, stream: BinaryIO, counts: LineCounts, *, stop: float, finished: bool = False) -> None:
    """Feed lines from where the stream stands, which is `counts.offset`, until `stop` or the end.

    A last line that is half written is left for next time. If the writer has `finished`, it is damaged.
    """
    for line in jsonl.lines_of(stream):
        if counts.offset >= stop or not _feed_line(reader, line, stream, counts, finished):
            break


def _feed_line(reader: Consumer, line: bytes, stream: BinaryIO, counts: LineCounts, finished: bool) -> bool:
    """False if the line must be read again next time."""
    size, ended = len(line), line[-1] == 10
    reader.position = counts.offset
    if size >= jsonl.LINE_LIMIT and not ended:
        rest, ended = jsonl.skip_line(stream)
        size += rest
        counts.note("too-long", counts.lines + 1)
    elif not reader.skim(line):
        records, whole = decode_line(line)
        if not (whole or ended or finished):
            return False
        for record in records:
            reader.take(record)
        if not whole:
            counts.note("damaged", counts.lines + 1)
            if not ended:
                return False
    counts.offset += size
    counts.lines += ended
    return True


def feed_quickly(reader: Reader, file: BinaryIO, counts: LineCounts, *, stop: float, finished: bool = False) -> None:
    """As `feed`, but only the lines that the reader finds in each block are looked at. Damage to others is not seen."""
    taken = counts.offset
    while counts.offset < stop:
        file.seek(counts.offset)
        block = file.read(int(min(BLOCK, jsonl.LINE_LIMIT, stop - counts.offset)))
        if not block:
            break
        if b"\n" not in block:
            block += file.readline(jsonl.LINE_LIMIT - len(block))
        end = block.rfind(b"\n") + 1
        places = reader.find_lines(block, end) if end else None
        if places is not None:
            taken = _feed_block(reader, file, block, places, counts, taken)
            counts.offset += end
            counts.lines += stringzilla.count(block, b"\n")
            continue
        reader.passed_over(_blocks_backwards(file, taken, counts.offset))
        file.seek(counts.offset)
        before = counts.offset
        feed(reader, file, counts, stop=min(stop, before + (end or 1)), finished=finished)
        taken = counts.offset
        if taken == before:
            return
    reader.passed_over(_blocks_backwards(file, taken, counts.offset))


def _feed_block(
    reader: Reader, file: BinaryIO, block: bytes, places: Iterable[int], counts: LineCounts, taken: int
) -> int:
    """Feed the lines at these places. `taken` is the end of the last line that was fed, and is returned."""
    end = 0
    for place in places:
        if place < end:
            continue
        start, end = block.rfind(b"\n", 0, place) + 1, block.index(b"\n", place) + 1
        line = block[start:end]
        reader.position = counts.offset + start
        if taken < reader.position:
            reader.passed_over(_blocks_backwards(file, taken, reader.position))
        taken = counts.offset + end
        if not reader.skim(line):
            records, whole = decode_line(line)
            for record in records:
                reader.take(record)
            if not whole:
                counts.note("damaged", counts.lines + stringzilla.count(block, b"\n", 0, end))
    return taken


def _blocks_backwards(file: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    """The whole lines between two offsets, the last ones first. Nothing is read until it is asked for."""
    size = _FIRST_STEP_BACK
    while start < end:
        place, begin = file.tell(), max(start, end - size)
        file.seek(begin)
        block = file.read(end - begin)
        file.seek(place)
        if len(block) < end - begin or block[-1] != 10:
            return  # the file has been rewritten meanwhile
        whole = block.find(b"\n") + 1 if begin > start else 0
        yield block[whole:]
        size = 2 * size if whole == len(block) or size < BLOCK else size
        end = begin + whole


def replay_before(reader: Reader, file: BinaryIO, offset: int) -> None:
    """Show a new reader the start of a log and what led up to `offset`, and leave the file there."""
    start = 0
    if offset > _LOOK_BACK:
        file.seek(0)
        for _ in range(_HEADER_LINES):
            jsonl.skip_line(file)
        header = min(file.tell(), offset)
        file.seek(0)
        feed(reader, file, LineCounts(), stop=header)
        start = min(max(header, line_after(file, offset - _LOOK_BACK)), offset)
    file.seek(start)
    feed_quickly(reader, file, LineCounts(start), stop=offset)
    reader.discard()
    file.seek(offset)


def line_after(file: BinaryIO, offset: int) -> int:
    """The start of the first line that begins at or after `offset`."""
    if offset <= 0:
        return 0
    file.seek(offset - 1)
    jsonl.skip_line(file)
    return file.tell()
