"""Reads the sessions in agents' SQLite files.

A session counts as a log with the path `DATABASE/session=ID`, so that it has its own cursor, can be read in parallel
and can be followed in the Live view. Its turns name the database as their file.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from ..agents.registry import AGENTS
from ..files import signature
from ..logs.database import Database, connect
from ..logs.reader import Cursor

SUFFIXES = (".db", ".vscdb", ".sqlite", ".sqlite3")
_SESSION = f"{os.sep}session="


class UnknownDatabaseError(OSError):
    """It has none of the tables that an agent keeps its sessions in."""


def is_database(path: Path | str) -> bool:
    return str(path).endswith(SUFFIXES)


def log_of(file: str, session: str) -> str:
    """The log that holds a session of this file: the file itself, unless that is a database."""
    return f"{file}{_SESSION}{quote(session, safe='')}" if is_database(file) else file


def split_log(log: Path | str) -> tuple[str, str]:
    """The reverse of `log_of`: the file on disk, and the session, which is "" unless the file is a database."""
    file, _, session = str(log).rpartition(_SESSION)
    return (file, unquote(session)) if is_database(file) else (str(log), "")


@contextmanager
def open_database(path: Path) -> Iterator[Database]:
    """Raises `OSError` if the database is locked, damaged or of an unknown kind."""
    with connect(path) as connection:
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        kinds = (kind for agent in AGENTS.values() for kind in agent.databases if kind.recognises(tables))
        if (kind := next(kinds, None)) is None:
            raise UnknownDatabaseError
        yield kind(path, connection, tables)


def sessions_in(path: Path) -> dict[Path, Cursor]:
    """Each session as a log, with its present state. The database is opened only if it has changed."""
    return _sessions_in(path, signature(path), signature(f"{path}-wal"))


@lru_cache(maxsize=8)
def _sessions_in(path: Path, *signatures: object) -> dict[Path, Cursor]:
    if not path.stat().st_size:
        return {}  # its owner has only just made it
    with open_database(path) as database:
        return {Path(log_of(str(path), name)): now for name, now in database.sessions().items() if name}


def is_unchanged(cursor: Cursor, now: Cursor) -> bool:
    """Whether a session is as it was when it was read. A listing may know less of it than the reading did."""
    return cursor.size == now.size and cursor.modified >= now.modified and now.fingerprint in ("", cursor.fingerprint)
