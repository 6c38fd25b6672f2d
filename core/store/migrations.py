"""The store's format version, and the steps that lead up to it from every released one."""

from collections.abc import Callable

from .lines import Tables

Migration = Callable[[str, Tables], None]
"""Changes the tables of the named journal in place."""

MIGRATIONS: list[Migration] = []
"""The first step leads from format 1 to 2, and so on. Steps are only ever appended."""


def current_format() -> int:
    return len(MIGRATIONS) + 1


def migrate(journal: str, tables: Tables, version: int) -> None:
    for step in MIGRATIONS[version - 1 :]:
        step(journal, tables)
