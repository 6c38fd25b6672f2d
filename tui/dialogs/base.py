"""The frame of every dialog, and the two plainest: one that shows rows, and one that asks to confirm them."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical

from ..shell.keys import Question
from ..shell.screen import Hint, View
from ..widgets.pane import Pane
from ..widgets.rows import Row, ink

T = TypeVar("T")
FAR = 1_000_000


class Dialog(View, Question[T]):
    """A box over the screen. Its `pane` takes the room that the rest leaves, and scrolls."""

    PLACE = "Dialogs"

    def __init__(self, title: str, rows: Iterable[Row] = (), *, wide: bool = False) -> None:
        super().__init__()
        self.set_class(wide, "wide")
        self.box = Vertical(id="box")
        self.box.border_title = ink(title, one_line=True)
        self.pane = Pane(rows)
        self.pane.frame = self.box

    def body(self) -> ComposeResult:
        yield self.pane

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.body()
            yield self.message_bar
            yield self.key_bar

    def reserved(self) -> int:
        """The lines that the body needs beside the pane."""
        return 0

    def on_resize(self, event: events.Resize) -> None:
        self.fit_pane()

    def fit_pane(self) -> None:
        self.pane.styles.max_height = max(self.app.size.height - self.reserved() - 7, 3)

    def panes(self) -> Sequence[Pane]:
        return (self.pane,)

    def do_cancel(self) -> None:
        self.finish(None)

    def do_leave(self) -> None:
        self.finish(None)

    def do_down(self) -> None:
        self.pane.scroll_lines(1)

    def do_up(self) -> None:
        self.pane.scroll_lines(-1)

    def do_first(self) -> None:
        self.pane.scroll_lines(-FAR)

    def do_last(self) -> None:
        self.pane.scroll_lines(FAR)


class Reader(Dialog[None]):
    """Rows to read."""

    def hints(self) -> Sequence[str | Hint]:
        return (Hint("down up", "scroll"), Hint("page_down", "page"), Hint("cancel", "close"))

    def decides(self, action: str) -> bool:
        return False

    def do_confirm(self) -> None:
        self.finish(None)


class Confirm(Dialog[bool]):
    """Rows to read, usually a diff, and one key to go ahead. With `otherwise`, `q` answers False."""

    def __init__(self, title: str, rows: Iterable[Row], verb: str, *, otherwise: str = "", wide: bool = True) -> None:
        super().__init__(title, rows, wide=wide)
        self._verb = verb
        self._otherwise = otherwise

    def hints(self) -> Sequence[str | Hint]:
        leave = [Hint("leave", self._otherwise)] if self._otherwise else []
        return (Hint("confirm", self._verb), *leave, Hint("down up", "scroll"), "cancel")

    def do_confirm(self) -> None:
        self.finish(True)

    def do_leave(self) -> None:
        self.finish(False if self._otherwise else None)
