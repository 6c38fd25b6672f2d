"""Tables in memory, kept in step with one append-only file that other processes also write."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .. import clock
from ..errors import StoreError
from ..files import regular_status, remove_leftovers, replace_file
from ..ids import fresh_id
from ..labels import count
from . import lines, migrations
from .lines import Document, Operation, Tables

PATIENCE = 120
"""Seconds that a writer waits for its turn."""


class StoreLock:
    """Re-entrant within a thread. The system releases it when its holder dies."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = FileLock(folder / "store.lock", timeout=PATIENCE, mode=0o600)

    @contextmanager
    def held(self) -> Iterator[None]:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire(poll_interval=0.01)
        except Timeout as error:
            raise StoreError(
                f"Another saidonce has held the store in {self._folder} for {PATIENCE} seconds. End it and try again."
            ) from error
        except OSError as error:
            raise StoreError(
                f"Cannot write to the store in {self._folder}: {error.strerror}. "
                "Mend that, or set SAIDONCE_HOME to a folder that you can write."
            ) from error
        try:
            yield
        finally:
            self._lock.release()


COPIES = "copies"
"""The folder that keeps a journal as it was before a repair or a migration."""

_SLACK = 1 << 20


class Journal:
    """Readers take no file lock: they follow whole lines, and leave anything odd to `settle`, under the lock.

    `guard` protects the tables from other threads. Whoever needs both takes the file lock first.
    """

    def __init__(self, path: Path, lock: StoreLock, warn: Callable[[str], None]) -> None:
        self.path = path
        self.guard = threading.RLock()
        self._lock = lock
        self._warn = warn
        self.tables: Tables = {}
        self.revisions: dict[str, int] = {}
        """For each table, a number that rises with every change."""
        self._staged: list[Operation] = []
        self._displaced: list[Operation] = []
        self._reset()

    def _reset(self) -> None:
        self.tables = {}
        self.revisions = {name: number + 1 for name, number in self.revisions.items()}
        self._header = b""
        self._offset = 0
        self._operations = 0
        self._seen: tuple[int, int, int] | None = None

    def refresh(self) -> None:
        """Catch up with other writers."""
        with self.guard:
            if self._staged or self._follow():
                return
        with self._lock.held():
            self.settle()

    def settle(self) -> None:
        """Catch up, and mend or migrate the file if it needs that. The caller holds the file lock."""
        with self.guard:
            if not self._follow() or (self._seen and self._offset < self._seen[1]):
                try:
                    self._rebuild()
                except OSError as error:
                    self._reset()
                    raise self._failure("repair", error) from error

    def _follow(self) -> bool:
        """Apply the lines that are new. False if the file holds something else than sound lines of our format."""
        try:
            if _signature(regular_status(self.path)) == self._seen:
                return True
            with self.path.open("rb", buffering=1 << 20) as file:
                seen = _signature(os.fstat(file.fileno()))
                header = file.readline(1024)
                if not header or header != self._header or seen[1] < self._offset:
                    self._reset()
                    if self._format_of(header) != migrations.current_format() or not header.endswith(b"\n"):
                        return False
                    self._header, self._offset = header, len(header)
                file.seek(self._offset)
                for line in file:
                    if not line.endswith(b"\n"):
                        break  # still being written
                    if (operations := lines.decode(line)) is None:
                        return False
                    self._apply(operations)
                    self._operations += len(operations)
                    self._offset += len(line)
                self._seen = seen
        except FileNotFoundError:
            if self._header:
                self._reset()
        except OSError as error:
            raise self._failure("read", error) from error
        return True

    def _format_of(self, header: bytes) -> int | None:
        version = lines.decode_format(header)
        if version and version > migrations.current_format():
            raise StoreError(
                f"{self.path} is in store format {version}, from a newer saidonce; this one reads up to format "
                f"{migrations.current_format()}. Upgrade saidonce. The store was not touched."
            )
        return version

    def _rebuild(self) -> None:
        """Keep a copy of the file, then write a sound one from all that can be read of it."""
        content = self.path.read_bytes()
        rows = content.split(b"\n")
        version = self._format_of(rows[0])
        self._reset()
        damaged = [] if version else [1]
        for number, row in enumerate(rows, 1):
            if not row.strip() or (number == 1 and version):
                continue
            if (operations := lines.decode(row)) is None:
                damaged.append(number)
                operations = lines.salvage(row)
            self._apply(operations)
        if not content:  # a journal is born with its header, so something else has emptied it
            self._warn(f"{self.path} was empty, so what it held is lost. If you have a backup, put that in its place.")
        elif damaged or version != migrations.current_format():
            copy = self.path.parent / COPIES / f"{self.path.stem}-{clock.now()[:10]}-{fresh_id(6)}.jsonl"
            copy.parent.mkdir(mode=0o700, exist_ok=True)
            replace_file(copy, content, 0o600)
            if damaged:
                self._warn(f"{self.path} {self._harm(sorted(set(damaged)), len(rows))} The file is kept as {copy}.")
        migrations.migrate(self.path.stem, self.tables, version or migrations.current_format())
        self._rewrite()

    def _harm(self, damaged: list[int], last: int) -> str:
        if damaged == [last] and last > 1:
            return "ended in an unfinished write, which was left out."
        outcome = "Everything else was recovered." if self.tables else "Nothing in it could be recovered."
        return f"was damaged in {count(len(damaged), 'line')}, first in line {damaged[0]}. {outcome}"

    def _apply(self, operations: Iterable[Operation]) -> None:
        for name, key, document in operations:
            table = self.tables.setdefault(name, {})
            if document is None:
                table.pop(key, None)
            else:
                table[key] = document
            self.revisions[name] = self.revisions.get(name, 0) + 1

    def stage(self, table: str, key: str, document: Document | None) -> None:
        """Change a document in memory, for `commit` to write or `roll_back` to take back."""
        old = self.tables.get(table, {}).get(key)
        if old != document:
            self._displaced.append((table, key, old))
            self._staged.append((table, key, document))
            self._apply([(table, key, document)])

    def roll_back(self) -> None:
        if any(document is None for _, _, document in self._staged):
            self._reset()  # putting a document back would change its place in the order
        else:
            self._apply(reversed(self._displaced))
        self._staged, self._displaced = [], []

    def commit(self) -> None:
        """Append what is staged as one line, and wait until the disk has it."""
        if not self._staged:
            return
        line = lines.encode(self._staged)
        try:
            if not self._header:
                header = lines.encode_header(migrations.current_format(), fresh_id())
                replace_file(self.path, header, 0o600)
                self._header, self._offset = header, len(header)
            self._append(line)
        except OSError as error:
            raise self._failure("write", error) from error
        self._offset += len(line)
        self._operations += len(self._staged)
        self._staged, self._displaced = [], []

    def _append(self, line: bytes) -> None:
        with self.path.open("ab", buffering=0) as file:
            try:
                rest = memoryview(line)
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(self._offset)
                raise
            self._seen = _signature(os.fstat(file.fileno()))

    def compact_if_wasteful(self) -> None:
        live = sum(map(len, self.tables.values()))
        if self._offset > _SLACK and self._operations > 3 * live:
            with suppress(StoreError):  # the transaction is safe, and a later one will try again
                self.compact()

    def compact(self) -> None:
        """Write the file again without what was replaced or removed. The caller holds both locks."""
        if self._header:
            try:
                self._rewrite()
            except OSError as error:
                raise self._failure("compact", error) from error

    def _rewrite(self) -> None:
        header = lines.encode_header(migrations.current_format(), fresh_id())
        # One document a line, so that damage to a line costs as little as it can.
        rows = [lines.encode([(name, *entry)]) for name, table in self.tables.items() for entry in table.items()]
        content = header + b"".join(rows)
        remove_leftovers(self.path)
        replace_file(self.path, content, 0o600)
        self._header, self._offset, self._operations = header, len(content), len(rows)
        self._seen = _signature(self.path.stat())

    def _failure(self, verb: str, error: OSError) -> StoreError:
        return StoreError(f"Cannot {verb} {self.path}: {error.strerror}. Nothing was lost; mend that and try again.")


def _signature(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns
