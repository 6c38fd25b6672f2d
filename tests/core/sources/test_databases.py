import sqlite3
from dataclasses import replace

import pytest

from saidonce.core.ingest import ScanRequest, scan
from saidonce.core.logs import database as plumbing
from saidonce.core.review import Review
from saidonce.core.sources import conversation, read_logs
from saidonce.core.watch.live import Live
from support.logs import append, jsonl, texts, user
from support.more_logs import opencode, opencode_database, put_session, turns_under

ALL = ScanRequest(since="all")


@pytest.fixture
def file(home):
    return home / ".local/share/opencode/opencode.db"


@pytest.fixture
def writer(file):
    database = opencode_database(file)
    put_session(database, "a", opencode(1, "user", "one"), opencode(2, "assistant", "Done."))
    put_session(database, "b/..", opencode(3, "user", "two"), folder="/code/blog")
    yield database
    database.close()


def test_only_the_session_that_changed_is_read_again_even_if_a_row_changed_in_place(file, writer):
    cursors = {result.file: result.cursor for result in read_logs([file])}
    assert not any(result.turns for result in read_logs([file], cursors))
    writer.execute(
        """UPDATE part SET data = '{"type":"text","text":"edited"}', time_updated = 9 WHERE id = 'a msg_1 0'"""
    )
    assert [turn.text for result in read_logs([file], cursors) for turn in result.turns] == ["edited"]


def test_reading_leaves_nothing_beside_the_database_and_asks_for_no_other_table(file, writer, monkeypatch):
    writer.close()
    before, asked, connect = {path: path.read_bytes() for path in file.parent.iterdir()}, set(), sqlite3.connect

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_authorizer(lambda action, table, *_: (action == sqlite3.SQLITE_READ and asked.add(table)) or 0)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    assert sorted(texts(turns_under(file))) == ["one", "two"]
    assert {path: path.read_bytes() for path in file.parent.iterdir()} == before
    assert "part" in asked and "credential" not in asked


def test_a_locked_a_damaged_and_an_unknown_database_are_named_and_the_rest_is_read(
    review, home, file, writer, monkeypatch
):
    monkeypatch.setattr(plumbing, "BUSY_SECONDS", 0)
    writer.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
    append(file.with_name("opencode-beta.db"), b"not a database, " * 99)
    sqlite3.connect(file.with_name("opencode-dev.db")).executescript("CREATE TABLE other (x)")
    append(home / ".claude/projects/shop/s1.jsonl", jsonl(user(1, "three")))
    report = scan(review, ALL)
    damaged, unknown, locked = report.problems
    assert "opencode-beta.db: cannot be read" in damaged and "opencode-dev.db: this database holds no" in unknown
    assert "opencode.db: another program has locked it" in locked and report.turns == 1
    writer.execute("ROLLBACK")
    assert scan(review, ALL).turns == 2


def test_a_session_that_goes_on_gives_only_its_new_turns(review, writer):
    scan(review, ALL)
    put_session(writer, "a", opencode(4, "user", "more"))
    report = scan(review, ALL)
    assert (report.turns, report.repeats) == (1, 0)
    assert [turn.number for turn in review.store.turns.all() if turn.text == "more"] == [2]


def test_old_sessions_wait_until_they_are_asked_for(review, writer):
    report = scan(review, ScanRequest(since="2026-06-01"))
    assert (report.turns, report.older, scan(review, ALL).turns, scan(review, ALL).repeats) == (0, True, 2, 0)


def test_a_project_that_is_excluded_and_let_in_again_is_read_again(review, config, store, writer):
    scan(review, ALL)
    scan(Review(replace(config, exclude=("blog",)), store), ALL)
    assert texts(store.turns.all()) == ["one"]
    assert scan(review, ALL).turns == 1


def test_a_session_is_shown_live_and_around_a_turn(review, writer):
    scan(review, ALL)
    live = Live(review.config, review.store)
    live.pick("a")
    assert [line.text for line in live.poll().lines] == ["one", "Done."]
    put_session(writer, "a", opencode(4, "user", "more"))
    assert [line.text for line in live.poll().lines] == ["one", "Done.", "more"]
    turn = next(turn for turn in review.store.turns.all() if turn.text == "one")
    assert [event.text for event in conversation(turn)] == ["one", "Done.", "more"]
