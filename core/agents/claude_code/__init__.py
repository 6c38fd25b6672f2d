"""Claude Code."""

import os
from pathlib import Path

from ...config import Places
from ..base import Agent
from .log import ClaudeHistoryReader, ClaudeReader
from .memory import ClaudeInstructions

_SIDE_FILES = ("/subagents/", "/tool-results/", ".meta.json", "sessions-index.json", "bridge-pointer.json")


def _log_roots(places: Places) -> list[Path]:
    former = places.home / ".config" / "claude" / "projects"
    roots = [places.claude / "projects", places.claude / "history.jsonl"]
    return [*roots, former] if os.access(former, os.F_OK) else roots


AGENT = Agent(
    name="claude-code",
    title="Claude Code",
    aliases=("claude",),
    home=lambda places: places.claude,
    log_roots=_log_roots,
    is_side_file=lambda path: path.endswith(_SIDE_FILES),
    readers=(ClaudeReader, ClaudeHistoryReader),
    instructions=ClaudeInstructions(),
)
