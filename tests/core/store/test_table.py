"""The journal's table overrides private methods of TinyDB, so it is held against the stock one."""

import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from tinydb import Query, TinyDB
from tinydb.table import Document, Table

from saidonce.core.store.journal import Journal, StoreLock
from saidonce.core.store.table import Database


class StockTable(Table):
    document_id_class = str


class Stock(TinyDB):
    table_class = StockTable


OPERATIONS = {
    "upsert": lambda table, key, n: table.upsert(Document({"n": n, "tags": []}, key)),
    "update": lambda table, key, n: table.update({"key": key}, Query().n == n),
    "append": lambda table, key, n: table.update(lambda document: document["tags"].append(n), doc_ids=[key]),
    "remove": lambda table, key, n: table.remove(doc_ids=[key]),
    "remove where": lambda table, key, n: table.remove(Query().n > n),
    "search": lambda table, key, n: table.search(Query().n <= n),
    "truncate": lambda table, key, n: table.truncate(),
}


def open_journal(folder):
    journal = Journal(folder / "ledger.jsonl", StoreLock(folder), print)
    journal.refresh()
    return journal


@given(st.lists(st.tuples(st.sampled_from(list(OPERATIONS)), st.sampled_from("abcd"), st.integers(0, 3)), max_size=15))
def test_random_operations_give_what_stock_tinydb_gives(steps):
    with tempfile.TemporaryDirectory() as name, Stock(Path(name) / "stock.json") as stock:
        journal = open_journal(Path(name))
        ours = Database(journal).table("t")
        for operation, key, number in steps:
            assert OPERATIONS[operation](ours, key, number) == OPERATIONS[operation](stock.table("t"), key, number)
            journal.commit()
        reopened = Database(open_journal(Path(name))).table("t")
        assert [(each.doc_id, each) for each in reopened] == [(each.doc_id, each) for each in stock.table("t")]


def test_dropping_a_table_reaches_the_journal(home):
    journal = open_journal(home)
    database = Database(journal)
    database.table("gone").put({"a": {"n": 1}})
    database.table("kept").put({"b": {"n": 2}})
    database.drop_table("gone")
    journal.commit()
    assert open_journal(home).tables == {"gone": {}, "kept": {"b": {"n": 2}}}
