"""What a watcher tells its front end."""

from dataclasses import dataclass
from typing import Literal

from ..ingest import ScanReport, ScanRequest

Mode = Literal["scanning", "watching", "polling", "stopped"]
Agreed = frozenset[str] | None
"""The ids of the turns that the user has just agreed to send to a model."""


@dataclass(frozen=True, slots=True)
class Progress:
    stage: str
    done: int
    total: int


@dataclass(frozen=True, slots=True)
class WatchState:
    mode: Mode
    roots: int = 0
    """The folders and files of logs that exist and are followed."""
    reason: str = ""
    """Why it polls."""

    @property
    def label(self) -> str:
        """A word or two for a header."""
        return f"{self.mode} {self.roots}" if self.roots else self.mode


@dataclass(frozen=True, slots=True)
class Notice:
    """A sentence for the user."""

    message: str
    error: bool = False


@dataclass(frozen=True, slots=True)
class LogsRead:
    """Every turn that a request asks for is stored, and can be counted. Distilling comes next."""

    request: ScanRequest


Event = Progress | LogsRead | WatchState | ScanReport | Notice
