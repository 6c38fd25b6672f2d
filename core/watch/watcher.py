"""The watcher: it scans once, then reads and distils whatever changes."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..audit import agent_writes
from ..config import Config, Places, load_config
from ..errors import ConfigError, InputError, SaidonceError
from ..files import signature
from ..ingest import ScanReport, ScanRequest
from ..ingest.read_logs import roots_of
from ..ingest.request import quietly
from ..ingest.scanning import Scan
from ..ingest.tables import BOOKMARKS
from ..proposals.queue import OFFLINE
from ..review import Review
from ..sources import STDIN
from ..store import Store
from .changes import ChangeDetector
from .events import Agreed, Event, LogsRead, Notice, Progress, WatchState

if TYPE_CHECKING:
    from ..llm import Client


@dataclass(frozen=True, slots=True, kw_only=True)
class Pace:
    """A watcher's timings. All are in seconds, but for `batch_turns` and `rest_factor`."""

    tick: float = 0.5
    """Between looks at the roots and at the most recent logs."""
    gather: float = 0.05
    """After a file event, for the rest of the same write to arrive."""
    sweep: float = 30
    """Between looks at every log."""
    polling_sweep: float = 3
    rest_factor: float = 400
    """However many logs there are, a sweep is followed by this many times its own length of rest."""
    batch_turns: int = 20
    """A model is asked once this many turns wait,"""
    batch_wait: float = 60
    """or once the first has waited this long."""
    retry: float = 300
    """After a model has failed or a cap was reached."""


class Batcher:
    """Decides when to distil: offline at once, and with a model in batches, as each request has a fixed cost.

    One batcher serves one config, and the caps of a run bound all that it spends.
    """

    def __init__(self, config: Config, store: Store, pace: Pace) -> None:
        self.uses_model = config.distiller != OFFLINE
        self._config = config
        self._store = store
        self._pace = pace
        self._client: Client | None = None
        self._stopped = False
        self._waiting = 0
        self._due = math.inf
        self._resting_until = 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def stop(self) -> None:
        """From any thread: give up the requests under way, and make no more."""
        self._stopped = True
        if client := self._client:
            client.stop()

    def distil_if_due(self, scan: Scan, report: ScanReport) -> ScanReport:
        if not scan.is_behind():
            self._waiting, self._due = 0, math.inf
            return report
        self._waiting += report.turns
        wait = self._pace.batch_wait if self.uses_model and self._waiting < self._pace.batch_turns else 0
        self._due = max(min(self._due, time.monotonic() + wait), self._resting_until)
        return self.distil(scan, report) if self.is_due else report

    def distil(self, scan: Scan, report: ScanReport, agreed: Agreed = None) -> ScanReport:
        """With `agreed`, just those turns are read, free of the daily caps: the user has seen their estimate."""
        consented = agreed is not None
        self._waiting, self._due = 0, math.inf
        failed = True
        try:
            if self.uses_model and (consented or self._client is None):
                self._reopen(watching=not consented)
            report = report if self._stopped else scan.distil(report, self._client, agreed)
            failed = bool(report.failure)
        finally:
            self._resting_until = 0
            if failed and self.uses_model:
                self._due = self._resting_until = time.monotonic() + self._pace.retry
            if consented and self._client:
                self._reopen(watching=True)
        return report

    def _reopen(self, *, watching: bool) -> None:
        """Open a client with what the last one has left of the caps of a run."""
        from ..llm import Usage, open_client
        from ..llm.prices import assumed_price

        cost, tokens = self._config.model.max_cost, self._config.model.max_tokens
        for spent in self._client.meter.spent if self._client else ():
            usage = Usage(spent.input_tokens, spent.output_tokens)
            cost = cost and max(0, cost - (spent.cost or assumed_price(spent.model).cost(usage)))
            tokens = tokens and max(0, tokens - usage.total)
        self._config = replace(self._config, model=replace(self._config.model, max_cost=cost, max_tokens=tokens))
        self._client = open_client(self._config, self._store, watching=watching)


