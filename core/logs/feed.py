"""Gives a reader the lines of a log, and counts those that cannot be used."""

from dataclasses import dataclass, field
from typing import BinaryIO

from ..ids import count
from . import jsonl
from .calls import CallReader
from .jsonl import decode_line
from .reader import Problem, ProblemKind, Reader

_LOOK_BACK = 4 << 20
_HEADER_LINES = 3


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
        found = [Problem(file=file, kind=kind, message=message) for kind, message in self.failures]
        for kind, (first, number) in self.faults.items():
            where = f"line {first:,}" if number == 1 else f"the first is line {first:,}"
            if kind == "damaged":
                message = f"{count(number, 'damaged line')} ({where}). Every whole record was read."
            else:
                limit = f"{jsonl.LINE_LIMIT >> 20} MB"
                message = f"skipped {count(number, 'line')} over the limit of {limit} ({where}). The rest was read."
            found.append(Problem(file=file, kind=kind, message=message, lines=number))
        return tuple(found)


def feed(
    reader: Reader | CallReader, stream: BinaryIO, counts: LineCounts, *, stop: float, finished: bool = False
) -> None:
    """Feed lines from where the stream stands, which is `counts.offset`, until `stop` or the end.

    A last line that is half written is left for next time. If the writer has `finished`, it is damaged.
    """
    skim, limit = reader.skim, jsonl.LINE_LIMIT
    offset, lines = counts.offset, counts.lines
    try:
        for line in jsonl.lines_of(stream):
            if offset >= stop:
                break
            size, ended = len(line), line[-1] == 10
            if size == limit and not ended:
                line = b""  # let go of it before reading on
                rest, ended = jsonl.skip_line(stream)
                size += rest
                counts.note("too-long", lines + 1)
            elif not skim(line):
                records, whole = decode_line(line)
                if not (whole or ended or finished):
                    break
                reader.position = offset
                for record in records:
                    reader.take(record)
                if not whole:
                    counts.note("damaged", lines + 1)
                    if not ended:
                        break
            offset += size
            lines += ended
    finally:
        counts.offset, counts.lines = offset, lines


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
    feed(reader, file, LineCounts(start), stop=offset)
    reader.discard()
    file.seek(offset)


def line_after(file: BinaryIO, offset: int) -> int:
    """The start of the first line that begins at or after `offset`."""
    if offset <= 0:
        return 0
    file.seek(offset - 1)
    jsonl.skip_line(file)
    return file.tell()
