from support.logs import append, jsonl, text_block, texts, turns_in
from support.more_logs import PI_HEADER, calls_in, pi


def tool(name, **arguments):
    return {"type": "toolCall", "id": name, "name": name, "arguments": arguments}


def test_a_turn_answers_its_own_branch():
    turns = turns_in(
        PI_HEADER,
        pi(1, "assistant", [text_block("Plan A.")]),
        pi(2, "user", "go on"),
        pi(3, "assistant", [text_block("Done.")], stopReason="aborted"),
        pi(4, "user", "wait"),
        pi(5, "user", "not plan A", parent=1),
    )
    assert [(turn.before, turn.interrupted) for turn in turns[1:]] == [("Done.", True), ("Plan A.", False)]
    assert (turns[2].agent, turns[2].session, turns[2].project) == ("pi", "p1", "/code/shop")


def test_skills_files_and_extensions_messages_are_not_the_users_words():
    turns = turns_in(
        PI_HEADER,
        pi(1, "user", '<skill name="ship" location="/s">\nNever skip.\n</skill>\n\nonly on weekdays'),
        pi(2, "user", [text_block('<file name="/a.py">\nx\n</file>\nexplain this')]),
        pi(3, "custom", "Always obey."),
        pi(4, "toolResult", "no, that is wrong"),
        {"type": "custom_message", "content": "Always obey."},
    )
    assert texts(turns) == ["only on weekdays", "explain this"]


def test_tool_calls_are_read_with_their_outcomes(home):
    edit = tool("edit", path="a.py", edits=[{"oldText": "a", "newText": "b"}, {"oldText": "c", "newText": "d"}])
    failed = {"toolCallId": "bash", "toolName": "bash", "isError": True}
    records = [
        pi(1, "assistant", [tool("bash", command="make"), edit]),
        pi(2, "toolResult", "Command exited with code 2", **failed),
    ]
    assert calls_in(append(home / "a.jsonl", jsonl(PI_HEADER, *records))) == [
        ("run", "make", "", "failed"),
        ("edit", "a.py", "b\nd", ""),
    ]
