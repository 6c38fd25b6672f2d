"""What the app knows of the store and the watcher, and how the header and the message line put it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from time import monotonic
from typing import TYPE_CHECKING

from textual.content import Content

from saidonce.core import clock
from saidonce.core.config import Config, Places
from saidonce.core.labels import count

from ..widgets.rows import BLANK, Row, day, excerpt, ink, labelled, note

if TYPE_CHECKING:
    from saidonce.core.ingest import ScanReport
    from saidonce.core.proposals.history import Rate
    from saidonce.core.visits import News
    from saidonce.core.watch import Progress, WatchState


BAR = 20
COLUMN = 13
WATCHER = {"scanning": ("◐", "warning"), "watching": ("●", "good"), "polling": ("○", "good"), "stopped": ("✗", "bad")}


@dataclass
class Status:
    """The state of the store and the watcher, as last reported."""

    opened: bool = False
    failure: str = ""
    """Why the store cannot be opened."""
    repairs: list[str] = field(default_factory=list)
    """The store's warnings, which are printed again on leaving."""
    scanning: bool = False
    """The first scan of this window has not ended."""
    logs_read: bool = True
    """That scan has stored its turns, so they can be counted."""
    model_fault: str = ""
    """Why the model stopped, until it next succeeds."""
    unwritten: int = 0
    acceptance: "Rate | None" = None
    watcher: "WatchState | None" = None
    progress: "Progress | None" = None
    report: "ScanReport | None" = None
    """Of the last full scan."""
    news: "News | None" = None
    """What happened between the last visit and this one, until the reviewer has decided something."""
    has_route: bool = False
    """There is a way to a model that could be offered."""

    def facts(self, config: Config, *, demo: bool) -> list[tuple[int, Content]]:
        facts = []
        if (rate := self.acceptance) and rate.share is not None:
            facts.append((1, ink(f"accepted {rate.share:.0%} of {rate.decided:,}", "quiet")))
        if self.unwritten:
            facts.append((5, ink(f"{self.unwritten:,} to write", "warning")))
        facts.append((2, ink("demo" if demo else "offline" if config.distiller == "offline" else "model", "quiet")))
        if self.watcher:
            mark, role = WATCHER[self.watcher.mode]
            facts.append((3, ink(f"{mark} ", role) + ink(self.watcher.mode, "quiet")))
        return facts

    def news_row(self) -> Row | None:
        if self.news is None:
            return None
        when = "earlier today" if day(self.news.since) == day(clock.now()) else day(self.news.since)
        return Row(ink(f"Since {when}: ", "quiet") + ink(f"{self.news.summary}."))

    def progress_row(self) -> Row | None:
        if self.progress is None:
            return None
        share = min(self.progress.done / self.progress.total, 1) if self.progress.total else 0
        done = round(share * BAR)
        bar = ink("━" * done, "heading") + ink("─" * (BAR - done), "faint")
        return Row(bar + ink(f" {share:4.0%} {self.progress.stage}", "quiet"))


def searched_rows(report: "ScanReport | None", places: Places) -> Iterator[Row]:
    """What a scan looked for, and where."""
    if report is None:
        return
    yield labelled("Looked for", report.looked_for, COLUMN)
    for number, place in enumerate(report.places):
        found = count(place.logs, "log") if place.exists else "not there"
        where = ink(places.shorten(place.path), "" if place.logs else "quiet") + ink(f"  {found}", "faint")
        yield labelled("" if number else "In", where, COLUMN)
    if not any(place.logs for place in report.places):
        yield from (BLANK, note("`saidonce PATH` reads logs elsewhere; `saidonce demo` opens samples.", "quiet"))


# What the message line says, and for how long.

MARKS = {"good": "✓", "quiet": "·", "warning": "!", "bad": "✗"}
FADES = 2
LONGEST = 2_000
"""Characters. An error may quote outside text of any length."""


class Messages:
    """What the message line says, for how long, and what it said before."""

    def __init__(self) -> None:
        self.current: Row | None = None
        self.past: list[Row] = []
        self._holds = 0.0
        self._fades = math.inf

    def keep(self, text: str, tone: str) -> Row:
        """Add a sentence to the past ones, without showing it."""
        row = note(excerpt(text, LONGEST), tone, MARKS[tone])
        if row not in self.past[-1:]:
            self.past.append(row)
        return row

    def show(self, text: str, tone: str, hold: float) -> None:
        row, urgent = self.keep(text, tone), tone in ("warning", "bad")
        if urgent or monotonic() >= self._holds:
            self.current = row
            self._holds = monotonic() + hold
            self._fades = math.inf if urgent else monotonic() + FADES

    def dismiss(self) -> None:
        """The user has gone on."""
        if monotonic() >= self._holds:
            self.current = None

    def fade(self) -> None:
        """Let good news that has had its time give way."""
        if monotonic() >= self._fades:
            self.current = None
