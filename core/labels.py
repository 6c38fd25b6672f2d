"""Plain words for the values that records hold. Screens and sentences use these; JSON keeps the values."""

from .ids import count

SIGNALS = {
    "correction": "a correction",
    "format-edict": "a style preference",
    "error-catch": "a caught mistake",
    "domain-injection": "a fact",
}
KINDS = {
    "claude-md": "an instruction",
    "memory": "an auto-memory entry",
    "skill": "a skill",
    "note": "a note",
}
SCOPES = {"user": "all projects", "project": "one project", "path": "some paths"}
MAKERS = {"offline": "offline guess", "model": "model", "reviewer": "you"}
"""By `Proposal.distiller`."""


def said_often(times: int, sessions: int) -> str:
    """Such as `said 10 times in 9 sessions`."""
    if times == 1:
        return "said once"
    return f"said {'twice' if times == 2 else count(times, 'time')} in {count(sessions, 'session')}"
