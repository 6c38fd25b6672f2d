"""Scanning once, and then again for whatever changes."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

from ..config import Config
from ..errors import InputError, SaidonceError
from ..govern import agent_writes
from ..ingest import ScanReport, ScanRequest
from ..ingest.progress import quietly
from ..ingest.reading import roots_of
from ..ingest.records import BOOKMARKS
from ..ingest.scanning import Scan
from ..review import Review
from ..sources import STDIN
from .batching import Batcher, Pace
from .events import Event, Notice, Progress, WatchState
from .lookout import Lookout
from .privacy import Privacy


class Watcher:
    """`run` blocks until `stop`. The other methods may be called from any thread."""

    def __init__(
        self, review: Review, request: ScanRequest, emit: Callable[[Event], object], pace: Pace | None = None
    ) -> None:
        if STDIN in request.paths:
            raise InputError("Standard input cannot be watched. Pass it to `saidonce scan -` instead.")
        self._review = review
        self._request = request
        self._emit = emit
        self._pace = pace or Pace()
        self._wake = threading.Event()
        self._guard = threading.Lock()
        self._stopped = False
        self._orders = [(review.config, request, False)]
        self._ordered = review.config
        self._batcher = Batcher(review.config, review.store, self._pace)
        self._privacy = Privacy(review.config.places)
        self._told: set[str] = set()
        self._state = WatchState("stopped")

    @property
    def uses_model(self) -> bool:
        return self._batcher.uses_model

    def stop(self) -> None:
        self._stopped = True
        self._batcher.stop()
        self._wake.set()

    def redirect(self, config: Config, request: ScanRequest, *, consented: bool = False) -> None:
        """Scan afresh with other settings. With `consented`, that one scan is free of the daily caps."""
        with self._guard:
            self._orders.append((config, request, consented))
            if config != self._ordered:
                self._batcher.stop()  # consent may have been taken back
        self._wake.set()

    def run(self) -> None:
        try:
            while not self._stopped:
                self._follow(consented=self._take_orders())
        finally:
            self._announce(WatchState("stopped"))

    def _take_orders(self) -> bool:
        """Go over to the latest settings. Returns whether the user has just agreed to a run."""
        with self._guard:
            orders, self._orders = self._orders, []
            config, self._request, _ = orders[-1]
            if any(each != self._ordered for each, _, _ in orders):
                self._review, self._ordered = Review(config, self._review.store), config
                self._batcher = Batcher(config, self._review.store, self._pace)
        agreed = any(consented for _, _, consented in orders)
        if agreed:
            self._privacy.withdrawn = False
        return agreed

    def _follow(self, *, consented: bool) -> None:
        """Scan, then watch until there are new orders."""
        self._announce(WatchState("scanning"))
        with suppress(OSError):
            self._review.config.places.state.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._review.config.places.inbox.mkdir(mode=0o700, exist_ok=True)
        roots = roots_of(self._review.config, self._request)
        # Watching starts first, so that nothing falls between the scan and the watch.
        with closing(Lookout(self._review.config, roots, self._wake.set)) as lookout:
            with self._surviving():
                self._first_scan(consented)
            sweep_at = time.monotonic() + self._rest(lookout, 0)
            with self._surviving():
                self._focus(lookout)
                lookout.mind(agent_writes.folders(self._review.config))
                self._announce(lookout.state)
                self._scan().warm_up()
            while self._pause():
                with self._surviving():
                    if time.monotonic() >= sweep_at:
                        sweep_at = time.monotonic() + self._rest(lookout, 0)  # in case it fails
                        sweep_at = time.monotonic() + self._rest(lookout, self._sweep(lookout))
                    self._tick(lookout)
                self._announce(lookout.state)

    def _first_scan(self, consented: bool) -> None:
        scan = self._scan(loud=True)
        report = scan.read_all(missing_ok=True)
        self._told.clear()
        try:
            report = scan.finish(self._batcher.distil(scan, report, consented=consented))
        finally:
            self._tell(report, always=True)

    def _pause(self) -> bool:
        if self._wake.wait(self._pace.tick):
            time.sleep(self._pace.gather)
            self._wake.clear()
        return not self._stopped and not self._orders

    def _tick(self, lookout: Lookout) -> None:
        changes = lookout.changes()
        if not changes.logs and not changes.memory and not self._batcher.is_due:
            return
        scan = self._scan()
        report = scan.read(changes.logs)
        if changes.memory:
            report = scan.notice_agents(report)
        self._focus(lookout)
        self._tell(self._batcher.distil_if_due(scan, report))

    def _sweep(self, lookout: Lookout) -> float:
        """Look at everything. Returns the processor time that finding nothing took, or else 0."""
        started = time.process_time()
        scan = self._scan()
        report = scan.finish(replace(scan.read_all(missing_ok=True), places=()))
        self._focus(lookout)
        lookout.mind(agent_writes.folders(self._review.config))
        cost = 0 if report.changed else time.process_time() - started
        self._tell(self._batcher.distil_if_due(scan, report))
        return cost

    def _rest(self, lookout: Lookout, cost: float) -> float:
        pace = self._pace
        return max(pace.polling_sweep if lookout.state.mode == "polling" else pace.sweep, min(cost, 1) * pace.thrift)

    def _scan(self, *, loud: bool = False) -> Scan:
        self._respect_privacy()
        return Scan(self._review, self._request, self._progress if loud else quietly)

    def _progress(self, stage: str, done: int, total: int) -> None:
        self._emit(Progress(stage, done, total))

    def _respect_privacy(self) -> None:
        self._privacy.reread()
        config = self._privacy.applied_to(self._ordered)
        if config.distiller != self._review.config.distiller:
            self._batcher = Batcher(config, self._review.store, self._pace)
        if config != self._review.config:
            self._review = Review(config, self._review.store)

    def _focus(self, lookout: Lookout) -> None:
        lookout.focus(self._review.store.shelf(BOOKMARKS).all())

    def _tell(self, report: ScanReport, *, always: bool = False) -> None:
        report = replace(report, problems=tuple(each for each in report.problems if each not in self._told))
        self._told.update(report.problems)
        if always or report.changed or report.problems:
            self._emit(report)
        if report.failure and not self._stopped and not self._orders:
            self._notify(report.failure)
        for warning in self._review.store.take_warnings():
            self._emit(Notice(warning))

    def _notify(self, failure: str) -> None:
        if failure not in self._told:
            self._told.add(failure)
            self._emit(Notice(failure, error=True))

    def _announce(self, state: WatchState) -> None:
        if state != self._state:
            self._state = state
            self._emit(state)

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        """A full disk or a broken config is told once. The next sweep makes up for whatever was missed."""
        try:
            yield
        except BrokenPipeError:
            raise
        except SaidonceError as error:
            self._notify(str(error))
        except OSError as error:
            self._notify(f"{error.filename or 'The system'}: {error.strerror or error}. Watching goes on.")
