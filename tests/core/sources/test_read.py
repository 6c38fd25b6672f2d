import json
import os
from pathlib import Path

import msgspec
import pytest
import zstandard

from saidonce.core.logs import feed
from saidonce.core.logs import jsonl as streams
from saidonce.core.sources import Cursor, read_content, read_log
from support.logs import (
    GEMINI_HEADER,
    agent,
    append,
    claude,
    codex_header,
    codex_prompt,
    gemini,
    jsonl,
    queue,
    texts,
    user,
)

ONE, TWO, THREE = (jsonl(user(number, text)) for number, text in enumerate(("one", "two", "three"), 1))
NESTED = jsonl(claude("progress", 4, data={"message": user(5, "a subagent's prompt"), "more": "text"}))


@pytest.fixture
def log(home):
    return home / "log.jsonl"


def test_a_cursor_can_be_stored_holds_no_words_and_yields_only_what_is_new(log):
    first = read_log(append(log, ONE + jsonl(agent(2, "Finished."))))
    stored = msgspec.json.encode(first.cursor)
    assert b"Finished" not in stored
    assert not read_log(log, first.cursor).turns
    second = read_log(append(log, THREE), msgspec.json.decode(stored, type=Cursor))
    assert [(turn.text, turn.number, turn.before) for turn in second.turns] == [("three", 2, "Finished.")]
    assert not second.restarted


def test_a_half_written_line_waits_for_its_end(log):
    first = read_log(append(log, ONE + TWO[:70]))
    second = read_log(append(log, TWO[70:]), first.cursor)
    assert (texts(first.turns), texts(second.turns), first.problems + second.problems) == (["one"], ["two"], ())


def test_a_half_line_that_was_abandoned_is_reported(log):
    os.utime(append(log, ONE + TWO.rstrip() + THREE[:70]), (1e9, 1e9))
    reading = read_log(log)
    assert (texts(reading.turns), reading.problems[0].kind) == (["one", "two"], "damaged")


@pytest.mark.parametrize("content", [THREE, THREE + TWO, TWO + ONE, THREE + TWO + ONE])
def test_a_truncated_or_replaced_log_is_read_again(log, content):
    os.utime(append(log, ONE + TWO), (1e9, 1e9))
    cursor = read_log(log).cursor
    log.write_bytes(content)
    reading = read_log(log, cursor)
    assert reading.restarted
    assert reading.turns == read_log(log).turns != ()


def test_a_queued_message_is_not_doubled_by_its_record_in_a_later_reading(log):
    first = read_log(append(log, ONE + jsonl(agent(2, "On it."), queue(3, "enqueue", "two"))))
    second = read_log(append(log, jsonl(queue(4, "dequeue"), user(5, "two"), user(6, "three"))), first.cursor)
    assert texts(first.turns + second.turns) == ["one", "two", "three"]


def test_far_into_a_long_log_the_header_still_counts(log, monkeypatch):
    monkeypatch.setattr(feed, "_LOOK_BACK", 500)
    filler = [record for number in range(20) for record in codex_prompt(number, f"step {number}", f"t{number}")]
    cursor = read_log(append(log, jsonl(codex_header(), *filler))).cursor
    (turn,) = read_log(append(log, jsonl(*codex_prompt(30, "use uv", "t30"))), cursor).turns
    assert turn == read_log(log).turns[-1]


def test_a_document_that_is_rewritten_gives_only_its_new_turns(log):
    cursor = None
    for messages in ([gemini(1, "user", "one")], [gemini(1, "user", "one"), gemini(2, "user", "two")]):
        log.write_text(json.dumps(GEMINI_HEADER | {"messages": messages}, indent=2))
        reading = read_log(log, cursor)
        cursor = reading.cursor
    assert (texts(reading.turns), reading.restarted) == (["two"], False)


