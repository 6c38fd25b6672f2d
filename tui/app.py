"""The app: its screens, the actions that work on all of them, and keeping up with the store and the watcher."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from textual.content import Content
from textual.message import Message

from saidonce import themes
from saidonce.core.config import Config
from saidonce.core.errors import EXPECTED, ConfigError, SaidonceError, sentence_for
from saidonce.core.labels import count

from .actions import GROUPS, SCREENS, load
from .flows import writing
from .screens.review import ReviewScreen
from .shell.app import Shell
from .shell.screen import MainScreen
from .widgets.rows import Row, note

if TYPE_CHECKING:
    from saidonce.core.ingest import ScanReport, ScanRequest
    from saidonce.core.watch import Background, Event

    from .flows.model_offer import Answer

POLL = 0.25
WARNING_HOLDS = 8
WITHOUT_STORE = frozenset({"help", "quit", "palette", "theme", "messages", "show_review"})
ON_THE_STORE = frozenset(action.name for action in GROUPS["Every screen"]) - WITHOUT_STORE


class WatcherEvent(Message):
    """Carries an event from the thread that listens to the watcher to the one that paints."""

    def __init__(self, event: "Event") -> None:
        super().__init__()
        self.event = event


class SaidonceApp(Shell):
    """With a `request`, the app scans and watches in a child process. With `demo`, it offers no model.
    With `offer`, it opens on the offer of one, if there is a route and the user has not answered yet.

    `request` is called only after the first paint, since that imports most of core.
    """

    TITLE = "saidonce"
    CSS_PATH = themes.STYLESHEET

    def __init__(
        self,
        config: Config,
        request: Callable[[], "ScanRequest"] | None = None,
        *,
        demo: bool = False,
        offer: bool = False,
    ) -> None:
        if config.theme not in themes.NAMES:
            raise ConfigError(f"There is no theme `{config.theme}`. Use one of: {', '.join(themes.NAMES)}.")
        plain = "NO_COLOR" in os.environ
        super().__init__(config, ansi_color=plain or None)
        self.use_theme("terminal" if plain else config.theme)
        self._request = request
        self.demo = demo
        self._offer = offer
        self.status.scanning = request is not None
        self.status.logs_read = request is None
        self.earlier_decisions = 0
        """How many decisions the store held when the app opened."""
        self.after_opening: Callable[[], object] = lambda: None
        self.after_first_scan: Callable[[], object] = lambda: None
        self.review_screen = ReviewScreen(self)
        self._background: Background | None = None
        self._last_visit = ""
        self._revision: int | None = None
        self._looking = asyncio.Lock()
        self._nudge = asyncio.Event()

    def get_default_screen(self) -> MainScreen:
        return self.review_screen

    # The store and the watcher

    def on_mount(self) -> None:
        self.review_screen.call_after_refresh(self.run_worker, self._keep_up)
        if not self.is_headless:
            self.set_interval(1, self._leave_a_closed_terminal)

    def _leave_a_closed_terminal(self) -> None:
        """No signal says so under nohup or setsid, and Textual would go on reading from it."""
        if not os.isatty(0):
            self.exit(return_code=1)

    async def _keep_up(self) -> None:
        try:
            request = await self.work(self._request) if self._request else None
        except SaidonceError as error:
            self.status.failure = str(error)
            self.exit()  # a mistyped flag is mended on the command line
            return
        try:
            await self.work(self._open, request)
            await self.changed()
            await self.work(self._gather_news)
        except EXPECTED as error:
            self.status.opened, self.status.failure = False, sentence_for(error)
        self.draw_bars()
        self.after_opening()
        if self.status.opened:
            if request:
                await self.work(self._start_watcher, request)
            if self._offer and self.status.has_route and self.idle:
                self.call_later(self.perform, "use_model")
            await self._follow_store()

    async def _follow_store(self) -> None:
        complaint = ""
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._nudge.wait(), POLL)
            self._nudge.clear()
            await self.after_last_key()
            if self.status.progress and self.messages.current and self.idle:  # a request can take minutes
                self.messages.fade()
                self.draw_bars()
            try:
                if await self.work(self._is_behind, self._main) and self.screen_stack and self.idle:
                    await self.changed()
            except EXPECTED as error:
                if sentence_for(error) != complaint:
                    complaint = sentence_for(error)
                    self.tell(complaint, "bad", hold=WARNING_HOLDS)
            self._pass_on_warnings()

    def _is_behind(self, screen: MainScreen) -> bool:
        return self.review.revision != self._revision or screen.is_stale()

    def _open(self, request: "ScanRequest | None") -> None:
        from saidonce.core import visits
        from saidonce.core.projects import project_of
        from saidonce.core.review import Review

        self.review = Review.open(self.config)
        self.earlier_decisions = len(self.review.decisions())
        if not self.demo:
            with suppress(OSError):  # the working folder may have been deleted
                self.working = Path.cwd()
                self.nearby = (project_of(str(self.working)),)
                if not (request and (request.paths or request.project)):  # those say what is wanted
                    self.project = self.opened_on = visits.opening_project(self.review, self.working)
        self._last_visit = visits.last_visit(self.review, self.project)

    def _gather_news(self) -> None:
        from saidonce.core.visits import news_since

        current = self._last_visit and self.project == self.opened_on
        undecided = len(self.review.decisions()) == self.earlier_decisions
        self.status.news = news_since(self.review, self._last_visit, self.project) if current and undecided else None

    def _record_visit(self) -> None:
        from saidonce.core.visits import record_visit

        with suppress(*EXPECTED):  # the store may be read-only, and reviewing does not depend on this
            record_visit(self.review, self.project)

    def _start_watcher(self, request: "ScanRequest") -> None:
        from saidonce.core.ingest import consent
        from saidonce.core.llm import available_routes
        from saidonce.core.watch import Background

        self._background = Background(self.config, request, lambda event: self.post_message(WatcherEvent(event)))
        self._background.start()
        self._offer = self._offer and consent.is_open(self.config)
        self.status.has_route = not self.demo and bool(available_routes(self.config))

    def stop_watcher(self) -> None:
        if self._background:
            self._background.stop()

    def look_soon(self) -> None:
        self._nudge.set()

    async def changed(self, reopen: str = "") -> None:
        async with self._looking:
            self.review_screen.wanted = reopen or self.review_screen.wanted
            review, status = self.review, self.status
            self._revision = await self.work(lambda: review.revision)
            await self._main.load()
            status.opened = True
            self.draw_bars()
            status.unwritten, status.acceptance = await self.work(lambda: (review.unwritten(), review.acceptance()))
            if status.news:
                await self.work(self._gather_news)
        self._pass_on_warnings()
        self.draw_bars()

    def _pass_on_warnings(self) -> None:
        if warnings := self.review.take_warnings():
            self.status.repairs += warnings
            self.tell(" ".join(warnings), "warning", hold=WARNING_HOLDS)

    def on_watcher_event(self, message: WatcherEvent) -> None:
        from saidonce.core.watch import LogsRead, Notice, Progress, WatchState

        event, status = message.event, self.status
        if self.idle:
            self.messages.fade()
        if isinstance(event, Progress):
            status.progress = event if event.done < event.total or status.scanning else None
        elif isinstance(event, WatchState):
            status.watcher, status.progress = event, None
            status.scanning = event.mode == "scanning"
        elif isinstance(event, LogsRead):
            status.logs_read |= self._background is not None and event.request == self._background.request
        elif isinstance(event, Notice):
            status.logs_read |= event.error  # the scan has ended early
            self.tell(event.message, "bad" if event.error else "warning", hold=WARNING_HOLDS)
        else:
            self._scanned(event)
        self.draw_bars()

    def _scanned(self, report: "ScanReport") -> None:
        status = self.status
        if report.failure or report.distilled:
            status.model_fault = report.failure
        shows_news = status.report is None and status.news and self._main is self.review_screen
        if status.report is None:
            self.after_first_scan()
            self._revision = None  # sessions count as news too
            self.run_worker(self.work(self._record_visit))
        if status.scanning or status.report is None:
            status.report = report
            by_model = "offline" not in (report.distiller, self.config.distiller)
            if report.distilled and by_model and not report.failure and not shows_news:
                self.tell(f"The model has read {count(report.distilled, 'turn')}.")
        elif report.proposals and self._main is not self.review_screen:
            self.tell(f"{count(len(report.proposals), 'new proposal')}. {self.keymap.press(show_review='review')}")
        status.progress = None
        for problem in report.problems:
            self.messages.keep(problem, "warning")
        if report.problems:
            self.tell(
                f"The scan met {count(len(report.problems), 'problem')}; “messages” in the palette lists them.", "quiet"
            )
        self.look_soon()

    # The bars

    def facts(self) -> Sequence[tuple[int, Content]]:
        return self.status.facts(self.config, demo=self.demo)

    def status_message(self) -> Row | None:
        news = self.status.news_row() if self._main is self.review_screen else None
        if self.status.progress and not (news and (self.config.distiller == "offline" or not self.status.logs_read)):
            return self.status.progress_row()
        if self.status.model_fault and self.config.distiller != "offline":
            mend = self.keymap.press(use_model="try again, change the route or turn it off")
            return note(f"The model has stopped. {mend}", "warning", "!")
        if news or self._main is not self.review_screen or self.config.distiller != "offline" or not self.status.opened:
            return news
        if self.demo:
            return note("These are samples. Nothing here touches your own files.", "faint")
        offer = "let a model read every turn, and find more" if self.status.has_route else "see what a model would add"
        return note(f"An offline preview. {self.keymap.press(use_model=offer)}", "faint")

    def why_not(self, action: str) -> str:
        status = self.status
        if action in ON_THE_STORE and not status.opened:
            return status.failure or "The store is still opening."
        if action == "use_model" and self.demo:
            return "The demo stays offline, and uses none of your keys. Run `saidonce` to try a model."
        if action == "widen" and not (status.report and status.report.older):
            return "The scan has not ended yet." if status.scanning else "No older logs were passed over."
        if action == "theme" and self.no_color:
            return "NO_COLOR is set, so there are no colours to change."
        return super().why_not(action)

    # Screens

    @property
    def _main(self) -> MainScreen:
        """The open screen. While the app closes, the stack is emptied before the workers have ended."""
        shown = (screen for screen in reversed(self.screen_stack) if isinstance(screen, MainScreen))
        return next(shown, self.review_screen)

    async def show(self, place: str) -> None:
        """Review lies at the bottom of the stack, and at most one other screen on it.

        The others are imported late, to keep the first paint quick.
        """
        if place == self._main.PLACE:
            return
        if place != "Review" and not self.is_screen_installed(place):
            with self.busy(f"Opening {place}"):
                screen = await self.work(load, SCREENS[place].cls)
            self.install_screen(screen(), place)
        with self.batch_update():
            if self._main is not self.review_screen:
                await self.pop_screen()
            if place != "Review":
                await self.push_screen(place)
        self._main.must_be_seen()
        await self.changed()

    async def show_proposal(self, proposal: str) -> None:
        self.review_screen.wanted = proposal
        await (self.changed() if self._main is self.review_screen else self.show("Review"))

    # Actions that need the watcher, or end the app

    async def do_use_model(self) -> None:
        from saidonce.core.ingest import ScanRequest

        request = self._background.request if self._background else ScanRequest()
        if answer := await self._ask_about_model(request):
            await self._obey(answer, request)

    async def do_widen(self) -> None:
        """Older turns are more than was agreed to, so a model gets them only after an offer of their own."""
        from saidonce.core.ingest import consent

        assert self._background
        narrow, wide = self._background.request, replace(self._background.request, since="all")
        self.status.scanning, self.status.logs_read = True, False
        self._background.use(consent.without_model(self.config), wide)
        answer = None
        if self.config.distiller == "offline":
            self.tell("Reading turns of any age.")
            return
        try:
            answer = await self._ask_about_model(wide, older=True)
        finally:
            if answer is None:
                self._background.use(self.config, narrow)
        if answer:
            await self._obey(answer, wide)

    async def _ask_about_model(self, request: "ScanRequest", *, older: bool = False) -> "Answer | None":
        from .flows.model_offer import offer_model

        return await offer_model(self, request, older=older)

    async def _obey(self, answer: "Answer", request: "ScanRequest") -> None:
        """A yes holds only once it is saved. A no holds at once, even if it cannot be saved."""
        from saidonce.core.ingest import consent

        before, config = self.config, answer.config
        if answer.turns is not None:
            await self.work(consent.save_answer, before, config)
        self.config = self.review.config = config
        self.status.model_fault, self.status.progress = "", None
        if self._background and (answer.turns is not None or config != before):
            await self.work(self._background.use, config, request, answer.turns)
        if answer.turns is None:
            await self.work(consent.save_answer, before, config)
            self.tell(f"Nothing is sent to a model. {self.keymap.press(use_model='change that')}")
        elif answer.turns:
            self.tell(f"Sending {count(len(answer.turns), 'turn')}, the newest first. Review can start meanwhile.")
        else:
            self.tell("The model will read new turns as they arrive.")

    async def do_quit(self) -> None:
        try:
            unwritten = await self.work(self.review.unwritten) if self.status.opened else 0
            if unwritten and not await writing.write(self, leaving=True):
                return
        except EXPECTED as error:
            self.tell(f"{sentence_for(error)} ctrl+c leaves without writing.", "bad")
            return
        if self.status.opened:
            with suppress(TimeoutError):  # another process may hold the store
                await asyncio.wait_for(self.work(self._record_visit), 1)
        self.exit()
