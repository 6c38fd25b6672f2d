"""What every screen can count on: keys handled one at a time, dialogs that can be awaited, and messages."""

import asyncio
import inspect
import math
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from textual import events
from textual.app import App
from textual.content import Content
from textual.message import Message

from saidonce import themes
from saidonce.core.config import Config
from saidonce.core.errors import SaidonceError

from ..actions import Keymap
from ..widgets.rows import Row, note
from .status import Status
from .view import View

if TYPE_CHECKING:
    from saidonce.core.review import Review

    from .dialogs.dialog import Dialog

P = ParamSpec("P")
T = TypeVar("T")

MARKS = {"good": "✓", "quiet": "·", "warning": "!", "bad": "✗"}
FADES = 2
ANSWER_TAKES = 0.1
WHILE_TYPING = {
    "enter": "submit",
    "escape": "cancel",
    "ctrl+c": "interrupt",
    "ctrl+q": "interrupt",
    "tab": "next_pane",
    "up": "up",
    "down": "down",
    "pageup": "page_up",
    "pagedown": "page_down",
}
"""These cannot be remapped: while the user types, every character is text."""
EXPECTED = (SaidonceError, OSError)


def sentence_for(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.filename or 'The system'}: {error.strerror or error}. Mend that and try again."
    return str(error)


