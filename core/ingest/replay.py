"""Replay: running the checks over the tool calls in logs, and learning from failed commands. No model takes part."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from .. import clock
from ..calls import ToolCall
from ..checks.definition import ScopedCheck, are_followed, of_rules, suggested
from ..checks.judging import Judge, in_order
from ..checks.paths import locate
from ..checks.proposing import propose_enforcing, propose_lessons
from ..checks.results import RESULTS, RETRIES, Retry, SessionResult, Tally, tallies
from ..checks.retries import find_retries
from ..config import Config
from ..ids import digest
from ..review import Review
from ..sources import is_excluded
from ..sources.calls import CallLog
from ..sources.databases import is_database, sessions_in
from ..store import Store, TableSpec
from ..store.sessions import SESSIONS
from .forgetting import honour_exclusions
from .read_logs import roots_of, survey
from .request import Progress, ScanRequest, quietly
from .store_turns import tombstone_id
from .tables import BOOKMARKS, CALLS_EXPIRED, CHECKS_JUDGED, TOMBSTONES, Bookmark, get_flag, set_flag

GLANCE = 4 << 20
"""Bytes of the newest logs in which a scan with no checks looks for failed commands, whatever the size of the rest."""
_LOOK_BACK = 64 << 10
_LEAST_COST = 16 << 10
"""What opening a log counts for, in bytes."""
_KEPT_OPEN = 4

_open_logs: dict[Path, CallLog] = {}
_open_logs_guard = threading.Lock()


@dataclass(frozen=True, slots=True)
class Replayed:
    """A log over which the checks have run."""

    id: str
    """The log's path."""
    session: str
    state: str
    """A digest of the log's size and time, and of the checks."""


REPLAYED = TableSpec("replayed_logs", Replayed, "activity")


@dataclass(frozen=True, slots=True)
class ReplayReport:
    sessions: int
    calls: int
    tallies: tuple[Tally, ...]
    proposals: tuple[str, ...]
    """The ids of the new ones."""


def replay(
    review: Review, request: ScanRequest, progress: Progress = quietly, trial: Sequence[ScopedCheck] = ()
) -> ReplayReport:
    """Run every check, and those on `trial`, over the logs that `request` covers.

    If it names paths, the tallies are of those alone. If not, the logs that earlier scans read are covered too.
    """
    config, store = review.config, review.store
    honour_exclusions(config, store)
    since = request.selection().since
    files = survey(roots_of(config, request), missing_ok=not request.paths)[1]
    files = [file for file in files if is_database(file) or _changed_since(file, since)]
    scanned = () if request.paths else (Path(mark.id) for mark in store.table(BOOKMARKS).all() if mark.session)
    run = _Run(config, store, request, trial)
    logs = dict.fromkeys([*_logs_in(files), *scanned])
    run.read_sessions([log for log in logs if not is_excluded(config, log)], progress)
    proposals = run.store({})
    if any(each.check for each in store.proposals.many(proposals)):  # a new lesson's check has no hits yet
        again = replay(review, request, progress, trial)
        return replace(again, proposals=(*proposals, *again.proposals))
    found = tallies(store, run.sessions if request.paths or request.project or request.source else None)
    return ReplayReport(len(run.sessions), run.calls, tuple(found.values()), tuple(proposals))


def follow_logs(
    config: Config, store: Store, request: ScanRequest, files: Sequence[Path], grown: Mapping[str, int]
) -> list[str]:
    """A scan's share. `grown` has the logs that changed, each with the offset from which it is new.

    Returns the ids of new proposals.
    """
    run = _Run(config, store, request)
    marks = store.table(BOOKMARKS)
    if not are_followed(store):
        newest = _newest_first(marks.many(grown))
        small = run.glance([(Path(mark.id), grown[mark.id], mark.cursor.size) for mark in newest])
        if new := run.store({}):  # a lesson may suggest a check, which is shown with its hits in these logs
            run = _Run(config, store, request)
            run.read_sessions(small if run.checks else [], quietly)
            run.store({})
        return new
    checks = digest(*(f"{each.key} {each.check.exceptions}" for each in run.checks), *config.exclude, repr(request))
    states = {each.id: digest(checks, repr(each.cursor)) for each in marks.many(map(str, _logs_in(files)))}
    done = {each.id: each.state for each in store.table(REPLAYED).many(states)}
    run.read_sessions([Path(name) for name, state in states.items() if done.get(name) != state], quietly)
    return run.store(states)


