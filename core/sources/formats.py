"""Tells the format of a log from its content."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from ..agents.registry import AGENTS
from ..logs import jsonl
from ..logs.feed import LineCounts, feed
from ..logs.jsonl import Record, decode_document, decode_line
from ..logs.reader import Reader
from .learn_runs import RunReader

_READERS: tuple[type[Reader], ...] = (*(reader for agent in AGENTS.values() for reader in agent.readers), RunReader)
FORMATS = {reader.format: reader for reader in _READERS}
REVISION = 2
"""Raise it when the readers have learnt something: logs that were not understood are then tried again."""

_LINES_TO_RECOGNISE = 1000
_DOCUMENT = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\[|\{\s*$)")


def identify(
    file: BinaryIO, path: Path, counts: LineCounts, *, finished: bool = False
) -> tuple[type[Reader] | None, list[Record] | None]:
    """A file's format; and its records, if it cannot be read line by line."""
    kind, records = _identify(file, counts)
    if kind is None and any(agent.is_text_log(path.absolute().as_posix()) for agent in AGENTS.values()):
        text = jsonl.unpacked(file).read(jsonl.LINE_LIMIT).decode("utf-8-sig", "replace")
        parsed = ((each, list(each.parse_text(text))) for each in _READERS)
        return next((found for found in parsed if found[1]), (None, None))
    if kind is None or not kind.is_read_whole:
        return kind, records
    if records is None:
        feed(collector := _Collector(), jsonl.unpacked(file), counts, stop=math.inf, finished=finished)
        records, counts.offset = collector.records, 0
    return kind, list(kind.assemble(path, records, lambda sentence: counts.failures.append(("damaged", sentence))))


class _Collector:
    def __init__(self) -> None:
        self.position = 0
        self.records: list[Record] = []

    def take(self, record: Record) -> None:
        self.records.append(record)

    def skim(self, line: bytes) -> bool:
        return False


def _identify(file: BinaryIO, counts: LineCounts) -> tuple[type[Reader] | None, list[Record] | None]:
    lines = (line for line in _first_lines(file) if not line.isspace())
    first = next(lines, b"")
    records, whole = decode_line(first)
    if kind := _recognise(records):
        return kind, None
    if whole or not _DOCUMENT.match(first):
        return _recognise(record for line in lines for record in decode_line(line)[0]), None
    content = jsonl.unpacked(file).read(jsonl.LINE_LIMIT)
    records, whole = decode_document(content)
    if len(content) == jsonl.LINE_LIMIT:
        counts.failures.append(("too-long", f"only the first {len(content) >> 20} MB of this document were read."))
    elif not whole:
        counts.failures.append(("damaged", "its JSON is damaged or cut short. Every whole record was read."))
    return _recognise(records), records


def _first_lines(file: BinaryIO) -> Iterator[bytes]:
    lines = islice(jsonl.lines_of(jsonl.unpacked(file)), _LINES_TO_RECOGNISE)
    return (line for line in lines if len(line) < jsonl.LINE_LIMIT)


def _recognise(records: Iterable[Record]) -> type[Reader] | None:
    """The format of the first record that shows one."""
    return next((reader for record in records for reader in FORMATS.values() if reader.recognises(record)), None)
