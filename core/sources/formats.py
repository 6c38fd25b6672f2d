"""Tells the format of a log from its content."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import BinaryIO

from ..agents.registry import AGENTS
from ..logs import jsonl
from ..logs.feed import LineCounts
from ..logs.jsonl import Record, decode_document, decode_line
from ..logs.reader import Reader
from .learn_runs import RunReader

_READERS: tuple[type[Reader], ...] = (*(reader for agent in AGENTS.values() for reader in agent.readers), RunReader)
FORMATS = {reader.format: reader for reader in _READERS}

_LINES_TO_RECOGNISE = 1000
_DOCUMENT = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\[|\{\s*$)")


def identify(file: BinaryIO, counts: LineCounts) -> tuple[type[Reader] | None, list[Record] | None]:
    """A file's format; and its records, if it is a document, which cannot be read line by line."""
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
