"""Searching the stored turns. The index lives in memory only, so forgetting leaves nothing of it on the disk."""

import threading
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from .. import clock
from ..config import Config
from ..errors import InputError
from ..labels import count
from ..model import Turn
from ..proposals.evidence import plain
from ..sources import Selection
from ..store import Store
from ..store.sessions import sessions
from ..text.search import HAS_ALL, WordIndex, best_passage, passages_of

LONGEST_QUERY = 4_000
_WORTH_SHOWING = 0.25
"""The share of the best partial match's score below which a turn is left out."""
_CHECKED_FOR_PHRASE = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """Which turns to search, as the user writes it. An empty field lets all pass."""

    project: str = ""
    """A project's path, or a part of it."""
    agent: str = ""
    since: str = ""
    """A date, or a span such as `7d`."""
    until: str = ""
    """The same. A date includes its whole day."""

    def __post_init__(self) -> None:
        since, until = self.period()
        if until and since > until:
            raise InputError(f"No time lies from {self.since} until {self.until}. Put the earlier date first.")

    def selection(self) -> Selection:
        return Selection.parse(self.since, self.project, self.agent)

    def period(self) -> tuple[str, str]:
        until = Selection.parse(self.until).since
        if until and len(self.until.strip()) == len("2026-03-01") and until < "9999":
            until = clock.stamp(clock.parse(until) + timedelta(days=1, milliseconds=-1))
        return self.selection().since, until


@dataclass(frozen=True, slots=True)
class Results:
    turns: list[Turn] = field(default_factory=list)
    """Best first."""
    total: int = 0
    """How many matched, of which `turns` may be only the first."""
    searched: int = 0
    """How many turns passed the filters."""
    words: dict[str, float] = field(default_factory=dict)
    """The words that counted as matches, as `text.search.keys_of` spells them, with their weights."""

    def passage(self, turn: Turn) -> str:
        """The sentence for which a turn was found; empty if there was no query."""
        return best_passage(passages_of(turn.text), self.words) if self.words else ""


class TurnSearch:
    """Call `refresh` before the first search, and again whenever it `is_stale`. Safe to share between threads."""

    def __init__(self, config: Config, store: Store) -> None:
        self._config = config
        self._store = store
        self._lock = threading.Lock()
        self._revision: int | None = None
        self._index = WordIndex()
        self._sources: dict[tuple[str, str], int] = {}
        """A number for each pair of a project and an agent, so that filters are tried once a pair."""
        self.turns: list[Turn] = []
        self.expired = 0
        """How many turns were read once, and are no longer stored."""

    def is_stale(self) -> bool:
        return self._store.turns.revision != self._revision

    def refresh(self) -> None:
        """Index the turns that are new. If any has gone or changed, start again."""
        with self._lock:
            if not self.is_stale():
                return
            revision, stored = self._store.turns.revision, self._store.turns.all()
            excluded = set(filter(self._config.excludes, {turn.project for turn in stored}))
            turns = [turn for turn in stored if turn.project not in excluded]
            if turns[: len(self.turns)] != self.turns:
                self._index, self.turns, self._sources = WordIndex(), [], {}
            self._index.extend(turn.text for turn in turns[len(self.turns) :])
            numbers = self._sources
            self._source_of = np.array([numbers.setdefault((t.project, t.agent), len(numbers)) for t in turns], int)
            self._times = np.array([turn.time for turn in turns], str)
            self._recency = np.argsort(np.argsort(self._times, kind="stable"))
            self.expired = max(sum(each.turns for each in sessions(self._store)) - len(stored), 0)
            self._rows = {turn.id: row for row, turn in enumerate(turns)}
            self.turns, self._revision = turns, revision

    @property
    def projects(self) -> list[str]:
        return sorted({project for project, _ in list(self._sources) if project})

    @property
    def agents(self) -> list[str]:
        return sorted({agent for _, agent in list(self._sources) if agent})

    def why_missing(self) -> str:
        """A sentence on the turns that have expired; empty if none has."""
        if not self.expired:
            return ""
        days = f"{self._config.retention_days:g} days"
        verb = "is" if self.expired == 1 else "are"
        return f"{count(self.expired, 'older turn')} {verb} no longer stored: those that back no rule go after {days}."

    def find(
        self,
        query: str,
        filters: Filters | None = None,
        *,
        limit: int = 20,
        leave_out: Collection[str] = (),
        unfinished: bool = False,
    ) -> Results:
        """The best matches, and of equal ones the newest. With no query, the newest turns."""
        if len(query) > LONGEST_QUERY:
            raise InputError(f"That search has {len(query):,} characters, and the limit is {LONGEST_QUERY:,}.")
        query = query.encode(errors="replace").decode().strip()
        with self._lock:
            passing = self._passing(filters or Filters())
            found = self._index.scores(query, unfinished=unfinished)
            scores = found.by_row * passing if query else passing.astype(np.float32)
            if query and not found.words:  # signs, emoji or the middle of a word
                scores = self._holding(query, np.flatnonzero(passing))
            scores[[self._rows[name] for name in leave_out if name in self._rows]] = 0
            rows = np.flatnonzero(scores > _WORTH_SHOWING * scores[scores < HAS_ALL].max(initial=0))
            rows = self._ranked(rows, scores)
            if " " in query:
                scores += self._holding(query, rows[:_CHECKED_FOR_PHRASE])
                rows[:_CHECKED_FOR_PHRASE] = self._ranked(rows[:_CHECKED_FOR_PHRASE], scores)
            return Results([self.turns[row] for row in rows[:limit]], len(rows), int(passing.sum()), found.words)

    def _ranked(self, rows: NDArray[np.intp], scores: NDArray[np.float32]) -> NDArray[np.intp]:
        return rows[np.lexsort((-self._recency[rows], -scores[rows]))]

    def _holding(self, query: str, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """1 for each of these rows whose turn holds the query as it was typed."""
        wanted, scores = plain(query), np.zeros(len(self.turns), np.float32)
        scores[[row for row in rows.tolist() if wanted in self.turns[row].text.casefold()]] = 1
        return scores

    def _passing(self, filters: Filters) -> NDArray[np.bool_]:
        selection, (since, until) = filters.selection(), filters.period()
        exact = filters.project in self.projects  # or /code/shop would also give /code/shop-api
        admitted = [
            selection.admits(Turn(id="", text="", project=project, agent=agent))
            and (not exact or project == filters.project)
            for project, agent in self._sources
        ]
        passing: NDArray[np.bool_] = np.array(admitted, bool)[self._source_of]
        if since:
            passing &= self._times >= since
        if until:
            passing &= self._times <= until
        return passing
