import hashlib
import json

import pytest

from saidonce.core.sources import distinct, read_content, read_log
from support.logs import GEMINI_HEADER, append, gemini, jsonl, texts, turns_in

SHELL = {"id": "c1", "name": "run_shell_command", "args": {"command": "pip list"}, "status": "cancelled"}
MESSAGES = [gemini(1, "user", "go"), gemini(2, "gemini", "Looking.", toolCalls=[SHELL]), gemini(3, "user", "use uv")]


@pytest.mark.parametrize("indent", [2, None])
def test_a_document_and_its_twin_in_lines_give_the_same_turns(indent):
    document = json.dumps(GEMINI_HEADER | {"messages": MESSAGES}, indent=indent).encode()
    turns = read_content(document, "chat.json").turns
    assert texts(distinct(turns + turns_in(GEMINI_HEADER, *MESSAGES))) == ["go", "use uv"]
    assert (turns[1].before, turns[1].interrupted) == ("Looking.\nrun_shell_command: pip list", True)
    assert (turns[1].agent, turns[1].session, turns[1].record) == ("gemini", "g1", "m3")


def test_the_last_version_of_a_message_wins_and_patches_repeat_nothing():
    patch = {"$set": {"messages": [gemini(1, "user", "use uv"), gemini(2, "user", "and lint")]}}
    records = [gemini(1, "user", "use"), gemini(1, "user", "use uv"), patch, {"$rewindTo": "m1"}, patch]
    assert texts(turns_in(GEMINI_HEADER, *records)) == ["use uv", "and lint"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (gemini(1, "user", [{"text": "see @a.ts and more"}], displayContent=[{"text": "see @a.ts"}]), ["see @a.ts"]),
        (gemini(1, "user", "see @a.ts\n--- Content from referenced files ---\nconst a"), ["see @a.ts"]),
        (gemini(1, "user", [{"text": "use uv"}, {"text": "<hook_context>no</hook_context>"}]), ["use uv"]),
        (gemini(1, "user", "User steering update:\n<user_input>\nuse uv\n</user_input>\nRe-plan."), ["use uv"]),
        (gemini(1, "user", 'User steering update: "use uv"'), ["use uv"]),
        (gemini(1, "user", "<session_context>Linux</session_context>"), []),
        (gemini(1, "user", "System: Please continue."), []),
        (gemini(1, "user", "Please continue."), []),
        (gemini(1, "user", "I ran the following shell command:\nls"), []),
        (gemini(1, "user", [{"functionResponse": {"response": {"output": "ok"}}}, {"text": "file content"}]), []),
        (gemini(1, "info", "Update available"), []),
    ],
)
def test_only_the_typed_part_of_a_message_is_kept(message, expected):
    assert texts(turns_in(GEMINI_HEADER, message)) == expected


def test_the_reason_for_refusing_a_plan_counts_once():
    output = "Plan rejected. User feedback: use cents\n\nThe plan is stored at: /p\nRevise the plan."
    part = {"functionResponse": {"id": "c1", "name": "exit_plan_mode", "response": {"output": output}}}
    reply = gemini(1, "gemini", "", toolCalls=[{"id": "c1", "name": "exit_plan_mode", "result": [part]}])
    turns = turns_in(GEMINI_HEADER, reply, reply, gemini(2, "user", [part]))
    assert [(turn.text, turn.channel) for turn in turns] == [("use cents", "plan-refusal")]


def test_a_subagents_chat_has_no_turns():
    assert not turns_in(GEMINI_HEADER | {"kind": "subagent"}, *MESSAGES)


@pytest.mark.parametrize("by", ["marker", "name", "hash"])
def test_the_project_is_found_in_the_files_around_a_chat(by, home, project):
    folder = home / ".gemini" / "tmp" / "shop"
    header = GEMINI_HEADER | ({"projectHash": hashlib.sha256(bytes(project)).hexdigest()} if by == "hash" else {})
    chat = append(folder / "chats" / "session.jsonl", jsonl(header, MESSAGES[0]))
    if by == "marker":
        (folder / ".project_root").write_text(f"{project}\n")
    else:
        projects = {"/elsewhere": "other", str(project): "shop" if by == "name" else "renamed"}
        (home / ".gemini" / "projects.json").write_text(json.dumps({"projects": projects}))
    assert read_log(chat).turns[0].project == str(project)


def test_a_typed_answer_and_a_commands_arguments_count_but_a_hooks_reason_does_not():
    questions = [{"question": "Which?", "options": [{"label": "SQLite"}]}, {"question": "Why?"}]
    output = '{"answers":{"0":"SQLite","1":"no servers"}}'
    answered = [{"functionResponse": {"id": "c", "name": "ask_user", "response": {"output": output}}}]
    call = {"id": "c", "name": "ask_user", "args": {"questions": questions}, "result": answered}
    messages = [
        gemini(1, "user", "Analyse the project.", displayContent="/init"),
        gemini(2, "user", "Always ship: on weekdays", displayContent="/ship on weekdays"),
        gemini(3, "gemini", "", toolCalls=[call]),
        gemini(4, "user", answered),
        gemini(5, "warning", "Agent execution blocked: Run the tests."),
        gemini(6, "user", "Run the tests."),
        gemini(7, "gemini", "Done."),
        gemini(8, "user", "thanks"),
    ]
    turns = turns_in(GEMINI_HEADER, *messages, {"$set": {"messages": messages}})
    assert [(turn.channel, turn.text) for turn in turns] == [
        ("slash-command", "on weekdays"),
        ("answer", "no servers"),
        ("prompt", "thanks"),
    ]


@pytest.mark.parametrize(
    ("listed", "moved", "expected"),
    [
        ('[{"sessionId":"g1"}]', False, 1),
        ('[{"sessionId":"g2"}]', False, 0),
        ('[{"sess', False, 1),
        (None, False, 0),
        (None, True, 1),
    ],
)
def test_a_session_in_which_nobody_typed_was_a_scripts(home, listed, moved, expected):
    folder = home / ".gemini/tmp/shop"
    context = (
        f"<session_context>\nThe project's temporary directory is: {'/else' if moved else folder}\n</session_context>"
    )
    log = append(folder / "chats/a.jsonl", jsonl(GEMINI_HEADER, gemini(1, "user", context), gemini(2, "user", "hi")))
    if listed:
        append(folder / "logs.json", listed.encode())
    assert len(read_log(log).turns) == expected


def test_a_message_that_is_rewritten_after_its_answer_still_follows_the_interrupt():
    rewritten = gemini(4, "gemini", "With uv, then."), gemini(3, "user", "use uv here")
    turn = turns_in(GEMINI_HEADER, *MESSAGES, *rewritten)[-1]
    assert (turn.text, turn.interrupted) == ("use uv here", True)
