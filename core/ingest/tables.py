"""The tables that say what has been read. Those in the `activity` journal are enough to tell that nothing is new."""

from dataclasses import dataclass

from ..distill.protocol import Noted
from ..model import Origin, Turn
from ..proposals.queue import MODEL, OFFLINE
from ..sources import Cursor
from ..store import Store, TableSpec


@dataclass(frozen=True, slots=True)
class FilteredOut:
    """The turns of one agent in one project that a filter kept out."""

    agent: str
    project: str
    time: str
    """Of the newest; empty if one has no time, since no date keeps that one out."""
    origin: Origin


@dataclass(frozen=True, slots=True, kw_only=True)
class Bookmark:
    """How far a log has been read."""

    id: str
    """The log's path."""
    cursor: Cursor
    passed: tuple[FilteredOut, ...] = ()
    """A later filter that would admit any of these has the log read again."""
    session: str = ""
    """The conversation that the log holds, once a turn of it has been admitted."""
    unknown: str = ""
    """The sentence that says its format is not understood, which every scan repeats."""
    revision: int = 1
    """That of the readers which last read it."""

    @property
    def samples(self) -> list[Turn]:
        """Empty turns with the agent, project and time of those that were filtered out, to try a new filter on."""
        return [
            Turn(id="", text="", agent=each.agent, project=each.project, time=each.time, origin=each.origin)
            for each in self.passed
        ]


@dataclass(frozen=True, slots=True, kw_only=True)
class Intake:
    """Turns that arrived together. Their ids stay when their words are dropped, so they are never taken in twice."""

    id: str
    time: str
    turns: tuple[str, ...]
    project: str = ""
    """So that a project which is excluded, and then let in again, can be read afresh."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt:
    """Turns that one distiller has read."""

    id: str
    distiller: str
    turns: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Tombstone:
    """A project or session whose turns up to a time are not to be stored again."""

    id: str
    """A digest of its name."""
    time: str


@dataclass(frozen=True, slots=True)
class CommentsRead:
    """The span of time for which one repository's review comments have been read."""

    id: str
    """A digest of the repository, and of the kinds of comment that were asked for."""
    first: str
    last: str


@dataclass(frozen=True, slots=True)
class Flag:
    """A small fact about the store as a whole."""

    id: str
    value: str


COMMENTS_READ = TableSpec("comments_read", CommentsRead, "activity")
BOOKMARKS = TableSpec("bookmarks", Bookmark, "activity")
FLAGS = TableSpec("ingest_flags", Flag, "activity")
TOMBSTONES = TableSpec("tombstones", Tombstone, "evidence")
INTAKES = TableSpec("intakes", Intake, "evidence")
RECEIPTS = TableSpec("receipts", Receipt, "evidence")
NOTED = TableSpec("noted", Noted, "evidence")

ARRIVAL = "arrival"
"""The flag that changes whenever turns arrive."""
OLDEST = "oldest"
"""The flag that holds the time of the oldest intake that retention has not dealt with."""
EXCLUDED = "excluded"
"""The flag that holds a digest of the exclusions that the store is known to honour."""
CAUGHT_UP = {OFFLINE: "caught-up:offline", MODEL: "caught-up:model"}
"""The flags that say which arrival and which request each distiller last caught up with."""
MEMORY = "memory"
"""The flag that holds a digest of memory as it was when the waiting proposals were last compared with it."""
CALLS_EXPIRED = "calls-expired"
"""The flag that holds when old tool calls were last dropped. It is unset while none has been stored."""
CHECKS_JUDGED = "checks-judged"
"""The flag that holds a digest of the checks for which proposals to enforce were last worked out."""
REPAIRS = "repairs"
"""The flag that names the copies of damaged journals whose losses have been made up for."""


def turns_read_by(store: Store, distiller: str) -> set[str]:
    return {turn for each in store.table(RECEIPTS).all() if each.distiller == distiller for turn in each.turns}


def get_flag(store: Store, name: str) -> str:
    flag = store.table(FLAGS).get(name)
    return flag.value if flag else ""


def set_flag(store: Store, name: str, value: str) -> None:
    if get_flag(store, name) != value:
        store.table(FLAGS).put(Flag(name, value))
