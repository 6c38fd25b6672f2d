"""Reads the tool calls of one log, and goes on from where it stopped when the log has grown."""

import math
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from ..calls import ToolCall
from ..files import regular_status
from ..logs import jsonl
from ..logs.calls import CallReader
from ..logs.feed import LineCounts, feed, line_after
from .databases import is_database, open_database, split_log
from .formats import identify

_HEADER = 1 << 14
"""Bytes at a log's start in which its session and folder are named."""
_OVERLAP = 256
"""Bytes before the place where reading stopped, by which a log that has grown is told from one that was replaced."""


class CallLog:
    """One log. A file that cannot be read, or whose format has no calls, simply has none: a scan reports such files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.agent = ""
        self.reader: CallReader | None = None
        self._offset = 0
        self._overlap = b""

    def session(self) -> str:
        """The first session that the log names, found without reading all of it."""
        self._read(0, _HEADER)
        if self.reader and not self.reader.session:
            self._read(0, math.inf)
        return self.reader.session if self.reader else ""

    def calls(self, start: int = 0) -> list[ToolCall]:
        """All the calls so far. With `start`, those before that byte may be left out."""
        self._read(start, math.inf)
        return self.reader.calls if self.reader else []

    def _read(self, start: int, stop: float) -> None:
        file_name, session = split_log(self.path)
        with suppress(OSError):
            if is_database(file_name):
                self._read_database(Path(file_name), session, whole=stop > _HEADER)
                return
            regular_status(self.path)
            with self.path.open("rb", buffering=jsonl.BUFFER) as file:
                if self.reader and self._offset and self._bytes_before(file, self._offset) == self._overlap:
                    self._feed(self.reader, file, self._offset, stop)
                else:
                    self._begin(file, start, stop)

    def _read_database(self, path: Path, only: str, *, whole: bool) -> None:
        """One session, or else all of them."""
        with open_database(path) as database:
            if kind := database.reader.call_reader:
                self.agent, self.reader = database.reader.agent, kind(path)
                for session in [only] if only else database.sessions():
                    for record in islice(database.records(session), None if whole else 1):
                        self.reader.take(record)

    def _begin(self, file: BinaryIO, start: int, stop: float) -> None:
        kind, document = identify(file, self.path, LineCounts())
        self.reader, self._offset = None, 0
        if kind is None or kind.call_reader is None:
            return
        self.agent, self.reader = kind.agent, kind.call_reader(self.path)
        if document is not None:
            for record in document:
                self.reader.take(record)
        elif (stream := jsonl.unpacked(file)) is not file:
            feed(self.reader, stream, LineCounts(), stop=stop)
        elif start > _HEADER:
            self._feed(self.reader, file, 0, _HEADER)
            self.reader.calls.clear()
            self._feed(self.reader, file, line_after(file, start), stop)
        else:
            self._feed(self.reader, file, 0, stop)

    def _feed(self, reader: CallReader, file: BinaryIO, start: int, stop: float) -> None:
        counts = LineCounts(start)
        file.seek(start)
        feed(reader, file, counts, stop=stop)
        self._offset, self._overlap = counts.offset, self._bytes_before(file, counts.offset)
        if not self._overlap.endswith(b"\n"):  # a half-written line may have been skimmed, so start afresh next time
            self._offset = 0

    @staticmethod
    def _bytes_before(file: BinaryIO, offset: int) -> bytes:
        file.seek(max(0, offset - _OVERLAP))
        return file.read(min(offset, _OVERLAP))