@pytest.mark.parametrize(
    ("content", "damaged"),
    [
        (ONE.rstrip() + TWO, 0),
        (b"\xef\xbb\xbf" + (ONE + b"\n" + TWO).replace(b"\n", b"\r\n"), 0),
        ((ONE + TWO).replace(b"\n", b"\r"), 0),
        ((ONE + TWO).decode().encode("utf-16"), 0),
        (json.dumps([user(1, "one"), user(2, "two")], indent=1).encode(), 0),
        ("".join(json.dumps(user(*each), indent=1) for each in [(1, "one"), (2, "two")]).encode(), 0),
        (zstandard.compress(ONE) + zstandard.compress(TWO), 0),
        (ONE + b"\0" * 900 + TWO, 1),
        (ONE + THREE[:90] + TWO, 1),
        (ONE + jsonl(agent(2, "cut short"))[:-30] + TWO, 1),
        (ONE + NESTED[:-12] + b"\n" + TWO, 1),
        (b"not JSON\n" + ONE + b"\xff\xfe\n42\n" + TWO, 3),
        (ONE + b'{"a":' * 5000 + b"\n" + TWO, 1),
        (ONE + b'{"type":"assistant","message":{oops}}\n' + TWO, 1),
    ],
    ids=lambda value: None if isinstance(value, int) else "log",
)
def test_every_whole_record_is_read_and_damaged_lines_are_counted(content, damaged):
    reading = read_content(content, "log")
    assert texts(reading.turns) == ["one", "two"]
    assert [(each.kind, each.lines) for each in reading.problems] == ([("damaged", damaged)] if damaged else [])


def test_a_document_that_is_cut_gives_its_whole_messages():
    messages = [gemini(1, "user", "one"), gemini(2, "user", "two")]
    reading = read_content(json.dumps(GEMINI_HEADER | {"messages": messages}, indent=2).encode()[:-20], "chat.json")
    assert (texts(reading.turns), reading.problems[0].kind) == (["one"], "damaged")


def test_a_damaged_line_is_named_by_its_number_in_the_whole_file(log):
    cursor = read_log(append(log, ONE + TWO)).cursor
    (problem,) = read_log(append(log, b"oops\n"), cursor).problems
    assert str(problem) == f"{log}: 1 damaged line (line 3). Every whole record was read."


def test_a_line_over_the_limit_is_skipped_and_reported(monkeypatch):
    assert streams.LINE_LIMIT >= 32 << 20
    monkeypatch.setattr(streams, "LINE_LIMIT", 1000)
    long = jsonl(user(9, "x" * 5000))
    reading = read_content(long + ONE + long + TWO, "log")
    assert texts(reading.turns) == ["one", "two"]
    assert [(problem.kind, problem.lines) for problem in reading.problems] == [("too-long", 2)]


def test_an_archive_that_stops_short_gives_what_it_has_and_says_so():
    reading = read_content(zstandard.compress(ONE) + zstandard.compress(TWO)[:-9], "log.zst")
    assert (texts(reading.turns), reading.problems[0].kind) == (["one"], "unreadable")


@pytest.mark.parametrize(
    "content",
    [
        b'{"kind":"utterance"}\n',
        b"plain words\n",
        bytes(range(256)),
        jsonl(claude("system", 1), claude("user", 2)),
        jsonl(agent(1, "Hello."), user(2, "hi") | {"type": "person"}),
    ],
)
def test_a_log_that_is_not_understood_is_reported_once(log, content):
    reading = read_log(append(log, content))
    assert [problem.kind for problem in reading.problems] == ["unknown-format"]
    assert not read_log(log, reading.cursor).problems


@pytest.mark.parametrize("content", [b"", b"\n", ONE[:40], jsonl({"type": "summary", "leafUuid": "u1"})])
def test_a_log_in_which_nobody_has_spoken_yet_is_no_problem(log, content):
    reading = read_log(append(log, content))
    assert (reading.turns, reading.problems) == ((), ())


def test_a_file_that_cannot_be_opened_is_reported(log):
    assert [problem.kind for problem in read_log(log).problems] == ["unreadable"]


def test_a_critique_file_is_known_by_its_content(log):
    (turn,) = read_log(append(log, jsonl({"critique": "Cite your sources.", "session_id": "a"}))).turns
    assert (turn.text, turn.origin) == ("Cite your sources.", "evaluator")


def test_an_endless_pipe_is_given_up(monkeypatch):
    monkeypatch.setattr("saidonce.core.sources.read.PIPE_LIMIT", 1 << 20)
    assert [problem.kind for problem in read_log(Path("/dev/zero")).problems] == ["too-long"]


def test_a_huge_critique_keeps_both_its_ends():
    (turn,) = read_content(jsonl({"critique": "Be brief. " + "x " * 500_000 + "And kind."}), "notes").turns
    assert len(turn.text) < 110_000 and turn.text.startswith("Be brief.") and turn.text.endswith("And kind.")
