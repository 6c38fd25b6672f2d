"""Dialogs in which the user types: a text, or a few letters of a choice."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.content import Content

from saidonce.core.errors import EXPECTED, sentence_for

from ..shell.screen import Hint
from ..widgets.field import TextField, matches
from ..widgets.pane import ListPane
from ..widgets.rows import Row, ink, note, spread
from .base import Dialog

T = TypeVar("T")


class Prompt(Dialog[str]):
    """Asks for a text, below `rows`. With `preview`, the rows follow the typing."""

    field: TextField

    def __init__(
        self,
        title: str,
        rows: Iterable[Row] = (),
        *,
        verb: str,
        text: str = "",
        placeholder: str = "",
        optional: bool = False,
        preview: Callable[[str], Awaitable[Iterable[Row]]] | None = None,
    ) -> None:
        super().__init__(title, rows, wide=preview is not None)
        self.field = TextField(text, placeholder=placeholder, classes="entry")
        self._verb = verb
        self._optional = optional
        self._preview = preview

    def body(self) -> ComposeResult:
        yield self.pane
        yield self.field

    def reserved(self) -> int:
        return 5

    async def opened(self) -> None:
        await self.do_typed()

    def hints(self) -> Sequence[str | Hint]:
        return (Hint("submit", self._verb, "enter"), "cancel")

    def why_not(self, action: str) -> str:
        return "Type something first." if action == "submit" and not (self._optional or self.field.value) else ""

    async def do_typed(self) -> None:
        if self._preview:
            try:
                self.pane.update(await self._preview(self.field.value) if self.field.value else ())
            except EXPECTED as error:
                self.pane.show([note(sentence_for(error), "bad", "✗")])

    def do_submit(self) -> None:
        self.finish(self.field.value)


@dataclass(frozen=True, slots=True)
class Option(Generic[T]):
    value: T
    label: str
    detail: str = ""
    """Shown at the right edge."""
    enabled: bool = True


class Picker(Dialog[T]):
    """A list that narrows as the user types. With `typed`, what was typed is itself the last option."""

    field: TextField

    def __init__(
        self,
        title: str,
        options: Sequence[Option[T]],
        *,
        current: T | None = None,
        typed: Callable[[str], Option[T]] | None = None,
        highlighted: Callable[[T], None] | None = None,
        placeholder: str = "",
    ) -> None:
        super().__init__(title)
        self.field = TextField(placeholder=placeholder or "Type to narrow the list", classes="entry")
        self._options = options
        self._typed = typed
        self._highlighted = highlighted
        self._list: ListPane[Option[T]] = ListPane(self._draw)
        self._list.show(options, next((n for n, option in enumerate(options) if option.value == current), 0))

    @staticmethod
    def _draw(option: Option[T], width: int) -> Sequence[Content]:
        label = ink(option.label, "" if option.enabled else "faint", one_line=True)
        return [spread(label, ink(f" {option.detail}", "key" if option.enabled else "faint"), width)]

    def body(self) -> ComposeResult:
        yield self.field
        yield self._list

    def on_resize(self, event: events.Resize) -> None:
        self._list.styles.height = max(min(len(self._options) + bool(self._typed), event.size.height - 10, 20), 1)

    def hints(self) -> Sequence[str | Hint]:
        return (Hint("submit", "choose", "enter"), Hint("down", "move", "↑/↓"), "cancel")

    def why_not(self, action: str) -> str:
        return "Nothing in the list matches." if action == "submit" and not self._list.items else ""

    def do_typed(self) -> None:
        query = self.field.value
        found = [option for option in self._options if matches(query, option.label)]
        found.sort(key=lambda option: not option.label.casefold().startswith(query.casefold()))
        if query and self._typed:
            found.append(self._typed(query))
        self._list.show(found, 0)
        self._move(0)

    def _move(self, steps: int) -> None:
        self._list.move(steps)
        if self._highlighted and self._list.current:
            self._highlighted(self._list.current.value)

    def do_down(self) -> None:
        self._move(1)

    def do_up(self) -> None:
        self._move(-1)

    def do_page_down(self) -> None:
        self._move(self._list.page)

    def do_page_up(self) -> None:
        self._move(-self._list.page)

    def do_submit(self) -> None:
        if self._list.current:
            self.finish(self._list.current.value)

    def on_list_pane_clicked(self, event: ListPane.Clicked) -> None:
        self._list.show(self._list.items, event.index)
        self.shell.click("submit")
