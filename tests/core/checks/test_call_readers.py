import json

from saidonce.core.checks.judging import in_order
from saidonce.core.sources.calls import CallLog
from support.calls import bash, claude_log, tool

TIME = "2026-03-01T10:00:00.000Z"
PATCH = "*** Begin Patch\n*** Add File: a.py\n+print(1)\n*** End Patch"


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


def seen(path):
    return [(each.kind, each.command or each.path, each.outcome) for each in CallLog(path).calls()]


def test_claude_code_tells_what_failed_from_what_was_denied(tmp_path):
    steps = bash("a"), bash("b", "Exit code 1\nno"), bash("c", "The user doesn't want to proceed"), tool("Task", {})
    log = claude_log(tmp_path, "s", "/p", *steps, tool("MultiEdit", {"file_path": "f", "edits": [{"new_string": "x"}]}))
    runs = [("run", "a", "ok"), ("run", "b", "failed"), ("run", "c", "denied")]
    assert seen(log) == [*runs, ("delegate", "", "ok"), ("edit", "f", "ok")]


def test_a_subagents_call_counts_once_wherever_it_is_written(tmp_path):
    log = claude_log(tmp_path, "s", "/p", bash("a"))
    message = {"content": [{"type": "tool_use", "id": "sub", "name": "Bash", "input": {"command": "b"}}]}
    inner = {"type": "assistant", "message": message, "timestamp": "2030-01-01T00:00:00.000Z", "sessionId": "s"}
    with log.open("a") as file:
        file.write(json.dumps({"type": "progress", "sessionId": "s", "data": {"message": inner}}) + "\n")
    own = write(tmp_path / "s/subagents/workflows/w/agent-1.jsonl", inner | {"isSidechain": True})
    main = CallLog(log)
    calls = in_order([*main.calls(), *CallLog(own).calls()])
    assert main.reader.subagent_logs() == [own]
    assert [(each.command, each.session, each.subagent) for each in calls] == [("a", "s", False), ("b", "s", True)]


def test_a_log_is_followed_as_it_grows_and_read_afresh_when_replaced(tmp_path):
    log = CallLog(claude_log(tmp_path, "s", "/p", bash("a"), bash("b", "Exit code 1")))
    whole = log.path.read_bytes()
    for end in range(0, len(whole) + 40, 40):
        log.path.write_bytes(whole[:end])
        calls = log.calls()
    assert [(each.command, each.outcome) for each in calls] == [("a", "ok"), ("b", "failed")]
    claude_log(tmp_path, "s", "/p", bash("c"))
    assert [each.command for each in log.calls()] == ["c"]


def codex(path, *items, **header):
    meta = {"type": "session_meta", "payload": {"id": "s", "cwd": "/p", "git": {"branch": "main"}, **header}}
    return write(path, meta, *({"type": "response_item", "timestamp": TIME, "payload": each} for each in items))


def test_codex_calls_in_each_shape(tmp_path):
    script = f'await tools.exec_command({{cmd:"c \\"d\\"", workdir: "web"}}); tools.apply_patch({json.dumps(PATCH)})'
    log = codex(
        tmp_path / "r.jsonl",
        {"type": "function_call", "name": "shell", "call_id": "1", "arguments": '{"command": ["bash", "-lc", "a"]}'},
        {"type": "function_call_output", "call_id": "1", "output": '{"output": "", "metadata": {"exit_code": 2}}'},
        {"type": "function_call", "name": "exec_command", "call_id": "2", "arguments": '{"cmd": "b"}'},
        {"type": "function_call_output", "call_id": "2", "output": "exec command rejected by user"},
        {"type": "custom_tool_call", "name": "apply_patch", "call_id": "3", "input": PATCH},
        {"type": "custom_tool_call_output", "call_id": "3", "output": "apply_patch verification failed: no"},
        {"type": "custom_tool_call", "name": "exec", "call_id": "4", "input": script},
        {"type": "custom_tool_call", "name": "exec", "call_id": "5", "input": "tools.exec_command({cmd: made})"},
    )
    assert seen(log) == [
        ("run", "a", "failed"),
        ("run", "b", "denied"),
        ("edit", "a.py", "failed"),
        ("run", 'c "d"', ""),
        ("edit", "a.py", ""),
        ("delegate", "", ""),
    ]
    calls = CallLog(log).calls()
    assert (calls[0].branch, calls[3].folder) == ("main", "/p/web")


def test_a_codex_subagent_belongs_to_its_parent(tmp_path):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}
    assert CallLog(codex(tmp_path / "r.jsonl", source=source)).session() == "parent"


def test_a_gemini_message_that_is_written_again_gives_its_call_once(tmp_path):
    call = {"id": "1", "name": "run_shell_command", "args": {"command": "a"}}
    result = [{"functionResponse": {"response": {"output": "Output: no\nExit Code: 127"}}}]
    message = {"id": "m", "type": "gemini", "content": "", "timestamp": TIME}
    log = write(
        tmp_path / "chats/parent/sub.jsonl",
        {"sessionId": "sub", "projectHash": "h", "kind": "subagent"},
        message | {"toolCalls": [call]},
        message | {"toolCalls": [call | {"status": "success", "result": result}]},
    )
    assert seen(log) == [("run", "a", "failed")]
    assert CallLog(log).session() == "parent"
