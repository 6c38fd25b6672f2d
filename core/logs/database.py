"""`Database`, the base class for agents that keep many sessions in one SQLite file.

The owner may be writing, and may keep credentials in other tables. So the file is opened read-only, is never
copied, and is asked only short questions about named tables.
"""

import errno
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from ..files import regular_status
from .jsonl import Record, decode_line
from .reader import Cursor, Reader

if TYPE_CHECKING:
    from sqlite3 import Connection

BUSY_SECONDS = 1.5
_WRITE_AHEAD = b"\2"
"""Byte 18 of a database whose changes go to a `-wal` file first."""


class Database(ABC):
    """One open database. Each of its sessions is read as a log of its own."""

    reader: ClassVar[type[Reader]]

    def __init__(self, path: Path, connection: "Connection", tables: set[str]) -> None:
        self.path = path
        self.tables = tables
        self.damaged_rows = 0
        self._connection = connection

    @classmethod
    @abstractmethod
    def recognises(cls, tables: set[str]) -> bool:
        """Whether a database with these tables is of this kind."""

    @abstractmethod
    def sessions(self, only: str = "") -> dict[str, Cursor]:
        """Each session, or `only` one, with a cursor by which a change is noticed. This must be quick.

        `size` counts its messages, and `modified` is the latest change that is known. `fingerprint` covers whatever
        else may change, and may be left empty for a session that is long over.
        """

    @abstractmethod
    def records(self, session: str) -> Iterator[Record]:
        """What the reader is given of a session, in order."""

    def rows(self, query: str, *values: object) -> list[Any]:
        """All rows at once, so that no lock is held while they are worked on."""
        return self._connection.execute(query, values).fetchall()

    def decode(self, value: object) -> Record:
        """The JSON object in a column. If it is damaged, that is counted and the record is empty."""
        if value is None:
            return {}
        records, whole = decode_line(value if isinstance(value, bytes) else str(value).encode())
        self.damaged_rows += not whole
        return records[0] if whole and records else {}


def nanoseconds(milliseconds: object) -> int:
    """A time from a column, for `Cursor.modified`; 0 if it is none."""
    return int(milliseconds) * 10**6 if isinstance(milliseconds, int | float) and 0 < milliseconds < 9e12 else 0


@contextmanager
def connect(path: Path) -> Iterator["Connection"]:
    """A read-only connection. Every failure, then or later, is an `OSError`."""
    import sqlite3  # slow to import, and many users have no database

    regular_status(path)
    # SQLite would create a missing -wal file even to read. If it is missing, nobody has the database open.
    mode = "mode=ro" if os.access(f"{path}-wal", os.F_OK) or not _writes_ahead(path) else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", BUSY_SECONDS, uri=True)) as connection:
            connection.text_factory = lambda text: text.decode(errors="replace")
            yield connection
    except (sqlite3.Error, UnicodeError) as error:
        busy = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))
        raise OSError(errno.EBUSY if busy else errno.EIO, str(error)) from error


def _writes_ahead(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(19)[18:] == _WRITE_AHEAD
