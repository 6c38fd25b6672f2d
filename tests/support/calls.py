"""Claude Code logs that are made of tool calls."""

import json
from datetime import timedelta

from saidonce.core import clock


def tool(name, arguments, error=""):
    return name, arguments, error


def bash(command, error=""):
    return tool("Bash", {"command": command}, error)


def claude_log(folder, session, project, *steps, days_ago=1.0):
    """One prompt, then each step's call and result. A step may be just a command."""
    start, records = clock.parse(clock.days_ago(days_ago)), []

    def add(role, content):
        time = clock.stamp(start + timedelta(seconds=len(records)))
        where = {"sessionId": session, "cwd": str(project), "gitBranch": "main", "timestamp": time}
        records.append(where | {"type": role, "uuid": f"{session}-{len(records)}", "message": {"content": content}})

    add("user", f"Carry on with {session}")
    for number, step in enumerate(steps):
        name, arguments, error = bash(step) if isinstance(step, str) else step
        add("assistant", [{"type": "tool_use", "id": f"t{number}", "name": name, "input": arguments}])
        add("user", [{"type": "tool_result", "tool_use_id": f"t{number}", "content": error, "is_error": bool(error)}])
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / f"{session}.jsonl"
    log.write_text("".join(json.dumps(each) + "\n" for each in records))
    return log
