"""What comes of reading a log."""

import os
from dataclasses import dataclass
from typing import Literal

from ..model import Turn

ProblemKind = Literal["damaged", "too-long", "unknown-format", "unreadable", "critiques"]
Role = Literal["human", "agent", "tool"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Cursor:
    """How far a log has been read. It holds none of the log's words, so it may be kept for an excluded project."""

    format: str = ""
    size: int = -1
    modified: int = 0
    """In nanoseconds."""
    offset: int = 0
    """The end of the last whole record; 0 for a file that can only be read whole."""
    fingerprint: str = ""
    """A digest of bytes before the offset, by which a replaced file is told from one that has grown."""
    lines: int = 0
    turns: int = 0

    def is_current(self, status: os.stat_result) -> bool:
        """Whether the file is as it was when it was read."""
        return (self.size, self.modified) == (status.st_size, status.st_mtime_ns)


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    """Something that was skipped. `str()` gives the sentence to show."""

    file: str
    kind: ProblemKind
    message: str
    lines: int = 0
    """How many lines it concerns, or 0 for the whole file."""

    def __str__(self) -> str:
        return self.message if self.kind == "critiques" else f"{self.file}: {self.message}"  # those name file and row


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """One step of a conversation, with secrets redacted."""

    role: Role
    text: str
    time: str = ""
    turn: str = ""
    """The id of the turn, if a human spoke."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """What is new in one file."""

    file: str
    cursor: Cursor
    turns: tuple[Turn, ...] = ()
    problems: tuple[Problem, ...] = ()
    events: tuple[Event, ...] = ()
    """Filled by `follow` only."""
    project: str = ""
    restarted: bool = False
    """The cursor was of no use, so what was given before may be given again."""
