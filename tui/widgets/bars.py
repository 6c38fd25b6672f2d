"""The lines at the top and bottom of a screen."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.message import Message

from .pane import Inked, Pane
from .rows import NOTHING, Row, ink, joined, spread

ROOMY = 100
"""Columns from which the header has room for the app's name."""


class Button(NamedTuple):
    """A part of a bar that stands for an action."""

    text: Content
    action: str


class Bar(Inked):
    """One line, whose buttons may be clicked."""

    class Clicked(Message):
        def __init__(self, action: str) -> None:
            super().__init__()
            self.action = action

    _drawn: Sequence[Button] = ()

    def on_click(self, event: events.Click) -> None:
        edge = 0
        for button in self._drawn:
            edge += button.text.cell_length
            if event.x < edge:
                if button.action:
                    self.post_message(self.Clicked(button.action))
                return


class HeaderBar(Bar):
    """The screens on the left, and the state of things on the right."""

    _tabs: Sequence[Button] = ()
    _facts: Sequence[tuple[int, Content]] = ()

    def show(self, tabs: Sequence[Button], facts: Sequence[tuple[int, Content]]) -> None:
        """Each fact comes with its importance. In a narrow terminal the least important go."""
        self._tabs, self._facts = tabs, [fact for fact in facts if fact[1]]
        self.redraw()

    def lines(self, width: int, height: int) -> Sequence[Content]:
        def right() -> Content:
            return joined(text for _, text in facts) + " "

        def fits() -> bool:
            return sum(tab.text.cell_length for tab in self._drawn) + right().cell_length < width

        facts = list(self._facts)
        self._drawn = [Button(ink(" saidonce  " if width >= ROOMY else " ", "heading"), ""), *self._tabs]
        while facts and not fits():
            facts.remove(min(facts, key=lambda fact: fact[0]))
        return [spread(NOTHING.join(tab.text for tab in self._drawn), right(), width)]


class KeyBar(Bar):
    """The keys that matter now. Where they do not all fit, the last two stay, since they lead to the rest."""

    _hints: Sequence[Button] = ()

    def show(self, hints: Sequence[Button]) -> None:
        self._hints = hints
        self.redraw()

    def lines(self, width: int, height: int) -> Sequence[Content]:
        hints = list(self._hints)
        while len(hints) > 2 and sum(hint.text.cell_length for hint in hints) > width + 1:
            del hints[-3]
        self._drawn = hints
        return [NOTHING.join(hint.text for hint in hints)]


class MessageBar(Pane):
    """What just happened, or what is going on. It grows rather than cut a sentence short."""

    _said: Row | None = None

    def say(self, row: Row | None) -> None:
        if row != self._said:
            self._said = row
            self.show([row] if row else [])
