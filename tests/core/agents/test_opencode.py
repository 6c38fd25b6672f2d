import json
import os

import pytest

from saidonce.core.sources import read_log
from support.logs import append, text_block, texts, turns_in
from support.more_logs import (
    START,
    calls_in,
    heard,
    opencode,
    opencode_database,
    opencode_export,
    opencode_tool,
    put_session,
    turns_under,
    write_json,
)

REFUSED = "The user rejected permission to use this specific tool call with the following feedback: use pnpm"
ASKED = {"questions": [{"question": "Which?", "options": [{"label": "SQLite"}]}] * 2}
MESSAGES = [
    opencode(1, "user", "install it", text_block("Called the Read tool") | {"synthetic": True}),
    opencode(2, "assistant", "Installing.", opencode_tool("bash", {"command": "npm i"}, error=REFUSED)),
    opencode(3, "assistant", opencode_tool("question", ASKED, metadata={"answers": [["SQLite"], ["neither"]]})),
    opencode(4, "assistant", opencode_tool("bash", {"command": "make"}, metadata={"exit": 2})),
    opencode(5, "assistant", opencode_tool("write", {"filePath": "a.py", "content": "x"})),
    opencode(6, "assistant", error={"name": "MessageAbortedError"}),
    opencode(7, "user", "stop"),
]
HEARD = [("prompt", "install it"), ("tool-refusal", "use pnpm"), ("answer", "neither"), ("prompt", "stop")]


def as_export(folder):
    return write_json(folder / "export.json", opencode_export(*MESSAGES))


def as_files(folder, messages=MESSAGES):
    for message in messages:
        name = message["info"]["id"]
        write_json(folder / f"storage/message/ses_1/{name}.json", message["info"])
        for place, part in enumerate(message["parts"]):
            write_json(folder / f"storage/part/{name}/prt_{place}.json", part)
    log = folder / "storage/session/p/ses_1.json"
    return log if log.exists() else write_json(log, opencode_export()["info"])


def as_first_database(folder):
    put_session(opencode_database(folder / "opencode.db"), "ses_1", *MESSAGES)
    return folder / "opencode.db"


def as_second_database(folder):
    database = opencode_database(folder / "opencode-next.db")
    database.execute("INSERT INTO session_v2 VALUES ('ses_1', NULL, '/code/shop', ?)", (START,))
    put_session(database, "ses_1", opencode(0, "user", "only in the older tables"))
    for place, message in reversed(list(enumerate(MESSAGES))):
        info, parts = message["info"], [dict(part) for part in message["parts"]]
        for part in (part for part in parts if part["type"] == "tool"):
            state = dict(part["state"])
            state |= {"structured": state.pop("metadata", {}), "error": {"message": state.get("error")}}
            part |= {"name": part.pop("tool"), "id": part.pop("callID"), "state": state}
        data = {"text": parts[0]["text"]} if info["role"] == "user" else {"content": parts}
        row = info["id"], info["role"], place, info["time"]["created"], json.dumps(data | {"error": info.get("error")})
        database.execute("INSERT INTO session_message VALUES (?, 'ses_1', ?, ?, ?, 0, ?)", row)
    return folder / "opencode-next.db"


STORES = as_export, as_files, as_first_database, as_second_database


@pytest.mark.parametrize("store", STORES)
def test_every_generation_gives_the_same_turns_and_calls(home, store):
    log = store(home)
    turns = turns_under(log)
    assert heard(turns) == HEARD
    assert [turn.before for turn in turns[1:3]] == ["Installing.\nbash: npm i", "Which?"]
    assert (turns[3].interrupted, turns[3].project, turns[3].session, turns[3].file) == (
        True,
        "/code/shop",
        "ses_1",
        str(log),
    )
    assert calls_in(log) == [("run", "npm i", "", "denied"), ("run", "make", "", "failed"), ("edit", "a.py", "x", "ok")]


def test_a_session_in_every_store_counts_once(home):
    for store in STORES:
        store(home / "opencode")
    write_json(home / "opencode/auth.json", {"key": "x"})
    assert sorted(heard(turns_under(home / "opencode"))) == sorted(HEARD)


def test_a_new_message_file_is_noticed_although_the_sessions_file_is_the_same(home):
    log = as_files(home, MESSAGES[:1])
    os.utime(log, (1e9, 1e9))
    cursor = read_log(log).cursor
    assert texts(read_log(as_files(home, MESSAGES[-1:]), cursor).turns) == ["stop"]


def test_subagents_and_scripted_runs_give_no_turns(home):
    denied = [{"permission": name, "pattern": "*", "action": "deny"} for name in ("question", "plan_exit")]
    database = opencode_database(home / "opencode.db")
    put_session(database, "child", *MESSAGES, parent="ses_1")
    put_session(database, "run", *MESSAGES, permission=json.dumps(denied))
    assert turns_under(home / "opencode.db") == []


def test_of_a_command_only_the_arguments_were_typed(project):
    append(
        project / ".opencode/command/ship.md", b"---\nagent: x\n---\nAlways ship carefully: $ARGUMENTS\nNever rush.\n"
    )
    write_json(project / "opencode.json", {"command": {"tidy": {"template": "Tidy everything that has changed."}}})
    prompts = [
        "Always ship carefully: only on weekdays\nNever rush.",
        "Tidy everything that has changed.",
        "Create or update `AGENTS.md` for this repository.\n\nBe brief.",
        "Always ship carefully: that is my own opinion",
    ]
    messages = (opencode(number, "user", text) for number, text in enumerate(prompts))
    turns = turns_in(opencode_export(*messages, directory=str(project)))
    assert heard(turns) == [("slash-command", "only on weekdays"), ("prompt", prompts[-1])]
