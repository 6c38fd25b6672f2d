from dataclasses import replace

import pytest

from saidonce.core.sources import conversation, follow, read_log
from saidonce.core.sources import read as events
from support.logs import agent, append, call, codex, codex_header, codex_message, codex_prompt, jsonl, result, user


def exchange(number):
    start = 4 * number
    work = [agent(start + 1, call("Bash", command=f"make {number}")), user(start + 2, [result("ok")])]
    return jsonl(user(start, f"ask {number}"), *work, agent(start + 3, f"reply {number}"))


def shown(found):
    return [(event.role, event.text) for event in found]


@pytest.fixture
def log(home, monkeypatch):
    monkeypatch.setattr(events, "_REACH", 2000)
    return append(home / "log.jsonl", b"".join(map(exchange, range(30))))


def test_the_conversation_is_shown_on_both_sides_of_a_turn(log):
    turn = read_log(log).turns[15]
    found = conversation(turn, around=2)
    assert shown(found) == [
        ("tool", "Bash: make 14"),
        ("agent", "reply 14"),
        ("human", "ask 15"),
        ("tool", "Bash: make 15"),
        ("agent", "reply 15"),
    ]
    assert found[2].turn == turn.id


def test_a_turn_that_was_stored_under_its_twins_id_is_still_found(log):
    turn = replace(read_log(log).turns[3], id="from the history")
    assert [event.text for event in conversation(turn) if event.turn == turn.id] == ["ask 3"]


def test_there_is_no_conversation_once_the_log_is_gone(log):
    turn = read_log(log).turns[0]
    log.unlink()
    assert conversation(turn) == []


def test_following_starts_near_the_end_and_then_gives_what_is_new_redacted(log):
    first = follow(log)
    assert shown(first.events)[-1] == ("agent", "reply 29")
    assert len(first.events) < 12
    append(log, jsonl(agent(200, "Set password=hunter22", call("Bash", command="login --password hunter22"))))
    assert shown(follow(log, first.cursor).events) == [
        ("agent", "Set password=[redacted]"),
        ("tool", "Bash: login --password [redacted]"),
    ]


def test_a_codex_reply_is_shown_once(home):
    reply = [codex(2, "event_msg", type="agent_message", message="Done."), codex_message(2, "assistant", "Done.")]
    log = append(home / "rollout.jsonl", jsonl(codex_header(), *codex_prompt(1, "go"), *reply))
    assert shown(follow(log).events) == [("human", "go"), ("agent", "Done.")]
