"""Invented logs of Cursor, Copilot, VS Code, opencode and pi, cut down to the fields that matter."""

import json
import sqlite3

from saidonce.core.sources import distinct, find_logs, read_logs
from saidonce.core.sources.calls import CallLog

from .logs import at_second, text_block

START = 1772359200_000
"""`at_second(0)` in milliseconds."""


def turns_under(*paths):
    results = list(read_logs(find_logs(paths)))
    assert [problem for result in results for problem in result.problems] == []
    return distinct(turn for result in results for turn in result.turns)


def heard(turns):
    return [(turn.channel, turn.text) for turn in turns]


def calls_in(log):
    return [(call.kind, call.command or call.path, call.added, call.outcome) for call in CallLog(log).calls()]


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=1))
    return path


def copilot(number, kind, **data):
    return {"type": kind, "id": f"e{number}", "timestamp": at_second(number), "data": data}


COPILOT_HEADER = copilot(0, "session.start", sessionId="k1", context={"cwd": "/code/shop", "branch": "main"})


def copilot_call(number, name, **arguments):
    request = {"toolCallId": f"c{number}", "name": name, "arguments": arguments}
    return copilot(number, "assistant.message", content="", toolRequests=[request])


PI_HEADER = {"type": "session", "version": 3, "id": "p1", "cwd": "/code/shop"}


def pi(number, role, content, parent=None, **fields):
    entry = {"type": "message", "id": f"e{number}", "parentId": f"e{parent or number - 1}"}
    return entry | {"timestamp": at_second(number), "message": {"role": role, "content": content} | fields}


def cursor(role, *blocks):
    content = [text_block(block) if isinstance(block, str) else block for block in blocks]
    return {"role": role, "message": {"content": content}}


def request(number, text, *response, **fields):
    common = {"requestId": f"r{number}", "timestamp": START + 1000 * number}
    return common | {"message": {"text": text}, "response": list(response)} | fields


def chat(*requests):
    return {"version": 3, "sessionId": "v1", "creationDate": START, "requests": list(requests)}


def opencode(number, role, *parts, **fields):
    info = {"id": f"msg_{number}", "role": role, "time": {"created": START + 1000 * number}} | fields
    return {"info": info, "parts": [text_block(part) if isinstance(part, str) else part for part in parts]}


def opencode_tool(name, arguments, **state):
    state = {"status": "error" if "error" in state else "completed", "input": arguments} | state
    return {"type": "tool", "tool": name, "callID": f"call {arguments}", "state": state}


def opencode_export(*messages, **fields):
    info = {"id": "ses_1", "directory": "/code/shop", "time": {"created": START}} | fields
    return {"info": info, "messages": list(messages)}


def open_writer(path, schema):
    """A connection such as the agent itself keeps open."""
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    database.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {schema}")
    return database


def opencode_database(path):
    return open_writer(
        path,
        """CREATE TABLE session (id PRIMARY KEY, parent_id, directory, permission, time_updated);
        CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
        CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);
        CREATE TABLE session_v2 (id PRIMARY KEY, parent_id, directory, time_updated);
        CREATE TABLE session_message (id PRIMARY KEY, session_id, type, seq, time_created, time_updated, data);
        CREATE TABLE credential (value);""",
    )


def put_session(database, session, *messages, parent=None, folder="/code/shop", permission=None):
    database.execute("REPLACE INTO session VALUES (?, ?, ?, ?, ?)", (session, parent, folder, permission, START))
    for message in messages:
        name, time = f"{session} {message['info']['id']}", message["info"]["time"]["created"]
        row = name, session, time, time, json.dumps(message["info"])
        database.execute("REPLACE INTO message VALUES (?, ?, ?, ?, ?)", row)
        for place, part in enumerate(message["parts"]):
            row = f"{name} {place}", name, session, time, json.dumps(part)
            database.execute("REPLACE INTO part VALUES (?, ?, ?, ?, ?)", row)


def cursor_database(path):
    columns = "(key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)"
    return open_writer(path, f"CREATE TABLE cursorDiskKV {columns}; CREATE TABLE ItemTable {columns};")


def put_chat(database, session, *bubbles, **fields):
    """The bubbles' keys sort against the order of the chat."""
    names = [f"b{99 - place}" for place in range(len(bubbles))]
    headers = [{"bubbleId": name} for name in names]
    rows = {f"bubbleId:{session}:{name}": bubble for name, bubble in zip(names, bubbles, strict=True)}
    rows[f"composerData:{session}"] = {"createdAt": START, "fullConversationHeadersOnly": headers} | fields
    database.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", [(k, json.dumps(v)) for k, v in rows.items()])
