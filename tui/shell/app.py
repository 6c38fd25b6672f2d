"""What every screen can count on: keys handled one at a time, dialogs that can be awaited, and messages."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from textual import events
from textual.app import App
from textual.content import Content
from textual.message import Message

from saidonce import themes
from saidonce.core.config import Config
from saidonce.core.errors import EXPECTED, sentence_for

from ..actions import ACTIONS, GROUPS, SCREENS, Keymap, load
from ..widgets.rows import Row, note
from .keys import Guard, KeyReceiver, Question, why_too_small
from .status import Messages, Status

if TYPE_CHECKING:
    from saidonce.core.review import Review

P = ParamSpec("P")
T = TypeVar("T")

ANSWER_TAKES = 0.1
SLOW = 0.5
"""Seconds after which a key with no answer would seem lost. Another process may hold the store."""
LONGEST_PASTE = 20_000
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


class Threads:
    """Runs calls to core in daemon threads, so that the app can end while one waits for a lock or for a model."""

    def __init__(self) -> None:
        self._started: list[threading.Thread] = []

    async def call(self, function: Callable[[], T]) -> T:
        result: Future[T] = Future()
        context = contextvars.copy_context()

        def run() -> None:
            try:
                result.set_result(context.run(function))
            except BaseException as error:  # noqa: BLE001 - raised again where it is awaited
                result.set_exception(error)

        result.set_running_or_notify_cancel()
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        self._started = [*(each for each in self._started if each.is_alive()), thread]
        return await asyncio.wrap_future(result)

    def finish(self, seconds: float) -> bool:
        """Give the calls that are under way this long to end. False if one has not."""
        deadline = monotonic() + seconds
        for thread in self._started:
            thread.join(max(deadline - monotonic(), 0))
        return not any(thread.is_alive() for thread in self._started)


class Shell(App[None], inherit_bindings=False):
    """The base of the app, and what screens and flows know it as.

    Textual passes a key through several queues, where a later key can overtake it. Here each key is finished, up to
    the next dialog, before the next is looked at. So typing ahead does what typing slowly does.
    """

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
        self.project = ""
        """The project in view; empty for all of them."""
        self.opened_on = ""
        """The project that was in view at the start."""
        self.status = Status()
        self.messages = Messages()
        self.threads = Threads()
        self._guard = Guard()
        self._interrupted = False
        self._flows: set[asyncio.Task[None]] = set()
        self._waiting = asyncio.Event()

    def use_theme(self, theme: str) -> None:
        self.register_theme(themes.load(theme).theme)
        self.theme = theme

    def facts(self) -> Sequence[tuple[int, Content]]:
        """For the header, each with its importance."""
        raise NotImplementedError

    def status_message(self) -> Row | None:
        """What the message line says when nothing has just happened."""
        raise NotImplementedError

    async def changed(self, reopen: str = "") -> None:
        """Call after changing the store: the open screen loads again, and Review will have `reopen` open."""
        raise NotImplementedError

    def look_soon(self) -> None:
        """Like `changed`, without waiting for it."""
        raise NotImplementedError

    async def show(self, place: str) -> None:
        """Go to one of `SCREENS`."""
        raise NotImplementedError

    async def show_proposal(self, proposal: str) -> None:
        """Go to Review, with this proposal open."""
        raise NotImplementedError

    @property
    def idle(self) -> bool:
        """No action is under way and no dialog is open, so what is on screen may change."""
        return not self._flows

    def why_not(self, action: str) -> str:
        """Why an action is disabled now, as a sentence; empty if it is not."""
        reason = self.view.why_not(action) if self.view else ""
        if not reason and action in ACTIONS and (module := ACTIONS[action].run.partition(":")[0]):
            own = getattr(load(module), "why_not", None)
            return own(self._owner_of(action), action) if own else ""
        return reason

    def _owner_of(self, action: str) -> object:
        return self if ACTIONS[action] in GROUPS["Every screen"] else self.view

    @property
    def place(self) -> str:
        """The name of the screen in view, whatever dialogs lie over it."""
        places = (screen.PLACE for screen in reversed(self.screen_stack) if isinstance(screen, KeyReceiver))
        return next(place for place in places if place in SCREENS)

    @property
    def view(self) -> KeyReceiver | None:
        top = self.screen_stack[-1] if self.screen_stack else None
        return top if isinstance(top, KeyReceiver) else None

    def draw_bars(self) -> None:
        if self.view and self.view.is_mounted:
            self.view.draw_bars()

    def tell(self, text: str, tone: str = "good", *, hold: float = 0) -> None:
        """Show a sentence until the next key, or for `hold` seconds. `tone` is good, quiet, warning or bad."""
        self.messages.show(text, tone, hold)
        self.draw_bars()

    async def work(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call core off the thread that paints."""
        return await self.threads.call(partial(function, *args, **kwargs))

    async def after_last_key(self) -> None:
        """Let the answer to a key be painted before background work competes with it."""
        await asyncio.sleep(max(self._guard.time + ANSWER_TAKES - monotonic(), 0))

    @contextmanager
    def busy(self, doing: str) -> Iterator[None]:
        """Say what the user is waiting for."""
        self.messages.current = row = note(doing, "quiet", "…")
        self.draw_bars()
        try:
            yield
        finally:
            if self.messages.current is row:
                self.messages.current = None

    async def ask(self, dialog: Question[T]) -> T | None:
        """Show a dialog from within an action, and wait for its answer. None means that it was cancelled."""
        if self.view:
            self.view.clear_bars()
        await self.push_screen(dialog)
        try:
            await dialog.opened()
            dialog.must_be_seen()
            self.draw_bars()
            self._waiting.set()
            return await dialog.answer
        finally:
            if self.is_running and self.view is dialog:
                await self.pop_screen()
                if self.view and self._guard.key == "enter":
                    self.view.must_be_seen()  # or a second Enter would fall through to it

    def post_message(self, message: Message) -> bool:
        """Ctrl-C alone does not wait for its turn, since the action before it may be waiting for the store's lock."""
        if isinstance(message, events.Key) and WHILE_TYPING.get(message.key) == "interrupt":
            self._interrupted = True
            self._waiting.set()
        return super().post_message(message)

    async def on_event(self, event: events.Event) -> None:
        view = self.view
        if not view or not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif isinstance(event, events.Paste):
            await self._paste(view, event.text)
        elif WHILE_TYPING.get(event.key) == "interrupt":
            self.exit()
        elif not self._interrupted:
            self._guard.hear(event.key, event.time)
            if refusal := self._guard.refuse_behind():
                self._flash(refusal)
            else:
                await self._press(view, event)

    def _flash(self, warning: str) -> None:
        """Unlike `tell`, this is not kept: a held key would fill the list of messages."""
        self.messages.current = note(warning, "warning", "!")
        self.draw_bars()

    async def _paste(self, view: KeyReceiver, text: str) -> None:
        """Outside a field, pasted letters must not act as keys."""
        self.messages.dismiss()
        if not view.field:
            self.tell("No field is open, so the paste went nowhere.", "quiet")
        elif len(text) > LONGEST_PASTE:
            self.tell(f"That paste has {len(text):,} characters. A field takes {LONGEST_PASTE:,} at most.", "bad")
        else:
            view.field.put(text)
            await self.perform("typed")

    async def _press(self, view: KeyReceiver, event: events.Key) -> None:
        self.messages.dismiss()
        if view.field and not self._handler(name := WHILE_TYPING.get(event.key, "")):
            await view.field.press(event)
            name = "typed"
        elif not view.field:
            key = event.character if event.is_printable and event.key not in ("space", "comma") else event.key
            action = self.keymap.action(view.PLACE, key or "")
            name = action.name if action else ""
        await self.perform(name)

    def click(self, action: str) -> None:
        """Perform an action for the mouse, in its turn among the keys."""
        self.call_later(self._clicked, action, monotonic())

    async def _clicked(self, action: str, time: float) -> None:
        self._guard.hear("", time)
        self.messages.dismiss()
        await self.perform(action)

    def _handler(self, name: str) -> Callable[[], Any] | None:
        if name in ACTIONS and ACTIONS[name].run:
            return partial(load(ACTIONS[name].run), self._owner_of(name))
        for place, screen in SCREENS.items():
            if screen.action.name == name:
                return partial(self.show, place)
        return getattr(self.view, f"do_{name}", None) or getattr(self, f"do_{name}", None)

    async def perform(self, name: str) -> None:
        """Run an action until it ends or waits for the user."""
        handler = self._handler(name)
        if handler is None:
            self.draw_bars()
        elif self._allows(name, seen=self._seen):
            await self._run(handler)

    async def perform_chosen(self, choosing: Awaitable[str | None]) -> None:
        """Run the action that the user chooses in a dialog, as if its key had been pressed in place of the dialog's."""
        seen = self._seen
        if (name := await choosing) and (handler := self._handler(name)) and self._allows(name, seen=seen):
            await self.attempt(handler)

    @property
    def _seen(self) -> bool:
        return self.view is not None and self.view.was_seen(self._guard.time) and not self._guard.held

    def _allows(self, name: str, *, seen: bool) -> bool:
        """If it does not, it says why."""
        verdict = self.view is not None and self.view.decides(name)
        if reason := self.why_not(name) or (why_too_small(self.size) if verdict else ""):
            self.tell(reason, "quiet")
            return False
        if verdict and not seen:
            self._flash(self._guard.refuse())
            return False
        return True

    async def _run(self, handler: Callable[[], Any]) -> None:
        self._waiting.clear()
        flow = asyncio.create_task(self._flow(handler, self.view))
        self._flows.add(flow)
        flow.add_done_callback(self._flow_ended)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._waiting.wait(), SLOW)
        if not self._waiting.is_set():
            with nullcontext() if self.messages.current else self.busy("Still working on that"):
                await self._waiting.wait()
            self.draw_bars()

    async def _flow(self, handler: Callable[[], Any], view: KeyReceiver | None) -> None:
        await self.attempt(handler)
        if isinstance(view, Question) and view.answer.done():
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

    def end_soon(self, code: int) -> None:
        """Leave, from a signal handler. An exception raised there could land in the middle of a paint."""
        if self._interrupted or not self.is_running:  # asked twice, or there is no loop to ask
            raise SystemExit(code)
        self._interrupted = True
        loop = asyncio.get_running_loop()
        loop.call_soon_threadsafe(self._waiting.set)
        loop.call_soon_threadsafe(self.exit, None, code)

    def on_unmount(self) -> None:
        for flow in self._flows:
            flow.cancel()
