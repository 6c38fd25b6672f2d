import pytest

from saidonce.core.sources import Seen, distinct, read_log
from support.logs import (
    agent,
    append,
    at_second,
    codex_header,
    codex_prompt,
    history,
    jsonl,
    texts,
    turns_in,
    unseen,
    user,
)

SAID = "use uv, not pip"


def test_forks_of_every_kind_and_repeated_compaction_add_nothing():
    original = user(1, SAID)
    copies = [
        original | {"sessionId": "s2", "gitBranch": "other"},
        original | {"uuid": "b", "forkedFrom": {"messageUuid": "u1"}},
        original | {"uuid": "c", "forkedFrom": {"messageUuid": "b"}},
        original | {"uuid": "d", "forkedFrom": {"messageUuid": "u1"}, "timestamp": at_second(99)},
    ]
    first = turns_in(original, agent(2, "Done."), original)
    assert len(first) == 1
    assert [turns_in(copy)[0].id for copy in copies[:3]] == [first[0].id] * 3
    assert not unseen([turns_in(copy)[0] for copy in copies], known=first)


@pytest.mark.parametrize(
    ("entry", "prompt"),
    [
        (history(1, SAID), user(1, SAID)),
        (history(1, SAID), user(3000, SAID)),
        (history(3599, SAID, sessionId=None), user(3700, SAID)),
        (history(1, SAID, sessionId="before the resume"), user(1, SAID)),
        (history(1, f"[Pasted text #1 +9 lines] {SAID}"), user(1, f"error\nerror\n{SAID}")),
        (history(1, f"{SAID} [Image #1]"), user(1, f"{SAID} [Image #1]")),
        (history(1, f"/fix {SAID}"), user(1, f"<command-name>/fix</command-name><command-args>{SAID}</command-args>")),
        (history(1, f"# {SAID}"), user(1, f"<user-memory-input>{SAID}</user-memory-input>")),
    ],
)
def test_a_turn_in_the_history_and_a_transcript_counts_once_in_either_order(entry, prompt):
    echo, full = turns_in(entry), turns_in(prompt)
    assert len(echo) == len(full) == 1
    assert distinct(echo + full) == list(full)
    assert unseen(echo, known=full) == unseen(full, known=echo) == []
    assert Seen(echo).twin(full[0]) == echo[0]


@pytest.mark.parametrize(
    "entry",
    [
        history(200, SAID, sessionId="s2"),
        history(1, SAID, sessionId=None, project="/code/blog"),
        history(9000, SAID, sessionId=None),
        history(1, "use uv, not poetry"),
        history(1, "not [Pasted text #1 +2 lines]"),
    ],
)
def test_the_same_words_on_another_occasion_count_again(entry):
    assert len(distinct(turns_in(entry) + turns_in(user(1, SAID)))) == 2


def test_commands_and_bare_pastes_in_the_history_are_no_turns():
    entries = ["/clear", "!ls", "[Pasted text #1 +2 lines]", "/srv/app is wrong"]
    assert texts(turns_in(*(history(number, text) for number, text in enumerate(entries)))) == ["/srv/app is wrong"]


def test_the_codex_history_takes_its_project_from_the_rollout_and_repeats_nothing(home):
    rollout = append(home / "sessions/2026/rollout-x-c1.jsonl", jsonl(codex_header(), *codex_prompt(1, SAID, "t1")))
    entries = [
        {"session_id": session, "ts": 1772359201 + 60 * n, "text": SAID} for n, session in enumerate(["c1", "c0"])
    ]
    turns = read_log(append(home / "history.jsonl", jsonl(*entries))).turns
    assert [turn.project for turn in turns] == ["/code/shop", ""]
    assert [turn.session for turn in unseen(turns, known=read_log(rollout).turns)] == ["c0"]
