"""The store: typed tables in a few journals, behind one lock."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, cast, get_args

from ..model import Decision, Proposal, Recalled, Relapse, Rule, Spending, Turn
from .journal import COPIES, Journal, StoreLock
from .table import Collection, Database, JournalName, JournalTable, R, TableSpec

FORGETTING = "forget.pending"
"""The file that names what is being forgotten, until all of it is off the disk."""


class Store:
    """Safe to share between threads, and to open in several processes. A journal is read on first use."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._warnings: list[str] = []
        self._lock = StoreLock(folder)
        self._journals = {
            name: Journal(folder / f"{name}.jsonl", self._lock, self.warn) for name in get_args(JournalName)
        }
        self._databases = {name: Database(journal) for name, journal in self._journals.items()}
        self._collections: dict[str, Collection[Any]] = {}
        self._thread = threading.local()
        self.turns = self.table(TableSpec("turns", Turn, "evidence"))
        self.proposals = self.table(TableSpec("proposals", Proposal, "ledger"))
        self.decisions = self.table(TableSpec("decisions", Decision, "ledger"))
        self.rules = self.table(TableSpec("rules", Rule, "ledger"))
        self.relapses = self.table(TableSpec("relapses", Relapse, "ledger"))
        self.spending = self.table(TableSpec("spending", Spending, "activity"))
        self.recalls = self.table(TableSpec("recalls", Recalled, "activity"))

    def table(self, spec: TableSpec[R]) -> Collection[R]:
        """The table that a module has declared for records of its own."""
        if spec.name not in self._collections:
            table = cast(JournalTable, self._databases[spec.journal].table(spec.name))
            journal = self._journals[spec.journal]
            self._collections[spec.name] = Collection(spec, table, journal, partial(self._writing, journal))
        return self._collections[spec.name]

    def warn(self, message: str) -> None:
        """Leave word of a repair for the front end to show."""
        self._warnings.append(message)

    def take_warnings(self) -> list[str]:
        warnings, self._warnings = self._warnings, []
        return warnings

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out, while each write inside still commits by itself."""
        with self._lock.held():
            yield

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep other writers out, and commit the writes inside at the end, or none of them after an exception.

        A crash keeps all or nothing of each journal's share. Journals commit in the order of `JournalName`, so
        an offset never runs ahead of the turns that were read up to it. An inner transaction joins the outer.
        """
        if getattr(self._thread, "open", None) is not None:
            yield
            return
        with self._lock.held(), ExitStack() as guards:
            touched: set[Journal] = set()
            self._thread.open = touched, guards
            try:
                yield
                for journal in self._journals.values():
                    if journal in touched:
                        journal.commit()
            finally:
                self._thread.open = None
                for journal in touched:
                    journal.roll_back()
            for journal in touched:
                journal.compact_if_wasteful()

    @contextmanager
    def _writing(self, journal: Journal) -> Iterator[None]:
        with self.transaction():
            touched, guards = self._thread.open
            if journal not in touched:
                guards.enter_context(journal.guard)
                journal.settle()
                touched.add(journal)
            yield

    def compact(self) -> None:
        """Take removed and replaced records off the disk. Not for use inside a transaction."""
        with self._lock.held():
            for journal in self._journals.values():
                with journal.guard:
                    journal.settle()
                    journal.compact()

    def is_forgetting(self) -> bool:
        """Whether a `forget` is under way, or was killed."""
        return os.access(self.folder / FORGETTING, os.F_OK)

    def copies(self) -> list[Path]:
        """The journals that were set aside before a repair or a migration."""
        return sorted((self.folder / COPIES).glob("*.jsonl"))
