"""Finding the logs, and reading what each has gained since its bookmark."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .. import clock
from ..config import Config
from ..model import Turn
from ..sources import STDIN, ReadResult, Root, default_roots, is_database, is_excluded, read_logs, split_log
from ..sources.formats import REVISION
from ..store import Store
from ..store.sessions import sessions
from .request import Place, Progress, ScanRequest, TurnFilter
from .store_turns import store_turns
from .tables import BOOKMARKS, Bookmark, FilteredOut

_TURNS_AT_ONCE = 2_500
"""Turns in one transaction: few enough that other writers do not wait long."""
_CLOCK_SKEW = 86_400


@dataclass
class NewTurns:
    """What one pass over the logs has stored."""

    turns: list[Turn] = field(default_factory=list)
    repeats: int = 0
    piped: set[str] = field(default_factory=set)
    """The ids of turns that came from no file, new or not."""
    grown: dict[str, int] = field(default_factory=dict)
    """The logs that changed, each with the offset from which it is new."""
    older: bool = False
    problems: list[str] = field(default_factory=list)


def roots_of(config: Config, request: ScanRequest) -> list[Root]:
    """The folders and files that a request covers."""
    if request.paths:
        return [Root("", path if path == STDIN else _full(path)) for path in request.paths]
    source = request.selection().source
    roots = [*default_roots(config), Root("critiques", config.places.inbox)]
    return [Root(root.agent, _full(root.path)) for root in roots if not source or root.agent in ("", source)]


def _full(path: Path) -> Path:
    real = os.path.realpath(path)
    return Path(real) if os.access(real, os.F_OK) else path.absolute()  # a pipe may have no real path


def survey(roots: Iterable[Root], *, missing_ok: bool = True) -> tuple[tuple[Place, ...], list[Path]]:
    """What there is in each place, and all the logs."""
    places = []
    files: dict[str, Path] = {}
    for root in roots:
        found = root.logs(missing_ok=missing_ok)
        exists = bool(found) or os.access(root.path, os.F_OK)
        places.append(Place(agent=root.agent, path=str(root.path), exists=exists, logs=len(found)))
        files |= {str(log): log for log in found}
    return tuple(places), list(files.values())


def read_new(
    store: Store,
    config: Config,
    turn_filter: TurnFilter,
    files: Sequence[Path],
    progress: Progress,
    meanwhile: Callable[[], None],
) -> NewTurns:
    """Store the turns that the files have gained, and those that an earlier, narrower filter passed over.

    If there are very many, `meanwhile` is called now and then, while other processes read on.
    """
    found = NewTurns()
    files = [file for file in files if not is_excluded(config, file)]
    table, names = store.table(BOOKMARKS), list(map(str, files))
    if databases := {name for name in names if is_database(name)}:
        names += [name for name in table.ids() if split_log(name)[0] in databases]
    marks = {mark.id: mark for mark in table.many(names)}
    cursors = {
        name: mark.cursor
        for name, mark in marks.items()
        if not any(map(turn_filter.admits, mark.samples)) and not (mark.unknown and mark.revision < REVISION)
    }
    since = clock.parse(turn_filter.since).timestamp() - _CLOCK_SKEW if turn_filter.since else -math.inf
    inbox = config.places.inbox.resolve()

    def is_too_old(log: Path, changed: float) -> bool:
        too_old = changed < since and str(log) not in marks and log.parent != inbox
        found.older |= too_old
        return too_old

    batch = _Batch(store, found)
    projects: set[str] = set()
    for reading in read_logs(files, cursors, lambda done, total: progress("reading", done, total), skip=is_too_old):
        mark = marks.get(reading.file) if reading.file in cursors and not reading.restarted else None
        if mark is None or reading.cursor != mark.cursor or reading.problems:
            projects.add(reading.project)
            if mark is None or reading.cursor != mark.cursor:
                found.grown[reading.file] = mark.cursor.offset if mark else 0
            turns = _placed(reading, store, config, projects, found)
            mark = _advanced(mark, reading, turns, turn_filter)
            on_disk = os.path.isabs(mark.id) and os.path.isfile(split_log(mark.id)[0])  # noqa: PTH113, PTH117
            batch.add(mark if on_disk else None, filter(turn_filter.admits, turns))
            if batch.is_full:
                batch.flush()
                meanwhile()
            found.piped.update(() if on_disk else (turn.id for turn in turns))
            found.problems += map(str, reading.problems)
        elif mark.unknown:
            found.problems.append(mark.unknown)
        found.older = found.older or any(map(turn_filter.too_old, mark.samples))
    batch.flush()
    return found


def drop_vanished(store: Store, files: Sequence[Path]) -> None:
    """Drop the bookmarks of logs that are gone. `files` are known to exist."""
    table = store.table(BOOKMARKS)
    present = set(map(str, files))
    missing = (name for name in table.ids() if name not in present and split_log(name)[0] not in present)
    table.remove(*(name for name in missing if not os.access(split_log(name)[0], os.F_OK)))


class _Batch:
    """Turns and the bookmarks that lie behind them, which are stored together or not at all."""

    def __init__(self, store: Store, found: NewTurns) -> None:
        self._store = store
        self._found = found
        self._marks: list[Bookmark] = []
        self._turns: list[Turn] = []

    def add(self, mark: Bookmark | None, turns: Iterable[Turn]) -> None:
        self._turns += turns
        if mark:
            self._marks.append(mark)

    @property
    def is_full(self) -> bool:
        return len(self._turns) >= _TURNS_AT_ONCE

    def flush(self) -> None:
        if self._marks or self._turns:
            with self._store.transaction():
                new = store_turns(self._store, self._turns)
                self._store.table(BOOKMARKS).put(*self._marks)
            self._found.turns += new
            self._found.repeats += len(self._turns) - len(new)
            self._marks, self._turns = [], []


def _placed(reading: ReadResult, store: Store, config: Config, projects: set[str], found: NewTurns) -> Sequence[Turn]:
    """A critique file names projects as people do, so each name is looked up among those that are known."""
    if not any(turn.origin == "evaluator" and turn.project for turn in reading.turns):
        return reading.turns
    from ..sources.critiques import place_in_projects

    known = projects.union(session.project for session in sessions(store)) - {""}
    placed = place_in_projects(reading.turns, known, config)
    found.problems += placed.problems
    return placed.turns


def _advanced(old: Bookmark | None, reading: ReadResult, turns: Sequence[Turn], turn_filter: TurnFilter) -> Bookmark:
    session = old.session if old else ""
    passed = {(each.agent, each.project): each for each in old.passed} if old else {}
    for turn in turns:
        if not turn_filter.admits(turn):
            newest = passed.get((turn.agent, turn.project))
            if newest is None or (newest.time and (not turn.time or turn.time > newest.time)):
                passed[turn.agent, turn.project] = FilteredOut(turn.agent, turn.project, turn.time, turn.origin)
        elif turn.origin == "human" and turn.channel != "history":
            session = turn.session
    unknown = next((str(problem) for problem in reading.problems if problem.kind == "unknown-format"), "")
    return Bookmark(
        id=reading.file,
        cursor=reading.cursor,
        passed=tuple(passed.values()),
        session=session,
        unknown=unknown,
        revision=REVISION,
    )
