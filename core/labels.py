"""Plain words for numbers, and for the values that records hold. Screens and sentences use these; JSON does not."""

from pathlib import PurePath

SIGNALS = {
    "correction": "a correction",
    "format-edict": "a style to keep",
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
MAKERS = {"offline": "offline preview", "model": "a model", "reviewer": "you", "audit": "the audit"}
"""By `Proposal.distiller`."""


def said_often(times: int, sessions: int) -> str:
    """Such as `said 10 times in 9 sessions`."""
    if times == 1:
        return "said once"
    return f"said {'twice' if times == 2 else count(times, 'time')} in {count(sessions, 'session')}"


def reach(scope: str, project: str) -> str:
    """Where a rule holds: `all projects`, `shop` or `src/** in shop`."""
    name = PurePath(project).name or project or "no project"
    if scope.startswith("path:"):
        return f"{scope.removeprefix('path:')} in {name}"
    return "all projects" if scope == "user" else name


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 rule`, `1,200 rules`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
