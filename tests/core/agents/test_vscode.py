import pytest

from saidonce.core.sources import read_log
from support.logs import append, jsonl, texts
from support.more_logs import calls_in, chat, copilot, heard, request, turns_under, write_json


@pytest.fixture
def workspace(home):
    folder = home / "workspaceStorage" / "abc"
    write_json(folder / "workspace.json", {"folder": "file:///code/my%20shop"})
    return folder


def terminal(command, **fields):
    call = {"kind": "toolInvocationSerialized", "toolId": "run_in_terminal", "toolCallId": command}
    return call | {"toolSpecificData": {"commandLine": {"original": command}} | fields.pop("data", {})} | fields


def test_a_log_of_edits_is_played_to_its_end(workspace):
    edits = [
        {"kind": 0, "v": chat(request(1, "first"))},
        {"kind": 2, "k": ["requests"], "v": [request(2, "taken back"), request(3, "this too")]},
        {"kind": 2, "k": ["requests"], "i": 1, "v": [request(4, "second", isSystemInitiated=True)]},
        {"kind": 3, "k": ["requests", 1, "isSystemInitiated"]},
        {"kind": 2, "k": ["requests", 0, "response"], "v": [{"value": "Done."}]},
        {"kind": 1, "k": ["inputState"], "v": {"inputText": "not sent"}},
    ]
    result = read_log(append(workspace / "chatSessions/v1.jsonl", jsonl(*edits)))
    assert [(turn.text, turn.before) for turn in result.turns] == [("first", ""), ("second", "Done.")]
    assert (result.turns[0].project, result.turns[0].agent, result.problems) == ("/code/my shop", "vscode", ())


def test_a_growing_log_is_read_whole_and_an_edit_that_does_not_fit_is_reported(workspace):
    log = append(workspace / "chatSessions/v1.jsonl", jsonl({"kind": 0, "v": chat(request(1, "first"))}))
    cursor = read_log(log).cursor
    edits = {"kind": 1, "k": ["requests", 7, "x"], "v": 1}, {"kind": 2, "k": ["requests"], "v": [request(2, "second")]}
    result = read_log(append(log, jsonl(*edits)), cursor)
    assert (texts(result.turns), [problem.kind for problem in result.problems]) == (["second"], ["damaged"])


def test_buttons_and_picked_options_are_not_typed(workspace):
    questions = [{"id": "a", "title": "Which?", "options": [{}]}, {"id": "b", "title": "Why?", "options": [{}]}]
    answers = {"a": {"selectedValue": "SQLite"}, "b": {"freeformValue": "no servers"}}
    requests = [
        request(1, "/fix keep the API", {"kind": "questionCarousel", "questions": questions, "data": answers}),
        request(2, '@agent Continue: "Continue to iterate?"'),
        request(3, "Yes", confirmation="Yes"),
    ]
    turns = turns_under(write_json(workspace / "chatSessions/v1.json", chat(*requests)))
    assert heard(turns) == [("slash-command", "keep the API"), ("answer", "no servers")]


def test_a_chat_that_is_kept_three_times_counts_once(workspace):
    saved = chat(request(1, "again", {"value": "Done."}), request(2, "again"))
    write_json(workspace / "chatSessions/v1.json", saved)
    append(workspace / "chatSessions/v1.jsonl", jsonl({"kind": 0, "v": saved}))
    events = [copilot(0, "session.start", sessionId="v1", vscodeVersion="1.119")]
    events += [copilot(number, "user.message", content="again") for number in (11, 12)]
    append(workspace / "GitHub.copilot-chat/transcripts/v1.jsonl", jsonl(*events))
    write_json(workspace / "chatEditingSessions/v1/state.json", {})
    turns = turns_under(workspace)
    assert [(turn.text, turn.agent, turn.project) for turn in turns] == [("again", "vscode", "/code/my shop")] * 2


def test_the_last_state_of_a_tool_call_counts(workspace):
    edit = {"kind": "textEditGroup", "uri": {"path": "/code/a.py"}, "edits": [[{"text": "x = 1"}], []]}
    failed = terminal("make", data={"terminalCommandState": {"exitCode": 2}})
    response = terminal("make"), failed, edit, terminal("git push", isConfirmed={"type": 0})
    log = write_json(workspace / "chatSessions/v1.json", chat(request(1, "go", *response), request(2, "never push")))
    assert calls_in(log) == [
        ("run", "make", "", "failed"),
        ("edit", "/code/a.py", "x = 1", ""),
        ("run", "git push", "", "denied"),
    ]
    assert [(turn.before, turn.interrupted) for turn in turns_under(log)][1] == ("run_in_terminal: git push", True)
