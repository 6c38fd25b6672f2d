import os
import sys
from dataclasses import replace

import pytest

from saidonce.core.errors import InputError
from saidonce.core.sources import default_roots, find_logs
from support.logs import append

LOGS = [
    ".claude/projects/-shop/s1.jsonl",
    ".claude/history.jsonl",
    ".config/claude/projects/-shop/s0.jsonl",
    ".codex/sessions/2026/03/01/rollout-a.jsonl",
    ".codex/archived_sessions/rollout-b.jsonl.zst",
    ".codex/history.jsonl",
    ".gemini/tmp/shop/chats/session-a.json",
    "synced/s2.jsonl",
]
OTHERS = [
    ".claude/projects/-shop/s1/subagents/workflows/run/journal.jsonl",
    ".claude/projects/-shop/s1/tool-results/a.json",
    ".claude/projects/-shop/sessions-index.json",
    ".claude/projects/-shop/memory/MEMORY.md",
    ".codex/sessions/2026/03/01/rollout-a.jsonl.zst",
    ".gemini/tmp/shop/logs.json",
]


def test_the_default_roots_hold_every_agents_logs_and_nothing_else(config, home):
    for name in LOGS + OTHERS:
        append(home / name, b"")
    roots = default_roots(replace(config, folders=("~/synced", "~/absent")))
    assert find_logs((root.path for root in roots), missing_ok=True) == [home / name for name in LOGS]


def test_a_named_file_is_taken_whatever_its_name_and_only_once(home):
    named, log = append(home / "logs/chat.txt", b""), append(home / "logs/a.jsonl", b"")
    (home / "logs/loop").symlink_to(home / "logs")
    (home / "logs/self.jsonl").symlink_to("self.jsonl")
    assert find_logs([named, home / "logs", log]) == [named, log]


def test_a_missing_path_is_named(home):
    with pytest.raises(InputError, match="absent"):
        find_logs([home / "absent"])


def test_a_pipe_is_read_only_where_the_user_names_it(home):
    pipe = home / "history.jsonl"
    os.mkfifo(pipe)
    assert (find_logs([home]), find_logs([pipe], missing_ok=True), find_logs([pipe])) == ([], [], [pipe])


def test_folders_may_loop_and_be_deeper_than_the_stack(home):
    log = append(home.joinpath(*"a" * 150, "log.jsonl"), b"")
    (log.parent / "back").symlink_to(home)
    (home / "itself.jsonl").symlink_to(home / "itself.jsonl")
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(140)
    try:
        found = find_logs([home])
    finally:
        sys.setrecursionlimit(limit)
    assert found == [log]