class PrivacySettings:
    """Follows the config file, so that a new exclusion or withdrawn consent holds in a running watcher at once."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._signature = signature(places.config_file)
        self._filed: Config | None = None
        self._names_model = False
        self.withdrawn = False
        """The file named a model, and no longer does."""
        with suppress(ConfigError):
            self._names_model = load_config(places).distiller != "offline"

    def reread(self) -> None:
        """Raises `ConfigError` for as long as the file is broken, since nobody knows what it would rule out."""
        if (now := signature(self._places.config_file)) != self._signature:
            filed = load_config(self._places)
            names_model = filed.distiller != "offline"
            self.withdrawn = not names_model and (self._names_model or self.withdrawn)
            self._signature, self._filed, self._names_model = now, filed, names_model

    def applied_to(self, config: Config) -> Config:
        filed = self._filed or config
        return replace(
            config,
            exclude=filed.exclude,
            offline_projects=filed.offline_projects,
            distiller="offline" if self.withdrawn else config.distiller,
        )


class Watcher:
    """`run` blocks until `stop`. The other methods may be called from any thread."""

    def __init__(
        self,
        config: Config,
        store: Store,
        request: ScanRequest,
        emit: Callable[[Event], object],
        pace: Pace | None = None,
    ) -> None:
        if STDIN in request.paths:
            raise InputError("Standard input cannot be watched. Pass it to `saidonce scan -` instead.")
        self._config = config
        self._store = store
        self._request = request
        self._emit = emit
        self._pace = pace or Pace()
        self._wake = threading.Event()
        self._guard = threading.Lock()
        self._stopped = False
        self._pending: list[tuple[Config, ScanRequest, Agreed]] = [(config, request, None)]
        self._requested = config
        self._batcher = Batcher(config, store, self._pace)
        self._privacy = PrivacySettings(config.places)
        self._reported: set[str] = set()
        self._fault = ""
        self._state = WatchState("stopped")

    @classmethod
    def of(cls, review: Review, request: ScanRequest, emit: Callable[[Event], object]) -> "Watcher":
        return cls(review.config, review.store, request, emit)

    @property
    def uses_model(self) -> bool:
        return self._batcher.uses_model

    def stop(self) -> None:
        self._stopped = True
        self._batcher.stop()
        self._wake.set()

    def redirect(self, config: Config, request: ScanRequest, agreed: Agreed = None) -> None:
        """Scan afresh with other settings. `agreed` is as in `Batcher.distil`."""
        with self._guard:
            self._pending.append((config, request, agreed))
            if config != self._requested:
                self._batcher.stop()  # consent may have been taken back
        self._wake.set()

    def run(self) -> None:
        try:
            while not self._stopped:
                self._follow(self._take_settings())
        finally:
            self._announce(WatchState("stopped"))

    def _take_settings(self) -> Agreed:
        """Go over to the latest settings. Returns the turns that the user has just agreed to send, if any."""
        with self._guard:
            orders, self._pending = self._pending, []
            config, self._request, agreed = orders[-1]
            if any(each != self._requested for each, _, _ in orders):
                self._config = self._requested = config
                self._batcher = Batcher(config, self._store, self._pace)
        if agreed is not None:
            self._privacy.withdrawn = False
        return agreed

    def _follow(self, agreed: Agreed) -> None:
        """Scan, then watch until the settings change."""
        self._announce(WatchState("scanning"))
        with suppress(OSError):
            self._config.places.state.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._config.places.inbox.mkdir(mode=0o700, exist_ok=True)
        roots = roots_of(self._config, self._request)
        # Watching starts first, so that nothing falls between the scan and the watch.
        with closing(ChangeDetector(self._config, roots, self._wake.set)) as detector:
            with self._reporting_errors():
                self._first_scan(agreed)
            sweep_at = time.monotonic() + self._rest(detector, 0)
            with self._reporting_errors():
                self._poll_recent(detector)
                detector.follow_memory(agent_writes.folders(self._config))
                self._announce(detector.state)
                self._scan().warm_up()
            while self._pause():
                with self._reporting_errors():
                    if time.monotonic() >= sweep_at:
                        sweep_at = time.monotonic() + self._rest(detector, 0)  # in case it fails
                        sweep_at = time.monotonic() + self._rest(detector, self._sweep(detector))
                    self._tick(detector)
                self._announce(detector.state)

    def _first_scan(self, agreed: Agreed) -> None:
        scan = self._scan(with_progress=True)
        report = scan.read_all(missing_ok=True)
        self._emit(LogsRead(self._request))
        self._reported.clear()
        try:
            report = scan.finish(self._batcher.distil(scan, report, agreed))
        finally:
            self._report(report, always=True)

    def _pause(self) -> bool:
        if self._wake.wait(self._pace.tick):
            time.sleep(self._pace.gather)
            self._wake.clear()
        return not self._stopped and not self._pending

    def _tick(self, detector: ChangeDetector) -> None:
        changes = detector.changes()
        if not changes.logs and not changes.memory and not self._batcher.is_due:
            return
        scan = self._scan()
        report = scan.read(changes.logs)
        if changes.memory:
            report = scan.notice_agents(report)
        self._poll_recent(detector)
        self._report(self._batcher.distil_if_due(scan, report))

    def _sweep(self, detector: ChangeDetector) -> float:
        """Look at everything. Returns the processor time that finding nothing took, or else 0."""
        started = time.process_time()
        scan = self._scan()
        report = scan.finish(replace(scan.read_all(missing_ok=True), places=()))
        detector.survey()
        self._poll_recent(detector)
        detector.follow_memory(agent_writes.folders(self._config))
        cost = 0 if report.changed else time.process_time() - started
        self._report(self._batcher.distil_if_due(scan, report))
        return cost

    def _rest(self, detector: ChangeDetector, cost: float) -> float:
        pace = self._pace
        return max(
            pace.polling_sweep if detector.state.mode == "polling" else pace.sweep, min(cost, 1) * pace.rest_factor
        )

    def _scan(self, *, with_progress: bool = False) -> Scan:
        self._respect_privacy()
        return Scan(self._config, self._store, self._request, self._progress if with_progress else quietly)

    def _progress(self, stage: str, done: int, total: int) -> None:
        self._emit(Progress(stage, done, total))

    def _respect_privacy(self) -> None:
        self._privacy.reread()
        config = self._privacy.applied_to(self._requested)
        if config.distiller != self._config.distiller:
            self._batcher = Batcher(config, self._store, self._pace)
        if config != self._config:
            self._config = config

    def _poll_recent(self, detector: ChangeDetector) -> None:
        detector.poll_recent(self._store.table(BOOKMARKS).all())

    def _report(self, report: ScanReport, *, always: bool = False) -> None:
        report = replace(report, problems=tuple(each for each in report.problems if each not in self._reported))
        self._reported.update(report.problems)
        if self._stopped or self._pending:  # the user stopped the model, so it has not failed
            report = replace(report, failure="")
        if report.distilled and not report.failure:
            self._reported.discard(self._fault)  # it is news if it comes back
        if always or report.changed or report.problems or (report.failure and report.failure not in self._reported):
            self._emit(report)
        if report.failure:
            self._fault = report.failure
            self._notify(report.failure)
        for warning in self._store.take_warnings():
            self._emit(Notice(warning))

    def _notify(self, failure: str) -> None:
        if failure not in self._reported:
            self._reported.add(failure)
            self._emit(Notice(failure, error=True))

    def _announce(self, state: WatchState) -> None:
        if state != self._state:
            self._state = state
            self._emit(state)

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        """A full disk or a broken config is told once. The next sweep makes up for whatever was missed."""
        try:
            yield
        except BrokenPipeError:
            raise
        except SaidonceError as error:
            self._notify(str(error))
        except OSError as error:
            self._notify(f"{error.filename or 'The system'}: {error.strerror or error}. Watching goes on.")
