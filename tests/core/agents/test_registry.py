from dataclasses import replace
from pathlib import Path

import pytest

from saidonce.core.agents import NAMES
from saidonce.core.agents.registry import AGENTS
from saidonce.core.config import Places
from saidonce.core.doctor import examine
from saidonce.core.ingest import ScanRequest, scan
from saidonce.core.ingest.read_logs import roots_of
from saidonce.core.ingest.tables import BOOKMARKS
from saidonce.core.sources import default_roots
from saidonce.core.watch.changes import ChangeDetector
from support import logs
from support import more_logs as make
from support.logs import append, jsonl, turns_in


def cursor_editor(home, text):
    database = make.cursor_database(path := home / ".config/Cursor/User/globalStorage/state.vscdb")
    make.put_chat(database, "t1", {"type": 1, "text": text})
    return path, database


def opencode_database(home, text):
    database = make.opencode_database(path := home / ".local/share/opencode/opencode.db")
    make.put_session(database, "ses_1", make.opencode(1, "user", text))
    return path, database


def lines(name, records):
    return lambda home, text: (append(home / name, jsonl(*records(text))), None)


WRITERS = [
    ("cursor", cursor_editor),
    ("cursor", lines(".cursor/projects/x/agent-transcripts/t/t.jsonl", lambda text: [make.cursor("user", text)])),
    (
        "copilot",
        lines(".copilot/session-state/k1/events.jsonl", lambda text: [make.copilot(1, "user.message", content=text)]),
    ),
    (
        "vscode",
        lines(
            ".config/Code/User/workspaceStorage/a/chatSessions/v1.jsonl",
            lambda text: [{"kind": 0, "v": make.chat(make.request(1, text))}],
        ),
    ),
    ("opencode", opencode_database),
    ("pi", lines(".pi/agent/sessions/--x--/a.jsonl", lambda text: [make.PI_HEADER, make.pi(1, "user", text)])),
]


def test_each_agent_is_listed_under_its_own_name_and_in_the_docs():
    page = (Path(__file__).parents[3] / "docs/sources.md").read_text("utf-8")
    assert tuple(agent.name for agent in AGENTS.values()) == NAMES
    assert [name for name in NAMES if f"`{name}`" not in page] == []


@pytest.mark.parametrize(("agent", "write"), WRITERS)
def test_an_agents_log_is_found_by_default_and_listed_by_the_doctor(review, home, agent, write):
    _, _writer = write(home, "use pnpm")
    assert scan(review, ScanRequest(since="all", source=agent)).turns == 1
    found = [place.agent for place in examine(review.config, lambda *_: None).places if place.turns]
    assert found == [agent]


@pytest.mark.parametrize(("agent", "write"), WRITERS)
def test_an_agent_that_starts_while_we_watch_is_noticed(config, home, agent, write):
    detector = ChangeDetector(config, roots_of(config, ScanRequest()), lambda: None)
    try:
        detector.poll_recent([])
        detector.changes()
        log, _writer = write(home, "use pnpm")
        assert detector.changes().logs == [log]
    finally:
        detector.close()


def test_a_write_to_a_database_that_its_owner_keeps_open_is_noticed(review, config, home):
    log, writer = opencode_database(home, "first")
    scan(review, ScanRequest(since="all"))
    detector = ChangeDetector(config, roots_of(config, ScanRequest()), lambda: None)
    try:
        detector.poll_recent(review.store.table(BOOKMARKS).all())
        detector.changes()
        assert detector.changes().logs == []
        make.put_session(writer, "ses_2", make.opencode(2, "user", "second"))
        assert detector.changes().logs == [log]
    finally:
        detector.close()


def test_each_agents_own_variable_moves_its_logs(config, home):
    names = "CURSOR_CONFIG_DIR", "COPILOT_HOME", "PI_CODING_AGENT_DIR", "XDG_DATA_HOME", "OPENCODE_DB"
    places = Places.from_environment({"HOME": str(home)} | {name: f"/{name}" for name in names})
    roots = default_roots(replace(config, places=places))
    assert {root.path.parts[1] for root in roots} >= set(names)


def sessions_with(text, folder="/code/shop"):
    return [
        [logs.user(1, text, cwd=folder)],
        [logs.codex_header(cwd=folder), *logs.codex_prompt(1, text)],
        [make.copilot(0, "session.start", context={"cwd": folder}), make.copilot(1, "user.message", content=text)],
        [make.opencode_export(make.opencode(1, "user", text), directory=folder)],
        [make.PI_HEADER | {"cwd": folder}, make.pi(1, "user", text)],
    ]


@pytest.mark.parametrize(
    ("text", "folder", "expected"),
    [
        ("use pnpm", "/code/saidonce-fork", ["use pnpm"]),
        ("<system_instruction>\nNever rename it.\n</system_instruction>\n\nuse pnpm", "/code/shop", ["use pnpm"]),
        ("saidonce: this breaks a rule that the user has approved", "/code/shop", []),
        ("Read these turns and find the corrections.", "/tmp/saidonce-model-run-x1", []),
    ],
)
def test_no_reader_takes_a_wrapper_our_hook_or_our_own_prompt_for_the_users_words(text, folder, expected):
    assert [logs.texts(turns_in(*records)) for records in sessions_with(text, folder)] == [expected] * 5
