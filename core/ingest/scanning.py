"""A scan: read what is new, distil it, and tidy up."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from .. import clock
from ..audit import agent_writes
from ..checks.definition import are_followed
from ..config import Config
from ..ids import digest
from ..memory.known import known_memory
from ..model import PULL_REQUESTS, Turn
from ..proposals.against_memory import follow_memory, waiting
from ..proposals.queue import MODEL, OFFLINE
from ..proposals.relapses import drop_answered
from ..review import Review
from ..store import Store
from .forgetting import expire, finish_forgetting, honour_exclusions
from .read_logs import drop_vanished, read_new, roots_of, survey
from .recovery import checkpoint, recover, redact_again
from .request import Progress, ScanReport, ScanRequest, TurnFilter, quietly
from .run_distiller import distil, load_ahead, receipt_name, unread_by, warm_up
from .tables import ARRIVAL, BOOKMARKS, CALLS_EXPIRED, CAUGHT_UP, CHECKS_JUDGED, MEMORY, get_flag, set_flag

if TYPE_CHECKING:
    from ..llm import Client


EVERYWHERE = ScanRequest()


def scan(review: Review, request: ScanRequest = EVERYWHERE, progress: Progress = quietly) -> ScanReport:
    """Bring the store up to date with the logs, using the distiller that the config names.

    A model's failure is not raised but reported, in `failure`, beside all that was done before it.
    """
    run = Scan(review.config, review.store, request, progress)
    client = run.open_client()
    return run.finish(run.distil(run.read_all(), client))


def unread(review: Review, request: ScanRequest = EVERYWHERE, distiller: str = "anthropic") -> list[Turn]:
    """The stored turns that a scan would hand to this distiller, oldest first. Nothing is sent."""
    return unread_by(review.store, receipt_name(distiller), Scan(review.config, review.store, request).wants)


def rehearse(review: Review, request: ScanRequest, progress: Progress = quietly) -> tuple[ScanReport, list[Turn]]:
    """Read what is new without distilling it, and give the turns that a model would be sent."""
    run = Scan(review.config, review.store, request, progress, will_distil=False)
    return run.read_all(), [
        turn for turn in unread_by(review.store, MODEL, run.wants) if review.config.may_send(turn.project)
    ]


class Scan:
    """The steps of a scan, for the watcher to take at its own pace."""

    def __init__(
        self,
        config: Config,
        store: Store,
        request: ScanRequest,
        progress: Progress = quietly,
        *,
        will_distil: bool = True,
    ) -> None:
        self._config = config
        self._store = store
        self._request = request
        self._progress = progress
        self._filter = TurnFilter(request, config)
        self.roots = roots_of(config, request)
        self._meanwhile = partial(load_ahead, config) if will_distil else lambda: None
        self._named = tuple(f"{root.path}{os.sep}" for root in self.roots)
        self._sessions: set[str] | None = None
        self._piped: set[str] = set()

    def read_all(self, *, missing_ok: bool = False) -> ScanReport:
        """Store what is new in every log. A path that was asked for by name must exist, unless `missing_ok`."""
        places, files = survey(self.roots, missing_ok=missing_ok or not self._request.paths)
        finish_forgetting(self._store)
        recover(self._store)
        redact_again(self._store)
        report = self.read(files)
        drop_vanished(self._store, files)
        if self._request.github:
            from .pull_requests import read_comments

            report = read_comments(self._config, self._store, self._request, report, self._progress)
        return replace(report, places=places, logs=len(files))

    def read(self, files: Sequence[Path]) -> ScanReport:
        """Store what is new in these logs."""
        honour_exclusions(self._config, self._store)
        found = read_new(self._store, self._config, self._filter, files, self._progress, self._meanwhile)
        self._sessions = None
        self._piped = found.piped
        return ScanReport(
            looked_for=self._request.describe(),
            turns=len(found.turns),
            repeats=found.repeats,
            older=found.older,
            distiller=self._config.distiller,
            problems=tuple(dict.fromkeys(found.problems)),
            proposals=self._follow_calls(files, found.grown),
        )

    def _follow_calls(self, files: Sequence[Path], grown: dict[str, int]) -> tuple[str, ...]:
        """Run the checks over these logs, and look for failed commands. Returns the ids of new proposals."""
        if not (grown or are_followed(self._store) or get_flag(self._store, CHECKS_JUDGED)):
            return ()
        from .replay import follow_logs  # an idle scan does without it

        new = tuple(follow_logs(self._config, self._store, self._request, files, grown))
        self._find_past_hits(new)
        return new

    def _find_past_hits(self, proposals: Sequence[str]) -> None:
        """The gate shows a suggested check beside its hits, so they are looked for as soon as there is one."""
        if any(each.check for each in self._store.proposals.many(proposals)):
            self._follow_calls([Path(name) for name in self._store.table(BOOKMARKS).ids() if self._covers(name)], {})

    def wants(self, turn: Turn) -> bool:
        """Whether a stored turn is among those asked for. Others are not this scan's to send."""
        if not self._filter.admits(turn):
            return False
        if turn.agent == PULL_REQUESTS and self._request.github:
            return True
        if not self._request.paths or turn.id in self._piped or self._covers(turn.file):
            return True
        if self._sessions is None:  # the turn may have been stored from a copy of its log
            marks = self._store.table(BOOKMARKS).all()
            self._sessions = {mark.session for mark in marks if self._covers(mark.id)} - {""}
        return turn.session in self._sessions

    def open_client(self, *, watching: bool = False) -> "Client | None":
        """None unless the config names a model, which is the user's consent. `watching` adds the daily caps."""
        if self._config.distiller == OFFLINE:
            return None
        from ..llm import open_client

        return open_client(self._config, self._store, watching=watching)

    def is_behind(self) -> bool:
        """Whether the distiller may have work. It can be told without opening the turns."""
        name, state = self._caught_up_flag()
        return bool(get_flag(self._store, ARRIVAL)) and get_flag(self._store, name) != state

    def distil(self, report: ScanReport, client: "Client | None", only: frozenset[str] | None = None) -> ScanReport:
        """With `only`, no turns but those with these ids are read."""
        if not self.is_behind():
            return report
        name, state = self._caught_up_flag()
        wanted = self.wants if only is None else lambda turn: turn.id in only and self.wants(turn)
        earlier = report.failure
        report = distil(self._config, self._store, self._filter, wanted, report, self._progress, client)
        if not report.failure and not report.unread and only is None:
            set_flag(self._store, name, state)
        self._find_past_hits([*report.proposals, *report.grown])
        return replace(report, failure=" ".join(filter(None, [earlier, report.failure])))

    def _covers(self, log: str) -> bool:
        return f"{log}{os.sep}".startswith(self._named)

    def finish(self, report: ScanReport) -> ScanReport:
        """Look at what people and agents wrote in memory, and drop the turns and proposals whose time is up."""
        drop_answered(self._store)
        self._follow_memory()
        expire(self._store, self._config.retention_days)
        if "" < get_flag(self._store, CALLS_EXPIRED) < clock.days_ago(1):
            from .replay import expire_calls

            expire_calls(self._store, self._config.retention_days)
        report = self.notice_agents(report)
        checkpoint(self._store)
        return report

    def notice_agents(self, report: ScanReport) -> ScanReport:
        """Queue the changes that agents have made to their own memory."""
        noticed = agent_writes.notice(self._config, self._store)
        return replace(report, proposals=(*report.proposals, *(each.id for each in noticed)))

    def warm_up(self) -> None:
        warm_up(self._config, self._store, self._filter)

    def _follow_memory(self) -> None:
        if proposals := waiting(self._store):
            memory = known_memory(self._config, self._store)
            state = digest(*(f"{line.id} {line.text}" for line in memory))
            if state != get_flag(self._store, MEMORY):
                follow_memory(self._config, self._store, proposals, memory)
                set_flag(self._store, MEMORY, state)

    def _caught_up_flag(self) -> tuple[str, str]:
        """The flag that says what the distiller last caught up with, and its value if that is the present."""
        name = receipt_name(self._config.distiller)
        asked = (self._request.since, self._request.project, self._request.source, *self._named)
        asked += (self._request.github,) if self._request.github else ()
        asked += self._config.offline_projects
        return CAUGHT_UP[name], digest(get_flag(self._store, ARRIVAL), *asked)
