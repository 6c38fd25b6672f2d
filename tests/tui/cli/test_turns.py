import pytest

from support.cli import attempt, run, run_json
from support.logs import append, codex_header, codex_prompt, jsonl, user


@pytest.fixture
def logs(home):
    old = user(1, "no, use uv instead", timestamp="2025-01-01T00:00:00Z", cwd="/code/Blog")
    append(home / "logs/a.jsonl", jsonl(old, user(2, "add a cart")))
    append(home / "logs/b.jsonl", jsonl(codex_header(), *codex_prompt(3, "add a till")))
    return home / "logs"


def test_json_has_the_promised_keys_and_nothing_is_stored(logs, home):
    assert run_json("turns", logs)[0] == {
        "file": str(logs / "a.jsonl"),
        "agent": "claude-code",
        "project": "/code/Blog",
        "session": "s1",
        "record": "u1",
        "time": "2025-01-01T00:00:00.000Z",
        "channel": "prompt",
        "text": "no, use uv instead",
        "signals": ["correction"],
    }
    assert list(home.iterdir()) == [logs]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (("--since", "2026-01-01"), ["add a cart", "add a till"]),
        (("--project", "blog"), ["no, use uv instead"]),
        (("--source", "codex"), ["add a till"]),
        (("--source", "critiques"), []),
    ],
)
def test_flags_narrow_the_turns(logs, flags, expected):
    assert [turn["text"] for turn in run_json("turns", logs, *flags)] == expected


@pytest.mark.parametrize("arguments", [("--since", "soon"), ("--source", "nobody"), ("absent",)])
def test_a_bad_argument_is_named(logs, arguments):
    result = attempt("turns", logs, *arguments)
    assert (result.code, result.out) == (1, "")
    assert arguments[-1] in result.err


def test_damage_is_a_warning_and_control_characters_are_shown():
    result = attempt("turns", "-", stdin=b"oops\n" + jsonl(user(1, "[/bold] \x1b[2J \u202e")))
    assert result.code == 0
    assert "stdin: 1 damaged line" in result.err
    assert "[/bold] ␛[2J <U+202E>" in result.out


def test_an_empty_folder_says_that_there_was_nothing(home):
    assert run("turns", home) == "0 turns in 0 files.\n"
