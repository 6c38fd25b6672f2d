"""When a watcher distils, and under which caps."""

import math
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..config import Config
from ..ingest import ScanReport
from ..ingest.records import OFFLINE
from ..ingest.scanning import Scan
from ..store import Store

if TYPE_CHECKING:
    from ..llm import Client


@dataclass(frozen=True, slots=True, kw_only=True)
class Pace:
    """In seconds, but for `batch_turns` and `thrift`."""

    tick: float = 0.5
    """Between looks at the roots and at the most recent logs."""
    gather: float = 0.05
    """After a hint, for the rest of the same write to arrive."""
    sweep: float = 30
    """Between looks at every log."""
    polling_sweep: float = 3
    thrift: float = 300
    """However many logs there are, a sweep is followed by this many times its own length of rest."""
    batch_turns: int = 20
    """A model is asked once this many turns wait,"""
    batch_wait: float = 60
    """or once the first has waited this long."""
    retry: float = 300
    """After a model has failed or a cap was reached."""


class Batcher:
    """The offline distiller runs at once. A model waits for a batch, as each request has a fixed cost.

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

    def distil(self, scan: Scan, report: ScanReport, *, consented: bool = False) -> ScanReport:
        """With `consented`, the user has seen the estimate, so the daily caps do not apply this once."""
        self._waiting, self._due = 0, math.inf
        failed = True
        try:
            if self.uses_model and (consented or self._client is None):
                self._reopen(watching=not consented)
            report = report if self._stopped else scan.distil(report, self._client)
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