def _changed_since(file: Path, since: str) -> bool:
    try:
        return not since or max(file.stat().st_mtime, file.stat().st_ctime) >= clock.parse(since).timestamp()
    except OSError:
        return False


def _logs_in(files: Iterable[Path]) -> Iterator[Path]:
    """A database holds a log for each session."""
    for file in files:
        with suppress(OSError):  # a scan says what is wrong with it
            yield from sessions_in(file) if is_database(file) else [file]


def _newest_first(marks: Iterable[Bookmark]) -> list[Bookmark]:
    return sorted(marks, key=lambda mark: mark.cursor.modified, reverse=True)


class _Run:
    """Reads without the store's lock, and then stores all that it found at once."""

    def __init__(self, config: Config, store: Store, request: ScanRequest, trial: Sequence[ScopedCheck] = ()) -> None:
        self._config = config
        self._store = store
        self._selection = request.selection()
        self._any_known = not request.since
        """Whether a session whose turns are stored is wanted at any age."""
        self.checks = [*of_rules(store), *suggested(store), *trial]
        self.sessions: set[str] = set()
        self.calls = 0
        self._changed = 0
        self._results: list[SessionResult] = []
        self._retries: list[Retry] = []
        self._logs: dict[str, str] = {}
        """The session of each log that was read."""
        self._excluded: dict[str, bool] = {}
        self._forgotten: dict[str, str] | None = None

    def read_sessions(self, files: Sequence[Path], progress: Progress) -> None:
        """Judge the sessions of these logs, each with the other logs that belong to it."""
        if not files:
            return
        locate.cache_clear()  # repositories come and go under a running watcher
        groups: defaultdict[str, dict[Path, None]] = defaultdict(dict)
        for file in files:
            self._logs[str(file)] = session = CallLog(file).session()
            groups[session][file] = None
        groups.pop("", None)
        for each in self._store.table(REPLAYED).all():
            if each.session in groups:
                groups[each.session][Path(each.id)] = None
        judge = Judge(self.checks)
        for number, group in enumerate(groups.values(), 1):
            with _opened(group, keep=len(groups) <= _KEPT_OPEN) as logs:
                # An editor may keep one session in two formats, with different ids for the same calls.
                by_format: defaultdict[type, list[ToolCall]] = defaultdict(list)
                for log in logs:
                    found = log.calls()
                    by_format[type(log.reader)] += found
                calls = max(by_format.values(), key=len)
                for path in (path for log in logs if log.reader for path in log.reader.subagent_logs()):
                    calls += CallLog(path).calls()
                self._judge(next((log.agent for log in logs if log.agent), ""), calls, judge)
            progress("replaying", number, len(groups))

    def glance(self, logs: Iterable[tuple[Path, int, int]]) -> list[Path]:
        """Look for failed commands in the new parts of these logs, each given with its old and its new size.

        Returns those that it got to, without any that is too large to read whole.
        """
        left, small = GLANCE, []
        for path, old, size in logs:
            start = max(0, old - _LOOK_BACK, size - left)
            log = CallLog(path)
            calls = log.calls(start)
            if any(call.outcome == "failed" for call in calls):
                self._judge(log.agent, calls, None)
            small += [path] if size <= GLANCE else []
            if (left := left - max(size - start, _LEAST_COST)) <= 0:
                break
        return small

    def _judge(self, agent: str, found: Iterable[ToolCall], judge: Judge | None) -> None:
        sessions = defaultdict(list)
        for call in found if self._selection.source in ("", agent) else ():
            sessions[call.session].append(call)
        for session, everything in sessions.items():
            calls = in_order(call for call in everything if self._admits(call))
            is_known = self._any_known and session in self._store.table(SESSIONS)
            if not calls or ("" < calls[-1].time < self._selection.since and not is_known):
                continue
            if self._selection.project.casefold() not in locate(calls[0].folder).project.casefold():
                continue
            self.sessions.add(session)
            self.calls += len(calls)
            self._retries += find_retries(agent, calls)
            if judge and (result := judge.result(agent, calls, is_partial=not all(map(self._admits, everything)))):
                self._results.append(result)

    def _admits(self, call: ToolCall) -> bool:
        return self._is_wanted(locate(call.folder).project, call.session, call.time)

    def _is_wanted(self, project: str, session: str, time: str) -> bool:
        if project not in self._excluded:
            self._excluded[project] = self._config.excludes(project)
        if self._forgotten is None:
            self._forgotten = {each.id: each.time for each in self._store.table(TOMBSTONES).all()}
        names = (tombstone_id("project", project), tombstone_id("session", session)) if self._forgotten else ()
        return not self._excluded[project] and not any(
            name in self._forgotten and time <= self._forgotten[name] for name in names
        )

    def store(self, states: Mapping[str, str]) -> list[str]:
        """Keep what was found, and return the ids of the proposals that it leads to."""
        store, results, retries = self._store, self._store.table(RESULTS), self._store.table(RETRIES)
        if self._results or self._retries or self._logs:
            replayed = store.table(REPLAYED)
            with store.transaction():
                self._forgotten = None  # something may have been forgotten while the logs were read
                found = [each for each in self._results if self._is_wanted(each.project, each.id, each.start)]
                self._changed = sum(results.get(each.id) != each for each in found)
                results.put(*found)
                wanted = [each for each in self._retries if self._is_wanted(each.project, each.session, each.time)]
                retries.put(*(replace(each, stored=clock.now()) for each in wanted if each.id not in retries))
                if (found or wanted) and not get_flag(store, CALLS_EXPIRED):
                    set_flag(store, CALLS_EXPIRED, clock.now())
                known = {each.id: each.state for each in replayed.many(self._logs)} | dict(states)
                logs = (Replayed(name, session, known.get(name, "")) for name, session in self._logs.items())
                replayed.put(*(logs if self.checks else ()))
        new = propose_lessons(self._config, store) if self._retries else []
        # With a rule's check changed or gone, a proposal to enforce it may be due or outdated, though no log has grown.
        state = digest(*map(repr, checks)) if (checks := of_rules(store)) else ""
        if self._changed or get_flag(store, CHECKS_JUDGED) != state:
            new += propose_enforcing(store)
            set_flag(store, CHECKS_JUDGED, state)
        return new


