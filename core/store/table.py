"""TinyDB over a journal.

Stock TinyDB copies a whole table and rewrites the whole file for each change. This table hands the journal only
the documents that changed. It overrides two private methods, so a test compares it with the stock table.
"""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from copy import deepcopy
from typing import Any

from tinydb import TinyDB
from tinydb.storages import Storage
from tinydb.table import Table

from .journal import Journal
from .lines import Document, Tables


class JournalStorage(Storage):
    def __init__(self, journal: Journal) -> None:
        self.journal = journal

    def read(self) -> Tables:
        return {name: dict(table) for name, table in self.journal.tables.items()}

    def write(self, data: Tables) -> None:
        for name in self.journal.tables.keys() | data.keys():
            table = data.get(name, {})
            for key in [*self.journal.tables.get(name, {}), *table]:
                self.journal.stage(name, key, table.get(key))


class _Draft(MutableMapping[str, Document]):
    """A table as TinyDB's updaters see it. They edit documents in place, so they are given copies."""

    def __init__(self, table: Mapping[str, Document]) -> None:
        self._table = table
        self.changed: dict[str, Document | None] = {}

    def __contains__(self, key: object) -> bool:
        return self.changed.get(str(key), self._table.get(str(key))) is not None

    def __getitem__(self, key: str) -> Document:
        if key not in self.changed:
            self.changed[key] = deepcopy(self._table[key])
        if (document := self.changed[key]) is None:
            raise KeyError(key)
        return document

    def __setitem__(self, key: str, document: Document) -> None:
        self.changed[key] = document

    def __delitem__(self, key: str) -> None:
        self.changed[key] = None

    def __iter__(self) -> Iterator[str]:
        return (key for key in {**self._table, **self.changed} if key in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class JournalTable(Table):
    """Documents are keyed by their own string ids, so two processes never hand out the same number."""

    document_id_class = str  # type: ignore[assignment]

    def __init__(self, storage: JournalStorage, name: str) -> None:
        super().__init__(storage, name)
        self._journal = storage.journal

    def put(self, documents: Mapping[str, Document]) -> None:
        """Insert or replace whole documents."""
        self._update_table(lambda table: table.update(documents))

    def _read_table(self) -> dict[str, Any]:
        return self._journal.tables.get(self.name, {})

    def _update_table(self, updater: Callable[[Any], None]) -> None:
        draft = _Draft(self._read_table())
        updater(draft)
        for key, document in draft.changed.items():
            self._journal.stage(self.name, key, document)

    def search(self, cond: Any) -> list[Any]:
        self.clear_cache()  # another process may have written since
        return super().search(cond)


class Database(TinyDB):
    table_class = JournalTable  # type: ignore[assignment]
    default_storage_class = JournalStorage  # type: ignore[assignment]
