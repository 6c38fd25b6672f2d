import json
import re
from dataclasses import replace

import pytest

from saidonce.core.ingest import scan
from saidonce.core.sources import read_logs
from support.logs import append, call, jsonl, texts, turns_in
from support.more_logs import START, calls_in, cursor, cursor_database, put_chat, turns_under, write_json
from support.scanning import stored_texts


def query(text, before=""):
    return cursor("user", f"{before}<user_query>\n{text}\n</user_query>")


@pytest.fixture
def transcripts(home, project):
    return home / ".cursor/projects" / "-".join(re.findall("[A-Za-z0-9]+", str(project))) / "agent-transcripts"


@pytest.fixture
def state(home):
    return home / "User/globalStorage/state.vscdb"


def test_only_the_query_is_the_users_and_its_time_is_read():
    stamp = "<timestamp>Monday, Aug 24, 2026, 3:01 PM (UTC-3:30)</timestamp>\n"
    (turn,) = turns_in(
        cursor("user", "<user_info>\nOS: linux\n</user_info>"),
        cursor("assistant", "Installing.\n\n[REDACTED]", call("Shell", command="npm i")),
        query("use pnpm", f"{stamp}<rules>\nNever guess.\n</rules>"),
        query("Cart plan\n\nImplement the plan as specified, it is attached for your reference. Do NOT edit it."),
        query("Briefly inform the user about the task result and follow up."),
    )
    assert (turn.text, turn.time, turn.before) == ("use pnpm", "2026-08-24T18:31:00.000Z", "Installing.\nShell: npm i")


def test_the_project_is_the_only_folder_that_fits_the_slug(transcripts, project):
    log = append(transcripts / "t1/t1.jsonl", jsonl(query("use pnpm")))
    assert turns_under(log)[0].project == str(project)
    (project.parent.parent / "code-shop").mkdir()
    assert turns_under(log)[0].project == ""


def test_a_transcript_in_plain_text_is_read(transcripts):
    text = "assistant:\n[Thinking] Hm.\nInstalling.\n[Tool call] Shell\n  command: npm i\n\n"
    text += "user:\n<user_query>\nno\n</user_query>\n"
    log = append(transcripts / "t1.txt", text.encode())
    assert [(turn.text, turn.before) for turn in turns_under(transcripts)] == [("no", "Installing.\nShell: npm i")]
    assert calls_in(log) == [("run", "npm i", "", "")]


def test_the_editors_chats_are_read_in_the_order_of_their_headers(state):
    tool = {"name": "run_terminal_cmd", "params": json.dumps({"command": "npm i"}), "userDecision": "rejected"}
    bubbles = [
        {"type": 1, "text": "install it"},
        {"type": 2, "text": "", "toolFormerData": tool},
        {"type": 1, "text": "use pnpm", "timingInfo": {"clientStartTime": START + 5000}},
        {"type": 1, "text": "A task has finished.", "isSimulatedMsg": True},
    ]
    database = cursor_database(state)
    put_chat(database, "t1", *bubbles, workspaceIdentifier={"uri": {"fsPath": "/code/shop"}})
    put_chat(database, "t2", {"type": 1, "text": "Find it."}, subagentInfo={"parentComposerId": "t1"})
    put_chat(database, "t3", conversation=[{"type": 1, "text": "an old chat"}])
    database.execute("INSERT INTO cursorDiskKV VALUES ('composerData:t4', NULL)")
    first, second, old = turns_under(state)
    assert texts([first, second, old]) == ["install it", "use pnpm", "an old chat"]
    assert (first.time, second.time) == ("2026-03-01T10:00:00.000Z", "2026-03-01T10:00:05.000Z")
    assert (second.before, second.interrupted, second.project) == ("run_terminal_cmd: npm i", True, "/code/shop")
    assert calls_in(state) == [("run", "npm i", "", "denied")]


def test_an_older_chat_has_the_project_of_the_workspace_that_lists_it(state, home):
    workspace = home / "User/workspaceStorage/abc"
    write_json(workspace / "workspace.json", {"folder": "vscode-remote://wsl%2Bubuntu/code/shop"})
    listed = "composer.composerData", json.dumps({"allComposers": [{"composerId": "t1"}]})
    cursor_database(workspace / "state.vscdb").execute("INSERT INTO ItemTable VALUES (?, ?)", listed)
    put_chat(cursor_database(state), "t1", {"type": 1, "text": "use pnpm"})
    assert turns_under(home / "User")[0].project == "/code/shop"


def test_a_chat_in_both_stores_counts_once(state, transcripts):
    put_chat(cursor_database(state), "t1", *[{"type": 1, "text": "again"}] * 2)
    append(transcripts / "t1/t1.jsonl", jsonl(query("again"), query("again"), query("only here")))
    assert texts(turns_under(state, transcripts)) == ["again", "again", "only here"]


def test_a_broken_row_is_reported_and_the_rest_is_read(state):
    database = cursor_database(state)
    put_chat(database, "t1", {"type": 1, "text": "lost"}, {"type": 1, "text": "kept"})
    database.execute("UPDATE cursorDiskKV SET value = '{\"type' WHERE key LIKE '%b99'")
    (result,) = read_logs([state])
    assert (texts(result.turns), [problem.kind for problem in result.problems]) == (["kept"], ["damaged"])


@pytest.mark.parametrize(("entry", "suffix"), [("~/code/shop", ""), ("shop", "-worktrees-fix"), ("~/code/*", "-gone")])
def test_a_slug_that_fits_no_single_folder_is_still_excluded(review, transcripts, project, entry, suffix):
    (project.parent.parent / "code-shop").mkdir()
    append(
        transcripts.parents[1] / (transcripts.parent.name + suffix) / "agent-transcripts/t1.jsonl", jsonl(query("no"))
    )
    for exclude, stored in ((entry, []), ("blog", ["no"]), (entry, []), ("blog", ["no"])):
        review.config = replace(review.config, exclude=(exclude,))
        scan(review)
        assert stored_texts(review.store) == stored
