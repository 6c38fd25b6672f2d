"""The list of agents. Finding and reading logs, settings, help texts and docs all go by it."""

from . import claude_code, codex, copilot, cursor, gemini
from .base import Agent

_ALL = (
    claude_code.AGENT,
    codex.AGENT,
    gemini.AGENT,
    cursor.AGENT,
    copilot.AGENT,
)

AGENTS: dict[str, Agent] = {agent.name: agent for agent in _ALL}
