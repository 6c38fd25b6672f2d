"""What screens and dialogs have in common: keys from the action table, a key bar, and panes that scroll."""

import math
from collections.abc import Sequence
from time import monotonic
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, cast

from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen

from ..actions import ACTIONS, SCREENS
from ..widgets.bars import Bar, Button, HeaderBar, KeyBar, MessageBar
from ..widgets.field import TextField
from ..widgets.pane import Pane
from ..widgets.rows import Row, ink

if TYPE_CHECKING:
    from .app import Shell

NARROW = 110
"""Below this many columns, panes stack."""


class Hint(NamedTuple):
    """An entry of the key bar that differs from the table's: other words, several actions, or a fixed key."""

    actions: str
    """Names, separated by spaces."""
    label: str = ""
    key: str = ""


class View(Screen[Any], inherit_bindings=False):
    """A subclass has a method `do_<name>`, plain or async, for each action of its place that it answers."""

    PLACE: ClassVar[str]
    AUTO_FOCUS = ""
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (NARROW, "-wide")]  # noqa: RUF012

    def __init__(self) -> None:
        super().__init__()
        self.key_bar = KeyBar()
        self.message_bar = MessageBar()
        self.field: TextField | None = None
        """While set, it takes the typing; Enter calls `do_submit`, and Esc `do_cancel`."""
        self._pane = 0
        self._shown = math.inf
        self._showing = 0

    @property
    def shell(self) -> "Shell":
        return cast("Shell", self.app)

    @property
    def hands_back(self) -> bool:
        """Whether this is a dialog that has been answered."""
        return False

    def hints(self) -> Sequence[str | Hint]:
        """The actions for the key bar."""
        return ()

    def why_not(self, action: str) -> str:
        """Why an action is disabled now, as a sentence; empty if it is not."""
        return ""

    def panes(self) -> Sequence[Pane]:
        """The panes that the scrolling keys reach."""
        return ()

    def draw_bars(self) -> None:
        """Bring the bars up to date. The shell calls it after every action."""
        self.key_bar.show([button for hint in self.hints() if (button := self._button(hint))])
        self.message_bar.say(self.shell.messages.current or self._standing_message())
        panes = self.panes()
        for pane in panes:
            (pane.frame or pane).set_class(len(panes) > 1 and pane is panes[self._pane % len(panes)], "-active")

    def _standing_message(self) -> Row | None:
        return None

    def clear_bars(self) -> None:
        """Under a dialog, these keys do not work."""
        self.key_bar.show(())
        self.message_bar.say(None)

    def _button(self, hint: str | Hint) -> Button | None:
        hint = Hint(hint) if isinstance(hint, str) else hint
        names = hint.actions.split()
        key = hint.key or "/".join(filter(None, map(self.shell.keymap.key, names)))
        label = hint.label or ACTIONS[names[0]].label
        enabled = not self.shell.why_not(names[0])
        text = ink(f" {key}", "key" if enabled else "faint") + ink(f" {label} ", "quiet" if enabled else "faint")
        return Button(text, names[0]) if key else None

    def must_be_seen(self, glance: float = 0) -> None:
        """Something new is up for a verdict. No key decides it before it has been painted for `glance` seconds."""
        self._shown = math.inf
        self._showing += 1
        self.call_after_refresh(self._painted, self._showing, glance)

    def _painted(self, showing: int, glance: float) -> None:
        if showing == self._showing:
            self._shown = monotonic() + glance

    def was_seen(self, pressed: float) -> bool:
        return pressed >= self._shown

    def decides(self, action: str) -> bool:
        return action in ACTIONS and ACTIONS[action].verdict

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
        self.header.show([self._tab(name) for name in SCREENS], [(4, ink(self.position())), *self.shell.facts()])

    def _standing_message(self) -> Row | None:
        return self.shell.standing_message()

    def _tab(self, name: str) -> Button:
        action = f"show_{name.lower()}"
        key = next(iter(self.shell.keymap.keys(action)), "")
        if name == self.PLACE:
            return Button(ink(f"[{key} {name}]", "tab"), action)
        return Button(ink(f" {key}", "faint") + ink(f" {name} ", "quiet"), action)
