"""The base classes of screens and dialogs: a footer from the action table, a message line, and panes that scroll."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from textual.app import ComposeResult
from textual.containers import Container

from ..actions import ACTIONS, SCREENS
from ..widgets.bars import Bar, Button, HeaderBar, KeyBar, MessageBar
from ..widgets.pane import Pane
from ..widgets.quotes import project_name
from ..widgets.rows import Row, ink
from .app import Shell
from .keys import KeyReceiver

NARROW = 110
"""Below this many columns, panes stack."""


class Hint(NamedTuple):
    """An entry of the key bar that differs from the table's: other words, several actions, or a fixed key."""

    actions: str
    """Names, separated by spaces."""
    label: str = ""
    key: str = ""


class View(KeyReceiver):
    """A subclass has a method `do_<name>`, plain or async, for each action of its place that it answers."""

    AUTO_FOCUS = ""
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (NARROW, "-wide")]  # noqa: RUF012

    def __init__(self) -> None:
        super().__init__()
        self.key_bar = KeyBar()
        self.message_bar = MessageBar()
        self._pane = 0

    @property
    def shell(self) -> Shell:
        return cast("Shell", self.app)

    def hints(self) -> Sequence[str | Hint]:
        """The actions for the key bar."""
        return ()

    def panes(self) -> Sequence[Pane]:
        """The panes that the scrolling keys reach."""
        return ()

    def draw_bars(self) -> None:
        self.key_bar.show([button for hint in self.hints() if (button := self._button(hint))])
        self.message_bar.say(self.shell.messages.current or self._status_message())
        panes = self.panes()
        for pane in panes:
            (pane.frame or pane).set_class(len(panes) > 1 and pane is panes[self._pane % len(panes)], "-active")

    def _status_message(self) -> Row | None:
        return None

    def clear_bars(self) -> None:
        self.key_bar.show(())
        self.message_bar.say(None)

    def _button(self, hint: str | Hint) -> Button | None:
        hint = Hint(hint) if isinstance(hint, str) else hint
        names = hint.actions.split()
        key = hint.key or "/".join(filter(None, map(self.shell.keymap.key, names)))
        label = hint.label or ACTIONS[names[0]].label
        enabled = not self.shell.why_not(names[0])
        text = ink(f" {key}", "key" if enabled else "faint") + ink(f" {label} ", "quiet" if enabled else "faint")
        return Button(text, names[0], enabled) if key else None

    def do_next_pane(self) -> None:
        self._pane += 1

    def do_page_down(self) -> None:
        self._scroll(1)

    def do_page_up(self) -> None:
        self._scroll(-1)

    def _scroll(self, pages: int) -> None:
        """Scroll the chosen pane, or else the next one that holds more than it shows."""
        panes = self.panes()
        for turn in range(self._pane, self._pane + len(panes)):
            if (pane := panes[turn % len(panes)]).overflows:
                self._pane = turn
                pane.scroll_pages(pages)
                return

    def on_bar_clicked(self, event: Bar.Clicked) -> None:
        self.shell.click(event.action)


class MainScreen(View):
    """One of the numbered screens. A subclass gives `PLACE`, `body`, `load`, `hints` and its `do_` methods."""

    BY_PROJECT = False
    """Whether it shows only `shell.project`, which the header then names."""

    def __init__(self) -> None:
        super().__init__()
        self.header = HeaderBar()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    async def load(self) -> None:
        """Read the store, through `shell.work`, and draw. Called on coming into view, and when the store changes."""

    def is_stale(self) -> bool:
        """Whether something that it shows has changed outside the store. Asked often, in a worker thread."""
        return False

    def position(self) -> str:
        """Where the cursor is, such as `1/7`, for the header."""
        return ""

    def compose(self) -> ComposeResult:
        yield self.header
        with Container(id="body"):
            yield from self.body()
        yield self.message_bar
        yield self.key_bar

    def on_mount(self) -> None:
        self.draw_bars()

    def draw_bars(self) -> None:
        super().draw_bars()
        tabs = [self._tab(name) for name, screen in SCREENS.items() if screen.tab]
        view = ink(project_name(self.shell.project) * self.BY_PROJECT, "strong", one_line=True)
        self.header.show(tabs, [(6, view.truncate(20, ellipsis=True)), (4, ink(self.position())), *self.shell.facts()])

    def _status_message(self) -> Row | None:
        return self.shell.status_message()

    def _tab(self, name: str) -> Button:
        action = SCREENS[name].action.name
        key = next(iter(self.shell.keymap.keys(action)), "")
        if name == self.PLACE:
            return Button(ink(f"[{key} {name}]", "tab"), action)
        return Button(ink(f" {key}", "faint") + ink(f" {name} ", "quiet"), action)
