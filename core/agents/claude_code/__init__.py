"""Claude Code."""

import os
from pathlib import Path

from ...config import Places
from ..base import Agent
from ..connection import PERMISSION_DENIED, REMEMBER, Connection
from .log import ClaudeHistoryReader, ClaudeReader
from .memory import ClaudeInstructions

_SIDE_FILES = ("/subagents/", "/tool-results/", ".meta.json", "sessions-index.json", "bridge-pointer.json")


def _log_roots(places: Places) -> list[Path]:
    former = places.home / ".config" / "claude" / "projects"
    roots = [places.claude / "projects", places.claude / "history.jsonl"]
    return [*roots, former] if os.access(former, os.F_OK) else roots


def _servers_file(places: Places) -> Path:
    moved = places.claude != places.home / ".claude" or os.environ.get("CLAUDE_CONFIG_DIR")
    return (places.claude if moved else places.home) / ".claude.json"


_CONNECTION = Connection(
    hooks_file=lambda places: places.claude / "settings.json",
    events={"SessionStart": "session-start", "UserPromptSubmit": "prompt", "PreToolUse": "before-tool"},
    tools="Bash|Edit|MultiEdit|NotebookEdit|Write",
    timeout=10,
    denial=PERMISSION_DENIED,
    hooks_off=(lambda places: places.claude / "settings.json", "disableAllHooks", True),
    servers_file=_servers_file,
    servers_key="mcpServers",
    server_options={"type": "stdio", "alwaysLoad": True},
    command="/remember",
    command_file=lambda places: places.claude / "commands" / "remember.md",
    command_text=(
        "---\n# $mark\ndescription: Queue a rule for review in saidonce\nargument-hint: what to remember\n"
        f"disable-model-invocation: true\n---\n{REMEMBER}\n\n$ARGUMENTS\n"
    ),
    command_prompt="/remember",
    trust="Claude Code runs hooks only in folders that you have trusted, and asks before it first uses our tools.",
)

AGENT = Agent(
    name="claude-code",
    title="Claude Code",
    aliases=("claude",),
    home=lambda places: places.claude,
    log_roots=_log_roots,
    is_side_file=lambda path: path.endswith(_SIDE_FILES),
    readers=(ClaudeReader, ClaudeHistoryReader),
    instructions=ClaudeInstructions(),
    connection=_CONNECTION,
)
