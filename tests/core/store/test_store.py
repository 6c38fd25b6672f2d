import errno
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.core.errors import StoreError
from saidonce.core.model import Recalled, Rule
from saidonce.core.store import Store, migrations
from support.records import make_proposal, make_turn


def fill(store, number=5):
    for n in range(number):
        store.rules.put(Rule(id=f"r{n}", text=f"Rule {n}."))
    return store.folder / "ledger.jsonl"


def test_records_come_back_whole_in_another_process(store):
    proposal, turn = make_proposal(), make_turn("日本語 \u2028", file="/logs/\udcff.jsonl")
    store.proposals.put(proposal)
    store.turns.put(turn)
    other = Store(store.folder)
    assert (other.proposals.all(), other.turns.where(session=turn.session)) == ([proposal], [turn])


def test_reading_creates_nothing_and_writing_is_private(store):
    assert store.rules.all() == []
    assert not store.folder.exists()
    ledger = fill(store)
    assert (store.folder.stat().st_mode & 0o777, ledger.stat().st_mode & 0o777) == (0o700, 0o600)


def test_a_reader_follows_writes_and_compaction(store):
    reader = Store(store.folder)
    fill(store, 2)
    before = reader.rules.revision
    assert reader.rules.where(text="Rule 0.")
    store.rules.remove("r0")
    store.compact()
    store.rules.put(Rule(id="r2", text="Later."))
    assert reader.rules.ids() == ["r1", "r2"]
    assert reader.rules.where(text="Rule 0.") == []
    assert reader.rules.revision > before


def test_compaction_takes_removed_words_off_the_disk(store):
    ledger = fill(store)
    store.rules.remove("r3")
    store.compact()
    assert b"Rule 3." not in ledger.read_bytes()


def test_a_wasteful_journal_compacts_itself(store):
    for n in range(30):
        store.rules.put(Rule(id="r", text=f"{n}" + "x" * 100_000))
    assert (store.folder / "ledger.jsonl").stat().st_size < 1_300_000
    assert Store(store.folder).rules.get("r").text.startswith("29")


def test_an_unchanged_record_is_not_written_again(store):
    store.proposals.put(make_proposal())
    content = (store.folder / "ledger.jsonl").read_bytes()
    Store(store.folder).proposals.put(make_proposal())
    assert (store.folder / "ledger.jsonl").read_bytes() == content


@pytest.mark.parametrize("removing", [[], ["r0"]])
def test_a_failed_transaction_leaves_nothing(store, removing):
    fill(store, 2)
    with pytest.raises(ZeroDivisionError), store.transaction():
        store.rules.put(Rule(id="new", text="New."))
        store.rules.remove(*removing)
        store.turns.put(make_turn("words"))
        raise ZeroDivisionError
    for each in (store, Store(store.folder)):
        assert (each.rules.ids(), len(each.turns)) == (["r0", "r1"], 0)


def test_a_full_disk_is_named_and_loses_nothing(store, monkeypatch):
    content = fill(store).read_bytes()

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(StoreError, match="No space left"):
            store.rules.put(Rule(id="new", text="New."))
        with pytest.raises(StoreError, match="No space left"):
            store.compact()
    assert (store.folder / "ledger.jsonl").read_bytes() == content
    assert "new" not in store.rules


COUNT_UP = """
import sys, pathlib
from saidonce.core.model import Recalled
from saidonce.core.store import Store
store = Store(pathlib.Path(sys.argv[1]))
for n in range(30):
    with store.transaction():
        store.recalls.put(Recalled(id="r", times=store.recalls.get("r").times + 1, last=""))
    if n % 10 == 0:
        store.compact()
"""


def test_processes_and_threads_take_turns(store):
    store.recalls.put(Recalled(id="r", times=0, last=""))
    others = [subprocess.Popen([sys.executable, "-c", COUNT_UP, store.folder]) for _ in range(2)]

    def count_up(_):
        with store.transaction():
            store.recalls.put(Recalled(id="r", times=store.recalls.get("r").times + 1, last=""))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(count_up, range(30)))
    assert [other.wait() for other in others] == [0, 0]
    assert store.recalls.get("r").times == 90


