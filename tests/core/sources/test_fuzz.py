"""Whatever is done to a log, reading it raises nothing, and the result is fit to store."""

import copy
import json
import os
import random

import msgspec
import pytest

from saidonce.core.logs import feed
from saidonce.core.sources import distinct, follow, read_content, read_log
from saidonce.core.sources.calls import CallLog
from support import logs as make
from support import more_logs as more

ROUNDS = 150
QUESTION = {"questions": [{"question": "Q", "options": [{"label": "A"}]}], "answers": {"Q": "typed"}}
PLAN = {"functionResponse": {"response": {"output": "Plan rejected. User feedback: no"}}}
SAMPLES = {
    "claude": [
        make.user(1, "first", parentUuid="p", origin={"kind": "human"}, entrypoint="cli"),
        make.agent(2, "Working.", make.call("Bash", command="ls")),
        make.user(3, [make.result(make.WITH_REASON + "not that", is_error=True)]),
        make.agent(4, make.call("ScheduleWakeup", prompt="wake")),
        make.queue(5, "enqueue", "queued"),
        make.queue(6, "remove"),
        make.attached(7, "queued"),
        make.user(8, [make.result("ok")], toolUseResult=QUESTION),
        make.user(9, [make.text_block("[Request interrupted by user]")]),
        make.user(10, "last 日本語", forkedFrom={"messageUuid": "f"}),
    ],
    "codex": [
        make.codex_header(),
        *make.codex_prompt(1, "first", "t1"),
        make.codex_message(2, "assistant", "Working."),
        make.codex(3, "response_item", type="function_call", name="shell", arguments='{"command":["ls"]}'),
        make.codex(4, "event_msg", type="turn_aborted"),
        make.codex(5, "event_msg", type="item_completed", item={"type": "UserMessage", "content": [{"text": "last"}]}),
    ],
    "gemini": [
        make.GEMINI_HEADER,
        make.gemini(1, "user", [{"text": "first"}]),
        make.gemini(
            2, "gemini", "Working.", toolCalls=[{"id": "c", "name": "exit_plan_mode", "args": {}, "result": [PLAN]}]
        ),
        {"$set": {"messages": [make.gemini(1, "user", "first"), make.gemini(3, "user", "last")]}},
    ],
    "claude history": [make.history(1, "first [Image #1]"), make.history(2, "last")],
    "codex history": [{"session_id": "c1", "ts": 1772359201 + n, "text": text} for n, text in enumerate(["a", "b"])],
    "copilot": [
        more.COPILOT_HEADER,
        more.copilot(1, "system.message", content="You are a CLI."),
        more.copilot(2, "user.message", content="first", delivery="queued", source="user"),
        more.copilot_call(3, "edit", path="a", old_str="a", new_str="b"),
        more.copilot(
            4,
            "permission.completed",
            toolCallId="c3",
            result={"kind": "denied-interactively-by-user", "feedback": "no"},
        ),
        more.copilot(
            5, "tool.execution_complete", toolCallId="c3", shellExecution={"exitCode": 1}, error={"code": "x"}
        ),
        more.copilot(6, "human_response.recorded", response={"responseKind": "ask_user", "content": {"a": "typed"}}),
        more.copilot(7, "user.message", content="last"),
    ],
    "pi": [
        more.PI_HEADER,
        more.pi(1, "assistant", [{"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": "ls"}}]),
        more.pi(2, "toolResult", "Command exited with code 1", toolCallId="c", toolName="bash", isError=True),
        more.pi(3, "user", "last"),
    ],
}
READ_WHOLE = {
    "cursor": [
        more.cursor("user", "<timestamp>Monday, Aug 24, 2026, 3:01 PM (UTC+2)</timestamp><user_query>a</user_query>"),
        more.cursor("assistant", "Working.", make.call("Shell", command="ls")),
    ],
    "vscode": [
        {"kind": 0, "v": more.chat(more.request(1, "first", {"value": "Done.", "baseUri": {"path": "/a"}}))},
        {"kind": 2, "k": ["requests", 0, "response"], "i": 1, "v": [
            {"kind": "toolInvocationSerialized", "isConfirmed": {"type": 0}, "toolSpecificData": {"command": "ls"}},
            {"kind": "textEditGroup", "uri": {"path": "/a"}, "edits": [[{"text": "x"}]]},
            {"kind": "questionCarousel", "questions": [{"id": "a"}], "data": {"a": "typed"}},
        ]},
        {"kind": 1, "k": ["requests", 0, "modelState"], "v": {"value": 2}},
        {"kind": 3, "k": ["version"]},
    ],
    "opencode": [
        more.opencode_export(
            more.opencode(1, "user", "first"),
            more.opencode(2, "assistant", more.opencode_tool("bash", {}, error="The user rejected permission")),
            more.opencode(3, "assistant", more.opencode_tool("question", QUESTION, metadata={"answers": [["typed"]]})),
            permission=[{"permission": "question", "action": "deny"}],
        )
    ],
    "opencode files": [more.opencode_export()["info"]],
}  # fmt: skip
ODD_VALUES = [
    None, True, 0, -1, 1e308, float("nan"), 10**30, "", "\ud83d", "/\0", "/" + "x" * 5000, "9999-12-31T23:59:59.999Z",
    "0001-01-01T00:00:00+14:00", "user", [], [None], [[]], ["text"], [{}], {}, {"type": []}, {"text": {}},
]  # fmt: skip
samples = pytest.mark.parametrize("records", SAMPLES.values(), ids=list(SAMPLES))


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def check(reading, sound):
    msgspec.json.encode(reading)
    assert all(turn.text and turn.id for turn in distinct([*sound, *reading.turns]))


