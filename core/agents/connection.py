"""The record in which an agent's module says how saidonce connects to it: its hooks, MCP server and command."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..config import Places

Moment = Literal["session-start", "prompt", "before-tool", "after-tool"]

REMEMBER = (
    "saidonce: the user wants something remembered. If a hook says that it is queued, confirm that in one line. "
    "If not, pass it to saidonce's propose_rule tool, in the user's own words; if they gave none, pass their latest "
    "correction. Edit no memory file."
)
"""What the "remember this" command tells the model."""

PERMISSION_DENIED = {
    "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": "$reason",
    }
}
"""How Claude Code, and agents that copy its hooks, are told to refuse a tool call."""


@dataclass(frozen=True, kw_only=True)
class Connection:
    hooks_file: Callable[[Places], Path]
    """JSON in the shape `{"hooks": {EVENT: [{"matcher": ..., "hooks": [...]}]}}`."""
    events: Mapping[str, Moment]
    """The agent's names for the moments at which it calls us. With an `after-tool`, reminders are given then."""
    tools: str
    """A regular expression for its tools that run commands or edit files."""
    timeout: int
    """Ten seconds, in the agent's unit. It ends a hook that our own deadline could not."""
    denial: Mapping[str, object]
    """The answer that blocks a call. The string `$reason` stands for what the model is told."""
    hooks_off: tuple[Callable[[Places], Path], str, bool]
    """A file, a dotted setting in it, and the value with which the agent runs no hooks."""
    servers_file: Callable[[Places], Path]
    """JSON or TOML."""
    servers_key: str
    server_options: Mapping[str, object] = field(default_factory=dict)
    """What makes the agent wait for our MCP server, so that its first step has our tools."""
    command: str
    """What the user types for "remember this"."""
    command_file: Callable[[Places], Path]
    command_text: str
    command_prompt: str
    """How the prompt starts, as the hook gets it, when the user has typed the command."""
    trust: str
    """What the agent will ask before it runs our hook or server."""
    notes: tuple[str, ...] = ()
    """What else the user must know after connecting."""
