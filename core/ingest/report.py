"""What a scan tells."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Place:
    """Where logs were looked for."""

    agent: str
    """Empty for a folder that may hold anything."""
    path: str
    exists: bool
    logs: int


@dataclass(frozen=True, slots=True, kw_only=True)
class ScanReport:
    """The funnel of one scan. Every count is of what this scan added."""

    looked_for: str = ""
    """A phrase, such as `turns since 2026-03-01`."""
    places: tuple[Place, ...] = ()
    logs: int = 0
    """The logs that were found, new or not."""
    turns: int = 0
    repeats: int = 0
    """Turns that were not stored: forked, re-sent, stored before, or forgotten."""
    older: bool = False
    """There is more from before the date."""
    distiller: str = "offline"
    distilled: int = 0
    """Turns that the distiller read."""
    critiques: int = 0
    """Turns in which it found a critique."""
    proposals: tuple[str, ...] = ()
    """The ids of the new ones."""
    grown: tuple[str, ...] = ()
    """The ids of those that gained evidence."""
    relapses: int = 0
    unread: int = 0
    """Turns that still wait for the distiller."""
    tokens: int = 0
    cost: float | None = None
    """In US dollars; None if no priced request was made."""
    problems: tuple[str, ...] = ()
    """What was skipped, in sentences."""
    failure: str = ""
    """Why the distiller stopped early. Whatever it had found is kept."""

    @property
    def changed(self) -> bool:
        return bool(self.turns or self.distilled or self.proposals or self.grown or self.relapses)
