"""What the message line says, and for how long."""

import math
from time import monotonic

from ..widgets.rows import Row, excerpt, note

MARKS = {"good": "✓", "quiet": "·", "warning": "!", "bad": "✗"}
FADES = 2
LONGEST = 2_000
"""Characters. An error may quote outside text of any length."""


class Messages:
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
