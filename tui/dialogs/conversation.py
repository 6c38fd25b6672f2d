"""The conversation around each quote of a proposal."""

from collections.abc import Sequence

from saidonce.core.model import Critique

from ..shell.screen import Hint
from ..widgets.quotes import said, speaker, whence, within
from ..widgets.rows import BLANK, Row, note
from .base import Reader

LEAD = 3
"""Rows to show before the quote."""


class Conversation(Reader):
    def __init__(self, critiques: Sequence[Critique]) -> None:
        super().__init__("Conversation", wide=True)
        self._critiques = critiques
        self._index = 0

    def hints(self) -> Sequence[str | Hint]:
        others = [Hint("previous_value next_value", "other quotes")] if len(self._critiques) > 1 else []
        return (*others, *super().hints())

    async def opened(self) -> None:
        critique = self._critiques[self._index]
        rows, quoted = await self.shell.work(self._rows, critique)
        title = f"Quote {self._index + 1} of {len(self._critiques)} · {whence(critique).plain}"
        self.pane.show(rows, title=title, reveal=range(quoted, quoted + LEAD))

    def _rows(self, critique: Critique) -> tuple[list[Row], int]:
        """The rows, and the number of the quote's."""
        from saidonce.core import sources

        turn = self.shell.review.turn(critique.turn)
        events = sources.conversation(turn) if turn and turn.origin == "human" else []
        rows: list[Row] = []
        quoted = 0
        for event in events:
            if rows and (event.role == "human" or rows[-1].margin.plain.startswith("you")):
                rows.append(BLANK)
            if event.turn == critique.turn:
                quoted = len(rows)
            text = event.text if event.role == "human" else within(critique.project, event.text)
            rows.append(said(event.role, text, critique.quote if event.turn == critique.turn else ""))
        if events:
            return rows, quoted
        if critique.origin == "human":
            rows += [note("The log is gone, so this is what saidonce kept of it.", "warning", "!"), BLANK]
        if critique.evaluation and critique.evaluation.task:
            rows += [said("task", critique.evaluation.task), BLANK]
        if critique.evaluation and critique.evaluation.link:
            rows += [said("link", critique.evaluation.link), BLANK]
        if before := (turn or critique).before:
            rows += [said("agent", before), BLANK]
        return [*rows, said(speaker(critique), turn.text if turn else critique.quote, critique.quote)], 0

    async def _turn_to(self, step: int) -> None:
        self._index = (self._index + step) % len(self._critiques)
        await self.opened()

    async def do_next_value(self) -> None:
        await self._turn_to(1)

    async def do_previous_value(self) -> None:
        await self._turn_to(-1)