@pytest.mark.parametrize("records", (SAMPLES | READ_WHOLE).values(), ids=[*SAMPLES, *READ_WHOLE])
def test_any_value_may_stand_in_any_field(records, home):
    chance, sound = random.Random(1), make.turns_in(make.history(1, "first")) + make.turns_in(*records)
    for _ in range(ROUNDS):
        changed = copy.deepcopy(records)
        for holder, key in chance.sample(list(slots(changed)), 3):
            holder[key] = chance.choice(ODD_VALUES)
        (home / "log").write_bytes(make.jsonl(*changed))
        check(chance.choice([read_log, follow])(home / "log"), sound)
        CallLog(home / "log").calls()


@samples
def test_bytes_may_be_cut_out_or_put_in_and_a_sound_last_line_is_still_read(records):
    chance, head, sound = random.Random(2), make.jsonl(*records[:-1]), make.turns_in(*records)
    for _ in range(ROUNDS):
        start = chance.randrange(1, len(head))
        junk = chance.choice([b"", b"\0" * 9, b"\n", b'{"', b"\\", chance.randbytes(6)])
        content = head[:start] + junk + head[start + chance.randrange(80) :] + b"\n" + make.jsonl(*records[-1:])
        reading = read_content(content, "log")
        check(reading, sound)
        assert reading.problems or reading.turns[-1].text == sound[-1].text


@samples
def test_reading_as_a_log_grows_finds_what_one_reading_finds(records, home):
    chance, content = random.Random(3), make.jsonl(*records)
    expected = [(turn.text, turn.before, turn.number, turn.interrupted) for turn in make.turns_in(*records)]
    for attempt in range(ROUNDS // 5):
        log, cursor, found = home / f"{attempt}.jsonl", None, []
        cuts = sorted(chance.sample(range(len(content)), 8))
        for start, end in zip([0, *cuts], [*cuts, len(content)], strict=True):
            reading = read_log(make.append(log, content[start:end]), cursor)
            cursor = reading.cursor
            found += reading.turns
            assert not reading.problems
        assert [(turn.text, turn.before, turn.number, turn.interrupted) for turn in found] == expected


@samples
def test_leaving_out_the_agents_words_changes_nothing_else(records, home):
    log = make.append(home / "log", make.jsonl(*records))
    plain = [msgspec.to_builtins(turn) | {"before": ""} for turn in read_log(log).turns]
    assert list(map(msgspec.to_builtins, read_log(log, with_before=False).turns)) == plain


@pytest.mark.parametrize("block", [300, 1000, 100_000])
def test_a_quick_reading_finds_what_a_thorough_one_finds(home, monkeypatch, block):
    monkeypatch.setattr(feed, "BLOCK", block)
    plain = {"tool_use_id": "t1", "type": "tool_result", "content": "ok"}
    nested = make.claude("progress", 1, data={"message": make.agent(1, "A subagent's words.")})
    records = [
        *SAMPLES["claude"],
        *(make.agent(11, "Other words."), make.agent(12, make.call("ExitPlanMode")), nested, make.user(13, "wake")),
        *(make.agent(15, "\n\n"), make.user(16, "[Request interrupted by user]"), make.attached(17, "queued")),
        make.claude("assistant", 18, message={"model": "<synthetic>", "content": [make.text_block("No response.")]}),
        make.claude("system", 14, subtype="local_command", content="<command-args>x</command-args>"),
    ]
    for content, fields in [
        ([plain], {}),
        ([plain, make.text_block("a note")], {}),
        ([plain | {"content": make.WITH_REASON + "no", "is_error": True}], {}),
        ([plain], {"toolUseResult": QUESTION}),
    ]:  # in the order of keys that Claude Code writes, which the quick reading counts on to pass over a result
        records.append(
            {"type": "user", "message": {"role": "user", "content": content}} | make.user(20, content, **fields)
        )
    chance = random.Random(block)
    for _ in range(ROUNDS // 3):
        chosen = [record | {"timestamp": make.at_second(n)} for n, record in enumerate(chance.choices(records, k=30))]
        spaced = chance.choice([0, 0, 0.5, 1])  # the share of lines that another program has written again
        lines = (f"{json.dumps(each)}\n".encode() if chance.random() < spaced else make.jsonl(each) for each in chosen)
        (home / "log").write_bytes(b"".join([make.jsonl(make.user(0, "first")), *lines]))
        if chance.random() < 0.5:  # a small log that is at rest is read in one piece
            os.utime(home / "log", (1e9, 1e9))
        with_before = chance.random() < 0.7
        quick, thorough = (read_log(home / "log", with_before=with_before, quick=each) for each in (True, False))
        assert quick == thorough
