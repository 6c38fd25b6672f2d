"""Choosing among the quotes of a proposal, or the relapses of a rule."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.content import Content

from saidonce.core.labels import count
from saidonce.core.model import Critique

from ..shell.screen import Hint
from ..widgets.pane import ListPane, entitle
from ..widgets.quotes import critique_rows, project_name
from ..widgets.rows import day, ink, joined, spread
from .base import Dialog
from .conversation import Conversation


class Chosen(NamedTuple):
    action: str
    quotes: list[Critique]


class QuotePicker(Dialog[Chosen]):
    """A list with the whole of the quote under the cursor below it. A key acts on the marked, or else on that one."""

    PLACE = "Quotes"

    def __init__(self, title: str, quotes: Sequence[Critique], *, noun: str, if_all: Mapping[str, str]) -> None:
        """`if_all` gives the reason why an action cannot be taken on all the quotes. Only quotes can be split off."""
        super().__init__(title, wide=True)
        self._title = title
        self._noun = noun
        self._if_all = if_all
        self._marked: set[str] = set()
        self._list: ListPane[Critique] = ListPane(self._line)
        self._list.show(quotes, 0)

    def body(self) -> ComposeResult:
        yield from (self._list, self.pane)

    def on_resize(self, event: events.Resize) -> None:
        """Both heights are fixed, so that the list stays still as the cursor moves."""
        room = max(event.size.height - 9, 2)
        listed = max(min(len(self._list.items), room - 5), 1)
        self._list.styles.height, self._list.styles.margin = listed, (0, 0, 1, 0)
        self.pane.styles.height = min(room - listed, 6)

    async def opened(self) -> None:
        self._move(0)

    def _line(self, quote: Critique, width: int) -> Sequence[Content]:
        mark = ink("[x] ", "good") if quote.turn in self._marked else ink("[ ] ", "faint")
        source = joined([project_name(quote.project)[: width // 4], day(quote.time)], "faint")
        return [spread(mark + ink(quote.quote[: 2 * width], one_line=True), " " + source, width)]

    @property
    def _current(self) -> Critique:
        return self._list.items[self._list.cursor]

    @property
    def _chosen(self) -> list[Critique]:
        return [each for each in self._list.items if each.turn in self._marked] or [self._current]

    def _move(self, steps: int) -> None:
        self._list.move(steps)
        entitle(self.box, self._title)
        caption = f"{self._list.cursor + 1} of {count(len(self._list.items), self._noun)}"
        marked = f"{len(self._marked)} marked" if self._marked else ""
        self.pane.show(critique_rows([self._current]), caption=joined([marked, caption]).plain)

    def hints(self) -> Sequence[str | Hint]:
        splits = ["split_quotes"] if self._noun == "quote" else []
        return ("mark_quote", "drop_quotes", *splits, "like_quote", "view_quote", Hint("cancel", "close"))

    def why_not(self, action: str) -> str:
        if action == "split_quotes" and self._noun != "quote":
            return "Relapses cannot be split off. Drop them, then search for them to make a proposal."
        return self._if_all.get(action, "") if len(self._chosen) == len(self._list.items) else ""

    def do_down(self) -> None:
        self._move(1)

    def do_up(self) -> None:
        self._move(-1)

    def do_first(self) -> None:
        self._move(-len(self._list.items))

    def do_last(self) -> None:
        self._move(len(self._list.items))

    def on_list_pane_clicked(self, event: ListPane.Clicked) -> None:
        self._move(event.index - self._list.cursor)
        self.draw_bars()

    def do_mark_quote(self) -> None:
        self._marked ^= {self._current.turn}
        self._move(1)

    def do_drop_quotes(self) -> None:
        self.finish(Chosen("drop", self._chosen))

    def do_split_quotes(self) -> None:
        self.finish(Chosen("split", self._chosen))

    def do_like_quote(self) -> None:
        self.finish(Chosen("like", self._chosen))

    async def do_view_quote(self) -> None:
        await self.shell.ask(Conversation([self._current]))
