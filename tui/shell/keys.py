"""What takes the keys, and the guard that keeps a key from deciding something that the reviewer has not seen."""

import asyncio
import math
from time import monotonic
from typing import Any, ClassVar, Generic, TypeVar

from textual.geometry import Size
from textual.screen import Screen

from saidonce.core.labels import count

from ..actions import ACTIONS
from ..widgets.field import TextField

T = TypeVar("T")

REPEAT = 0.12
"""Seconds. A key that comes again sooner is being held down."""
GLANCE = 0.5
"""Seconds that a reviewer needs to notice that something else took the place of what they were reading."""
SMALLEST = Size(40, 12)


def why_too_small(size: Size) -> str:
    if size.width >= SMALLEST.width and size.height >= SMALLEST.height:
        return ""
    return f"Too small to show this. Enlarge the terminal to {SMALLEST.width}x{SMALLEST.height}."


class Guard:
    """Notices a held key. After a key is refused, it refuses those typed ahead of the refusal, which relied on it."""

    def __init__(self) -> None:
        self.key = ""
        """The last key; empty after a click."""
        self.time = -math.inf
        self.held = False
        self._refused = ""
        self._refused_until = -math.inf
        self._behind = 0

    def hear(self, key: str, time: float) -> None:
        self.held = key == self.key and time - self.time < REPEAT
        self.key, self.time = key, time

    def refuse(self) -> str:
        """Refuse the last key, and say so."""
        name = self.key.capitalize() if len(self.key) > 1 else f"“{self.key}”" if self.key else "That click"
        self._refused = f"{name} came too fast for this to be seen, and did nothing"
        self._refused_until, self._behind = monotonic(), 0
        return f"{self._refused}. Try it again."

    def refuse_behind(self) -> str:
        """Refuse the last key too if it was typed behind a refused one, and say so. Else the answer is empty."""
        if self.time >= self._refused_until:
            return ""
        self._behind += 1
        return f"{self._refused}; nor did {count(self._behind, 'key')} after it."


# Calls to core, off the thread that paints.


class KeyReceiver(Screen[Any], inherit_bindings=False):
    """A screen or dialog as the shell sees it. Subclass `View`, `MainScreen` or `Dialog`, which draw it."""

    PLACE: ClassVar[str]
    """Its group in the table of actions."""

    def __init__(self) -> None:
        super().__init__()
        self.field: TextField | None = None
        """While set, it takes the typing; Enter calls `do_submit`, and Esc `do_cancel`."""
        self._shown = math.inf
        self._showing = 0

    def draw_bars(self) -> None:
        """Bring the header, footer and message line up to date. The shell calls it after every action."""

    def clear_bars(self) -> None:
        """Blank the footer and the message line, as a dialog is about to take the keys."""

    def why_not(self, action: str) -> str:
        """Why an action is disabled now, as a sentence; empty if it is not."""
        return ""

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


class Question(KeyReceiver, Generic[T]):
    """A dialog as the shell sees it: something with an answer to wait for. None means that it was cancelled."""

    def __init__(self) -> None:
        super().__init__()
        self.answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()

    async def opened(self) -> None:
        """Called once the dialog is mounted, before it gets a key."""

    def finish(self, answer: T | None) -> None:
        if not self.answer.done():
            self.answer.set_result(answer)
