"""The lines at the top and bottom of a screen."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.message import Message

from .pane import Inked, Pane
from .rows import NOTHING, Row, ink, joined, spread

TALL = 20
"""Lines from which the footer may take two."""
ROOMY = 100
"""Columns from which the header has room for the app's name."""


class Button(NamedTuple):
    """A part of a bar that stands for an action."""

    text: Content
    action: str
    enabled: bool = True


class Bar(Inked):
    """A line or two of buttons, which may be clicked."""

    class Clicked(Message):
        def __init__(self, action: str) -> None:
            super().__init__()
            self.action = action

    _drawn: Sequence[Sequence[Button]] = ()

    def on_click(self, event: events.Click) -> None:
        edge = 0
        for button in self._drawn[event.y] if event.y < len(self._drawn) else ():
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
            return sum(tab.text.cell_length for tab in tabs) + right().cell_length < width

        facts = list(self._facts)
        tabs = [Button(ink(" saidonce  " if width >= ROOMY else " ", "heading"), ""), *self._tabs]
        self._drawn = [tabs]
        while facts and not fits():
            facts.remove(min(facts, key=lambda fact: fact[0]))
        return [spread(NOTHING.join(tab.text for tab in tabs), right(), width)]


class KeyBar(Bar):
    """The footer: the keys that matter now, on one line or two.

    Where they do not all fit, the disabled ones go first, then the later ones. The last two stay, since they lead to
    the rest. Once it has two lines it keeps them, so that the panes above it do not jump.
    """

    _hints: Sequence[Button] = ()
    _height = (0, 1)
    """A width, and the most lines that it has needed at that width."""

    def show(self, hints: Sequence[Button]) -> None:
        self._hints = hints
        if self.size.width and len(self._fitted(self.size.width)) > self.size.height:
            self.refresh(layout=True)
        self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._height = width, max(len(self._fitted(width)), self._height[1] if self._height[0] == width else 1)
        return self._height[1]

    def _fitted(self, width: int) -> list[list[Button]]:
        hints, room = list(self._hints), 2 if self.app.size.height >= TALL else 1
        while len(lines := _wrapped(hints, width)) > room and len(hints) > 2:
            del hints[max(range(len(hints) - 2), key=lambda at: (not hints[at].enabled, at))]
        lines = lines if len(lines) <= room else [hints]
        if len(hints) < len(self._hints):
            return [[_as_more(hint) if hint.action == "help" else hint for hint in line] for line in lines]
        return lines

    def lines(self, width: int, height: int) -> Sequence[Content]:
        self._drawn = self._fitted(width)
        return [NOTHING.join(hint.text for hint in line) for line in self._drawn]


def _as_more(hint: Button) -> Button:
    """The help key, relabelled in the same width to say that keys were left out."""
    return hint._replace(text=hint.text[: -len("help ")] + ink("more ", "quiet"))


def _wrapped(hints: Sequence[Button], width: int) -> list[list[Button]]:
    lines: list[list[Button]] = [[]]
    used = 0
    for hint in hints:
        if used and used + hint.text.cell_length > width + 1:  # each ends in a space
            lines.append([])
            used = 0
        lines[-1].append(hint)
        used += hint.text.cell_length
    return lines


class MessageBar(Pane):
    """What just happened, or what is going on. It grows rather than cut a sentence short."""

    _said: Row | None = None

    def say(self, row: Row | None) -> None:
        if row != self._said:
            self._said = row
            self.show([row] if row else [])