class Shell(App[None], inherit_bindings=False):
    """Textual passes a key through several queues, where a later key can overtake it. Here each key is finished,
    up to the next dialog, before the next is looked at. So typing ahead does what typing slowly does."""

    ENABLE_COMMAND_PALETTE = False
    review: "Review"
    """Set once the store is open, which is before any screen's `load`."""

    def __init__(self, config: Config, *, ansi_color: bool | None = None) -> None:
        super().__init__(ansi_color=ansi_color)
        self.config = config
        self.keymap = Keymap(config.keys)
        self.working = config.places.home
        """The folder from which typed paths count."""
        self.nearby: tuple[str, ...] = ()
        """The project of the folder that saidonce was started in; none in the demo."""
        self.status = Status()
        self.message: Row | None = None
        self.messages: list[Row] = []
        self._message_holds = 0.0
        self._message_fades = math.inf
        self._ignore_before = 0.0
        self._pressed = 0.0
        self._flows: set[asyncio.Task[None]] = set()
        self._waiting = asyncio.Event()

    def wear(self, theme: str) -> None:
        self.register_theme(themes.load(theme).theme)
        self.theme = theme

    def facts(self) -> Sequence[tuple[int, Content]]:
        """For the header, each with its importance."""
        raise NotImplementedError

    def standing_message(self) -> Row | None:
        """What the message line says when nothing has just happened."""
        raise NotImplementedError

    async def changed(self) -> None:
        """Call after changing the store: the open screen loads again, and the header follows."""
        raise NotImplementedError

    def look_soon(self) -> None:
        """Like `changed`, without waiting for it."""
        raise NotImplementedError

    async def show_proposal(self, proposal: str) -> None:
        """Go to Review, with this proposal open."""
        raise NotImplementedError

    @property
    def idle(self) -> bool:
        """No action is under way and no dialog is open, so what is on screen may change."""
        return not self._flows

    def why_not(self, action: str) -> str:
        return self.view.why_not(action) if self.view else ""

    @property
    def view(self) -> View | None:
        top = self.screen_stack[-1] if self.screen_stack else None
        return top if isinstance(top, View) else None

    def draw_bars(self) -> None:
        if self.view and self.view.is_mounted:
            self.view.draw_bars()

    def tell(self, text: str, tone: str = "good", *, hold: float = 0) -> None:
        """Show a sentence until the next key, or for `hold` seconds if that is longer. `tone` is one of `MARKS`."""
        row = note(text, tone, MARKS[tone])
        if row not in self.messages[-1:]:
            self.messages.append(row)
        if tone in ("warning", "bad") or monotonic() >= self._message_holds:
            self.message = row
            self._message_holds = monotonic() + hold
            self._message_fades = math.inf if tone in ("warning", "bad") else monotonic() + FADES
        self.draw_bars()

    def fade_message(self) -> None:
        """Let good news that has had its time give way to the progress of a scan."""
        if self.idle and monotonic() >= self._message_fades:
            self.message = None

    async def work(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call core off the thread that paints."""
        return await asyncio.to_thread(function, *args, **kwargs)

    async def after_last_key(self) -> None:
        """Let the answer to a key be painted before background work competes with it."""
        await asyncio.sleep(max(self._pressed + ANSWER_TAKES - monotonic(), 0))

    async def abandonable(self, function: Callable[[], T]) -> T:
        """Like `work`, for a call that may hang: quitting does not wait for it."""
        result: Future[T] = Future()

        def run() -> None:
            try:
                result.set_result(function())
            except Exception as error:  # noqa: BLE001 - raised again where it is awaited
                result.set_exception(error)

        result.set_running_or_notify_cancel()
        threading.Thread(target=run, daemon=True).start()
        return await asyncio.wrap_future(result)

    @contextmanager
    def busy(self, doing: str) -> Iterator[None]:
        """Say what the user is waiting for."""
        self.message = row = note(doing, "quiet", "…")
        self.draw_bars()
        try:
            yield
        finally:
            if self.message is row:
                self.message = None

    async def ask(self, dialog: "Dialog[T]") -> T | None:
        """Show a dialog from within an action, and wait for its answer. None means that it was cancelled."""
        if self.view:
            self.view.clear_bars()
        await self.push_screen(dialog)
        dialog.must_be_seen()
        await dialog.opened()
        self.draw_bars()
        self._waiting.set()
        try:
            return await dialog.answer
        finally:
            if self.is_running and self.view is dialog:
                await self.pop_screen()
                if self.view:
                    self.view.must_be_seen()  # or a second Enter would fall through to it

    def post_message(self, message: Message) -> bool:
        """Ctrl-C alone does not wait for its turn, since the action before it may be waiting for the store's lock."""
        if isinstance(message, events.Key) and WHILE_TYPING.get(message.key) == "interrupt":
            self._ignore_before = message.time
            self._waiting.set()
        return super().post_message(message)

    async def on_event(self, event: events.Event) -> None:
        view = self.view
        if not view or not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif isinstance(event, events.Paste):
            if view.field:  # elsewhere, pasted letters must not act as keys
                view.field.put(event.text)
                await self.perform("typed")
        elif event.time >= self._ignore_before or WHILE_TYPING.get(event.key) == "interrupt":
            await self._press(view, event)

    async def _press(self, view: View, event: events.Key) -> None:
        if monotonic() >= self._message_holds:
            self.message = None
        if view.field and not self._handler(name := WHILE_TYPING.get(event.key, "")):
            await view.field.press(event)
            name = "typed"
        elif not view.field:
            key = event.character if event.is_printable and event.key not in ("space", "comma") else event.key
            action = self.keymap.action(view.PLACE, key or "")
            name = action.name if action else ""
        await self.perform(name, event.time)

    def click(self, action: str) -> None:
        """Perform an action for the mouse, in its turn among the keys."""
        self.message = None
        self.call_later(self.perform, action, monotonic())

    def _handler(self, name: str) -> Callable[[], Any] | None:
        return getattr(self.view, f"do_{name}", None) or getattr(self, f"do_{name}", None)

    async def perform(self, name: str, pressed: float | None = None) -> None:
        """Run an action until it ends or waits for the user."""
        view, handler = self.view, self._handler(name)
        if view and handler:
            if reason := self.why_not(name):
                self.tell(reason, "quiet")
            elif pressed is not None and view.decides(name) and not view.was_seen(pressed):
                self._too_soon()
            else:
                self._pressed = monotonic() if pressed is None else pressed
                await self._run(handler)
        else:
            self.draw_bars()

    def _too_soon(self) -> None:
        self._ignore_before = monotonic()  # the keys that were typed after it counted on it
        self.tell("That key came before this was on screen, so it did nothing.", "quiet")

    async def perform_chosen(self, choosing: Awaitable[str | None]) -> None:
        """Run the action that the user chooses in a dialog, as if its key had been pressed in place of the dialog's."""
        view = self.view
        seen = view is not None and view.was_seen(self._pressed)
        if not (name := await choosing):
            return
        if reason := self.why_not(name):
            self.tell(reason, "quiet")
        elif view and view.decides(name) and not seen:
            self._too_soon()
        elif handler := self._handler(name):
            await self.attempt(handler)

    async def _run(self, handler: Callable[[], Any]) -> None:
        self._waiting.clear()
        flow = asyncio.create_task(self._flow(handler, self.view))
        self._flows.add(flow)
        flow.add_done_callback(self._flow_ended)
        await self._waiting.wait()

    async def _flow(self, handler: Callable[[], Any], view: View | None) -> None:
        await self.attempt(handler)
        if view and view.hands_back:
            return  # the flow that asked goes on, and the next key waits for that
        self.draw_bars()
        self._waiting.set()

    def _flow_ended(self, flow: asyncio.Task[None]) -> None:
        self._flows.discard(flow)
        if not flow.cancelled() and flow.exception():
            self._waiting.set()
            self.call_next(flow.result)  # a bug: let Textual report it

    async def attempt(self, handler: Callable[[], Any]) -> None:
        """Run something, and show an expected failure as a sentence."""
        try:
            if inspect.isawaitable(result := handler()):
                await result
        except EXPECTED as error:
            self.tell(sentence_for(error), "bad")

    def on_unmount(self) -> None:
        for flow in self._flows:
            flow.cancel()
