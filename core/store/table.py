"""Tables of typed records, with TinyDB as the query layer over a journal.

Stock TinyDB copies a whole table and rewrites the whole file for each change. `JournalTable` hands the journal only
the documents that changed. It overrides two private methods, so a test compares it with the stock table.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from contextlib import AbstractContextManager, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeVar

import msgspec
from tinydb import Query, TinyDB
from tinydb.storages import Storage
from tinydb.table import Table

from ..errors import StoreError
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


JournalName = Literal["evidence", "writes", "ledger", "activity"]
"""`ledger` holds what the reviewer sees and decides. The bulky turns (`evidence`), the file contents behind undo
(`writes`) and the often rewritten offsets and counts (`activity`) are kept apart, so that opening stays quick."""


class Record(Protocol):
    @property
    def id(self) -> str: ...


R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class TableSpec(Generic[R]):
    """Declares a table: its name, the frozen dataclass of its records, and the journal that holds it."""

    name: str
    record: type[R]
    journal: JournalName


class Collection(Generic[R]):
    """Records by id, in the order of their first insertion. Every read sees what other processes have committed."""

    def __init__(
        self,
        spec: TableSpec[R],
        table: JournalTable,
        journal: Journal,
        writing: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._spec = spec
        self._table = table
        self._journal = journal
        self._writing = writing
        self._decoded: dict[str, tuple[Document, R]] = {}

    @contextmanager
    def _documents(self) -> Iterator[dict[str, Document]]:
        self._journal.refresh()
        with self._journal.guard:
            yield self._journal.tables.get(self._spec.name, {})

    def _decode(self, key: str, document: Document) -> R:
        known = self._decoded.get(key)
        if known is None or known[0] is not document:
            try:
                known = self._decoded[key] = document, msgspec.convert(document, self._spec.record)
            except msgspec.ValidationError as error:
                raise StoreError(
                    f"Record {key} of `{self._spec.name}` in {self._journal.path} cannot be read: {error}. "
                    "A newer saidonce may have written it; upgrade and try again."
                ) from error
        return known[1]

    @property
    def revision(self) -> int:
        """A number that rises whenever the table changes. Cheap enough to poll."""
        with self._documents():
            return self._journal.revisions.get(self._spec.name, 0)

    def __len__(self) -> int:
        with self._documents() as documents:
            return len(documents)

    def __contains__(self, key: str) -> bool:
        with self._documents() as documents:
            return key in documents

    def ids(self) -> list[str]:
        with self._documents() as documents:
            return list(documents)

    def get(self, key: str) -> R | None:
        return next(iter(self.many([key])), None)

    def many(self, keys: Iterable[str]) -> list[R]:
        """The records with these ids, leaving out those that do not exist."""
        with self._documents() as documents:
            return [self._decode(key, documents[key]) for key in keys if key in documents]

    def all(self) -> list[R]:
        with self._documents() as documents:
            return [self._decode(key, document) for key, document in documents.items()]

    def where(self, **fields: Any) -> list[R]:
        """The records whose plain fields have these values."""
        with self._documents() as documents:
            keys = [str(found.doc_id) for found in self._table.search(Query().fragment(fields))]
            return [self._decode(key, documents[key]) for key in keys]

    def put(self, *records: R) -> None:
        """Insert or replace. A record that is stored already, unchanged, costs no write."""
        if records:
            with self._writing():
                self._table.put({record.id: _plain(msgspec.to_builtins(record)) for record in records})

    def remove(self, *keys: str) -> None:
        if keys:
            with self._writing():
                self._table.remove(doc_ids=dict.fromkeys(keys))  # type: ignore[arg-type]
                for key in keys:
                    self._decoded.pop(key, None)


_NESTED = frozenset({dict, list, tuple})


def _plain(value: Any) -> Any:
    """Tuples as lists, so that a document equals itself after the trip through JSON."""
    if isinstance(value, dict):
        if _NESTED.isdisjoint(map(type, value.values())):
            return value
        return {key: _plain(item) if type(item) in _NESTED else item for key, item in value.items()}
    return [_plain(item) if type(item) in _NESTED else item for item in value]
