"""What the Live screen shows: the sessions of all agents, and one of them as it goes on."""

import threading
from collections.abc import Container
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from .. import clock
from ..checks.definition import of_rules
from ..checks.results import RESULTS, tallies
from ..config import Config
from ..errors import InputError
from ..ingest import propose_turn
from ..ingest.tables import BOOKMARKS
from ..logs.reader import Role
from ..model import Proposal, Relapse, Rule, Signal, Turn
from ..proposals.history import history_of
from ..proposals.queue import revision, state_of
from ..review import Review
from ..sources import Cursor, Event, follow
from ..store import Store
from ..store.sessions import SESSIONS

RUNNING_MINUTES = 10
"""A session whose log was written this recently counts as running."""
_SESSIONS = 30
_LINES = 400


@dataclass(frozen=True, slots=True, kw_only=True)
class LiveSession:
    id: str
    agent: str
    project: str
    file: str
    active: str
    """When its log was last written."""
    turns: int
    running: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class LiveLine:
    role: Role
    text: str
    time: str = ""
    turn: str = ""
    """Set for a human's line, which can be made a proposal."""
    signal: Signal | None = None
    """Set for a critique."""
    quote: str = ""
    joined: str = ""
    """For a critique, what became of it, such as `proposal 1f3a9c02: Use uv.`."""
    proposal: str = ""
    rule: str = ""
    broke: tuple[str, ...] = ()
    """The rules that were broken at this point, each with the call."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LiveView:
    sessions: tuple[LiveSession, ...]
    current: LiveSession | None
    following: bool
    """The most recently active session is shown, as the user has picked none."""
    lines: tuple[LiveLine, ...]


class Live:
    """Takes its list of sessions from the store, which a watcher keeps current, and tails the chosen log itself."""

    def __init__(self, config: Config, store: Store) -> None:
        self._config = config
        self._store = store
        self._guard = threading.Lock()
        self._picked: str | None = None
        self._listed: tuple[object, list[LiveSession]] = None, []
        self._tail = _Tail("")
        self._shown: object = None
        self._view: LiveView | None = None

    @classmethod
    def of(cls, review: Review) -> "Live":
        return cls(review.config, review.store)

    def sessions(self) -> list[LiveSession]:
        """The most recently active first."""
        store = self._store
        marks, counted = store.table(BOOKMARKS), store.table(SESSIONS)
        state = marks.revision, counted.revision, clock.now()[:16]
        if state != self._listed[0]:
            self._listed = state, self._list()
        return self._listed[1]

    def pick(self, session: str | None) -> None:
        """Stay with one session, or with None follow whichever was last active."""
        self._picked = session

    def poll(self) -> LiveView | None:
        """The view, or None if it is as it was. It reads files, so call it off the interface's thread."""
        with self._guard:
            sessions = self.sessions()
            picked = next((session for session in sessions if session.id == self._picked), None)
            current = picked or next(iter(sessions), None)
            if self._tail.file != (file := current.file if current else ""):
                self._tail = _Tail(file)
            self._tail.advance()
            hits = self._store.table(RESULTS).revision if of_rules(self._store) else 0
            state = sessions, picked, self._tail.cursor, revision(self._store), hits, self._listed[0]
            if state == self._shown:
                return None
            lines = self._lines(current) if current else ()
            view = LiveView(sessions=tuple(sessions), current=current, following=picked is None, lines=lines)
            before, self._view, self._shown = self._view, view, state
            return None if view == before else view

    def propose(self, line: LiveLine) -> Proposal:
        """Turn a human's line into a proposal."""
        turn = self._tail.turns.get(line.turn)
        if turn is None:
            raise InputError("Only what a human typed can become a proposal. Move to one of your own lines.")
        return propose_turn(self._config, self._store, turn)

    def _list(self) -> list[LiveSession]:
        store, config = self._store, self._config
        recently = clock.days_ago(RUNNING_MINUTES / (24 * 60))
        marks = (mark for mark in store.table(BOOKMARKS).all() if mark.session)
        found: dict[str, LiveSession] = {}
        for mark in sorted(marks, key=lambda mark: mark.cursor.modified, reverse=True):
            if mark.session in found or (len(found) >= _SESSIONS and mark.session != self._picked):
                continue
            session = store.table(SESSIONS).get(mark.session)
            if session and not config.excludes(session.project):
                active = clock.stamp(datetime.fromtimestamp(mark.cursor.modified / 1e9, UTC))
                found[session.id] = LiveSession(
                    id=session.id,
                    agent=session.agent,
                    project=session.project,
                    file=mark.id,
                    active=active,
                    turns=session.turns,
                    running=active >= recently,
                )
        return list(found.values())

    def _lines(self, current: LiveSession) -> tuple[LiveLine, ...]:
        outcomes = outcomes_of(self._store, current.id, self._tail.turns)
        lines = [_line(event, outcomes.get(event.turn)) for event in self._tail.events]
        for tally in tallies(self._store, [current.id]).values():
            for hit in tally.hits:
                # A subagent's call is not among the lines, so its mark goes to the last call before it.
                places = [at for at, line in enumerate(lines) if line.role == "tool" and line.time <= hit.time]
                if places:
                    mark = f"{tally.text} ({' '.join(hit.call.split())[:60]}{', stopped' * hit.stopped})"
                    lines[places[-1]] = replace(lines[places[-1]], broke=(*lines[places[-1]].broke, mark))
        return tuple(lines)


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of a critique. These fields are copied into its `LiveLine`."""

    signal: Signal
    joined: str
    quote: str = ""
    proposal: str = ""
    rule: str = ""


def outcomes_of(store: Store, session: str, turns: Container[str]) -> dict[str, Outcome]:
    """By turn. A later kind of outcome says more, and replaces an earlier one."""
    counted = store.table(SESSIONS).get(session)
    noted = {
        turn: Outcome(signal, "noted; it becomes a proposal if it comes up again")
        for turn, signal in (counted.critiques if counted else {}).items()
    }
    relapsed = {
        relapse.critique.turn: _of_relapse(relapse, store.rules.get(relapse.line))
        for relapse in store.relapses.all()
        if relapse.critique.turn in turns
    }
    rules = {name: rule for rule in store.rules.all() if rule.status != "retired" for name in rule.proposals}
    latest = history_of(store).latest()
    quoted = {}
    for proposal in store.proposals.all():
        rule = rules.get(proposal.id)
        for critique in proposal.evidence:
            if critique.turn in turns and not (rule and critique.turn in relapsed):
                state = state_of(proposal, latest.get(proposal.id))
                joined = f"rule {rule.id}: {rule.text}" if rule else _label(proposal, state)
                rule_id = rule.id if rule else ""
                quoted[critique.turn] = Outcome(critique.signal, joined, critique.quote, proposal.id, rule_id)
    return noted | relapsed | quoted


def _of_relapse(relapse: Relapse, rule: Rule | None) -> Outcome:
    joined = f"relapse of rule {rule.id}: {rule.text}" if rule else "relapse of a line in your memory files"
    return Outcome(relapse.critique.signal, joined, relapse.critique.quote, rule=rule.id if rule else "")


def _label(proposal: Proposal, state: str) -> str:
    name = f"proposal {proposal.id}" if state == "pending" else f"{state} proposal {proposal.id}"
    if proposal.relation == "ignored" and proposal.subjects:
        return f"relapse, in {name}: {proposal.subjects[0].text}"
    return f"{name}: {proposal.wordings[proposal.suggested]}"


def _line(event: Event, outcome: Outcome | None) -> LiveLine:
    line = LiveLine(role=event.role, text=event.text, time=event.time, turn=event.turn)
    return replace(line, **asdict(outcome)) if outcome else line


class _Tail:
    """The last events of one log."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.cursor: Cursor | None = None
        self.events: list[Event] = []
        self.turns: dict[str, Turn] = {}

    def advance(self) -> None:
        if not self.file:
            return
        reading = follow(Path(self.file), self.cursor)
        if reading.cursor != self.cursor:
            self.cursor = reading.cursor
            self.events = [*(() if reading.restarted else self.events), *reading.events][-_LINES:]
            turns = self.turns | {turn.id: turn for turn in reading.turns}
            self.turns = {event.turn: turns[event.turn] for event in self.events if event.turn in turns}