KILLED_COMPACTION = """
import os, sys, pathlib
from saidonce.core.store import Store
left = [int(sys.argv[2])]
def die_at_step(event, args):
    if event in ("open", "os.rename", "os.chmod", "os.chown") and str(args[0]).startswith(sys.argv[1]):
        left[0] -= 1
        if left[0] == 0:
            os.kill(os.getpid(), 9)
store = Store(pathlib.Path(sys.argv[1]))
store.rules.all()
sys.addaudithook(die_at_step)
store.compact()
"""


def test_a_compaction_killed_at_any_step_loses_nothing(store):
    fill(store)
    for step in range(1, 20):
        code = subprocess.run([sys.executable, "-c", KILLED_COMPACTION, store.folder, str(step)]).returncode
        assert len(Store(store.folder).rules) == 5
        if code == 0:
            break
    assert step > 3
    assert code == 0
    assert sorted(path.name for path in store.folder.glob("*") if path.name != "store.lock") == ["ledger.jsonl"]


def test_an_unfinished_last_line_is_ignored_then_set_aside(store):
    ledger = fill(store)
    torn = ledger.read_bytes()[:-20]
    ledger.write_bytes(torn)
    reopened = Store(store.folder)
    assert len(reopened.rules) == 4
    reopened.rules.put(Rule(id="new", text="New."))
    assert Store(store.folder).rules.ids() == ["r0", "r1", "r2", "r3", "new"]
    assert "unfinished write" in reopened.take_warnings()[0]
    assert [copy.read_bytes() for copy in reopened.copies()] == [torn]


def test_damage_in_the_middle_is_named_copied_and_read_around(store):
    ledger = fill(store)
    damaged = ledger.read_bytes().replace(b"Rule 2.", b"Rule 9.")
    ledger.write_bytes(damaged)
    reopened = Store(store.folder)
    assert reopened.rules.ids() == ["r0", "r1", "r3", "r4"]
    [warning], [copy] = reopened.take_warnings(), reopened.copies()
    assert "first in line 4" in warning
    assert str(copy) in warning
    assert copy.read_bytes() == damaged


@given(st.floats(0, 1), st.binary(min_size=1, max_size=40))
def test_damage_anywhere_costs_only_the_lines_that_it_touches(where, junk):
    with tempfile.TemporaryDirectory() as name:
        ledger = fill(Store(Path(name)))
        content = ledger.read_bytes()
        at = int(where * (len(content) - len(junk) - 1))
        damaged = content[:at] + junk + content[at + len(junk) :]
        ledger.write_bytes(damaged)
        whole = [f"Rule {n}." for n, line in enumerate(content.splitlines()[1:]) if line in damaged]
        assert [rule.text for rule in Store(Path(name)).rules.all()] == whole


def test_a_store_from_a_newer_version_is_refused_untouched(store):
    ledger = fill(store)
    newer = ledger.read_bytes().replace(b'"format": 1', b'"format": 7')
    ledger.write_bytes(newer)
    for attempt in (lambda each: each.rules.all(), lambda each: each.rules.put(Rule(id="x", text="X."))):
        with pytest.raises(StoreError, match="format 7, from a newer saidonce"):
            attempt(Store(store.folder))
    assert ledger.read_bytes() == newer


def test_an_older_store_is_migrated_once_and_its_copy_kept(store, monkeypatch):
    old = fill(store, 1).read_bytes()

    def shout(journal, tables):
        for rule in tables["rules"].values():
            rule["text"] += "!"

    monkeypatch.setattr(migrations, "MIGRATIONS", [shout])
    assert [Store(store.folder).rules.get("r0").text for _ in range(2)] == ["Rule 0.!"] * 2
    assert [copy.read_bytes() for copy in store.copies()] == [old]


def test_a_store_that_cannot_be_made_says_so(home):
    (home / "file").touch()
    with pytest.raises(StoreError, match="SAIDONCE_HOME"):
        Store(home / "file" / "state").rules.put(Rule(id="r", text="R."))


def test_an_emptied_journal_is_reported_once(store):
    fill(store).write_bytes(b"")
    first, second = Store(store.folder), Store(store.folder)
    assert first.rules.ids() == second.rules.ids() == []
    assert ("was empty" in first.take_warnings()[0], second.take_warnings()) == (True, [])


def test_a_named_pipe_in_place_of_a_journal_is_refused(store):
    store.folder.mkdir()
    os.mkfifo(store.folder / "ledger.jsonl")
    with pytest.raises(StoreError, match="not a regular file"):
        store.rules.all()
