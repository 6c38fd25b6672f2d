"""Invented log records, cut down to the fields that matter."""

import json

from saidonce.core.sources import Seen, read_content

REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, "
    "the new_string was NOT written to the file). "
)
WITH_REASON = REFUSAL + "To tell you how to proceed, the user said:\n"


def at_second(number):
    return f"2026-03-01T{10 + number // 3600 % 14:02}:{number // 60 % 60:02}:{number % 60:02}.000Z"


def jsonl(*records):
    return b"".join(json.dumps(record, separators=(",", ":")).encode() + b"\n" for record in records)


def turns_in(*records):
    reading = read_content(jsonl(*records), "log.jsonl")
    assert not reading.problems
    return reading.turns


def texts(turns):
    return [turn.text for turn in turns]


def unseen(turns, known):
    seen = Seen(known)
    return [turn for turn in turns if seen.twin(turn) is None]


def append(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(content)
    return path


def claude(kind, number, **fields):
    common = {"isSidechain": False, "cwd": "/code/shop", "sessionId": "s1", "type": kind}
    return common | {"uuid": f"u{number}", "timestamp": at_second(number)} | fields


def user(number, content, **fields):
    return claude("user", number, message={"role": "user", "content": content}, **fields)


def agent(number, *blocks, **fields):
    content = [text_block(block) if isinstance(block, str) else block for block in blocks]
    return claude("assistant", number, message={"role": "assistant", "content": content}, **fields)


def text_block(text):
    return {"type": "text", "text": text}


def call(name, identity="t1", **arguments):
    return {"type": "tool_use", "id": identity, "name": name, "input": arguments}


def result(content, identity="t1", **fields):
    return {"type": "tool_result", "tool_use_id": identity, "content": content} | fields


def queue(number, operation, content=None):
    record = {"type": "queue-operation", "operation": operation, "timestamp": at_second(number), "sessionId": "s1"}
    return record | ({"content": content} if content else {})


def attached(number, prompt, **fields):
    attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": prompt} | fields
    return claude("attachment", number, attachment=attachment)


def history(number, display, **fields):
    entry = {"display": display, "pastedContents": {}, "timestamp": (1772359200 + number) * 1000 - 40}
    return entry | {"project": "/code/shop", "sessionId": "s1"} | fields


def codex(number, envelope, **payload):
    return {"timestamp": at_second(number), "type": envelope, "payload": payload}


def codex_header(session="c1", **fields):
    return codex(0, "session_meta", **{"id": session, "cwd": "/code/shop", "source": "cli"} | fields)


def codex_message(number, role, *pieces):
    content = [{"type": "input_text", "text": piece} for piece in pieces]
    return codex(number, "response_item", type="message", role=role, content=content)


def codex_prompt(number, text, turn=None):
    """A prompt as Codex writes it: twice."""
    context = [codex(number, "turn_context", turn_id=turn)] if turn else []
    event = codex(number, "event_msg", type="user_message", message=text)
    return [*context, codex_message(number, "user", text), event]


def gemini(number, kind, content, **fields):
    return {"id": f"m{number}", "timestamp": at_second(number), "type": kind, "content": content} | fields


GEMINI_HEADER = {"sessionId": "g1", "projectHash": "0" * 64, "kind": "main"}
