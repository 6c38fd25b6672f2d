import time

import pytest

from saidonce.core.sources import read_log
from support.logs import append, jsonl, texts, turns_in
from support.more_logs import COPILOT_HEADER, calls_in, copilot, copilot_call, heard

SCRIPTED = copilot(2, "system.message", content="You are a CLI. You are running in non-interactive mode.")


def said(number, text, **data):
    return copilot(number, "user.message", content=text, transformedContent=f"<x/>{text}", **data)


def test_a_turn_has_its_project_channel_and_what_it_answers():
    first, second, third = turns_in(
        COPILOT_HEADER,
        said(1, "/ship only on weekdays"),
        copilot_call(2, "bash", command="npm install"),
        said(3, "use pnpm", delivery="steering"),
        copilot(4, "session.context_changed", cwd="/code/blog"),
        copilot(5, "abort", reason="user_initiated"),
        said(6, "stop"),
    )
    assert heard([first, second]) == [("slash-command", "only on weekdays"), ("mid-turn", "use pnpm")]
    assert (second.before, second.agent, second.session) == ("bash: npm install", "copilot", "k1")
    assert (second.project, third.project, third.interrupted) == ("/code/shop", "/code/blog", True)


@pytest.mark.parametrize(
    "records",
    [
        [said(1, "/init")],
        [said(1, "Never skip a step.", source="skill-ship")],
        [said(1, "Go on.", isAutopilotContinuation=True)],
        [said(1, '<skill-context name="ship">\nNever skip a step.')],
        [said(1, "Find the callers.") | {"agentId": "a1"}],
        [copilot(1, "hook.end", output={"decision": "block", "reason": "Run the tests."}), said(2, "Run the tests.")],
        [said(1, "Summarise this."), SCRIPTED, said(3, "And this.")],
        [SCRIPTED, said(3, "Summarise this.")],
    ],
)
def test_what_a_program_wrote_is_no_turn(records):
    assert turns_in(COPILOT_HEADER, *records) == ()


def test_a_scripted_session_stays_so_until_it_is_resumed_by_hand():
    by_script = [copilot(3, "session.resume"), said(4, "go on"), copilot(5, "assistant.message", content="Done.")]
    by_hand = [copilot(6, "session.resume"), said(7, "mine"), copilot(8, "system.message", content="You are a CLI.")]
    assert texts(turns_in(COPILOT_HEADER, SCRIPTED, *by_script, *by_hand)) == ["mine"]


def test_a_prompt_that_was_just_written_waits_for_the_record_that_tells_whose_it_is(home, monkeypatch):
    log = append(home / "events.jsonl", jsonl(COPILOT_HEADER, said(1, "Summarise this.")))
    monkeypatch.setattr(time, "time", lambda: log.stat().st_mtime)
    monkeypatch.setattr(time, "sleep", lambda _: append(log, jsonl(SCRIPTED)))
    assert read_log(log).turns == ()


@pytest.mark.parametrize("feedback", ["use pnpm", None])
def test_a_refusals_reason_counts_once_wherever_it_is_written(feedback):
    denied = {"kind": "denied-interactively-by-user", "feedback": feedback}
    error = {"message": "The user rejected this tool call. User feedback: use pnpm"}
    (turn,) = turns_in(
        copilot_call(1, "bash", command="npm install"),
        copilot(2, "permission.completed", toolCallId="c1", result=denied),
        copilot(3, "tool.execution_complete", toolCallId="c1", success=False, error=error),
    )
    assert (turn.channel, turn.text, turn.interrupted) == ("tool-refusal", "use pnpm", True)


def test_typed_answers_and_feedback_on_a_plan_count_but_picked_options_do_not():
    schema = {"properties": {"db": {"enum": ["SQLite"]}, "why": {"type": "string"}}}
    form = {"responseKind": "ask_user", "content": {"db": "SQLite", "why": "no servers"}, "requestedSchema": schema}
    plan = {"responseKind": "exit_plan_mode", "feedback": "smaller steps"}
    turns = turns_in(
        copilot_call(1, "ask_user"),
        copilot(2, "human_response.recorded", toolCallId="c1", response=form | {"message": "Which?"}),
        copilot(3, "tool.execution_complete", toolCallId="c1", result={"content": "User responded: SQLite"}),
        copilot(4, "human_response.recorded", toolCallId="c4", response=plan),
    )
    assert (heard(turns), turns[0].before) == ([("answer", "no servers"), ("plan-refusal", "smaller steps")], "Which?")


def test_a_commands_exit_code_decides_its_outcome(home):
    records = [
        copilot_call(1, "bash", command="make test"),
        copilot(2, "tool.execution_complete", toolCallId="c1", success=True, shellExecution={"exitCode": 2}),
        copilot_call(3, "edit", path="a.py", old_str="x = 1", new_str="x = 1\ny = 2"),
        copilot(4, "tool.execution_complete", toolCallId="c3", success=False, error={"code": "denied"}),
        copilot_call(5, "view", path="a.py"),
    ]
    assert calls_in(append(home / "events.jsonl", jsonl(COPILOT_HEADER, *records))) == [
        ("run", "make test", "", "failed"),
        ("edit", "a.py", "y = 2", "denied"),
    ]