@contextmanager
def _opened(paths: Iterable[Path], *, keep: bool) -> Iterator[list[CallLog]]:
    """With `keep`, the last few logs stay in memory, so that a watcher reads only what each has gained."""
    with _open_logs_guard:
        logs = [_open_logs.pop(path, CallLog(path)) for path in paths]
    yield logs
    with _open_logs_guard:
        _open_logs.update({log.path: log for log in logs if keep})
        for path in list(_open_logs)[:-_KEPT_OPEN]:
            del _open_logs[path]


def expire_calls(store: Store, days: float) -> None:
    """Drop the calls that are older than the retention period and back no check or proposal."""
    limit, results, retries = clock.days_ago(days), store.table(RESULTS), store.table(RETRIES)
    with store.transaction():
        keys = {each.key for each in (*of_rules(store), *suggested(store))}
        backing = {each.turn for proposal in store.proposals.all() for each in proposal.evidence}
        old = [each.id for each in retries.all() if each.stored < limit and each.id not in backing]
        idle = [each for each in results.all() if each.start < limit and any(hit.key not in keys for hit in each.hits)]
        retries.remove(*old)
        results.put(
            *(
                replace(
                    each,
                    covered=tuple(key for key in each.covered if key in keys),
                    hits=tuple(hit for hit in each.hits if hit.key in keys),
                )
                for each in idle
            )
        )
        replayed = store.table(REPLAYED)
        replayed.remove(*(name for name in replayed.ids() if name not in store.table(BOOKMARKS)))
        set_flag(store, CALLS_EXPIRED, clock.now())
    if old or idle:
        store.compact()
