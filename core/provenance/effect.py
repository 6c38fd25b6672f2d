"""Whether a rule worked: its corrections before and after it was written, against the sessions in its scope."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import comb
from typing import Literal

from ..labels import count
from ..model import Critique, MemoryLine, Rule
from ..proposals.history import history_of
from ..store import Store
from ..store.sessions import sessions

Outcome = Literal["unwritten", "too-few", "working", "quiet", "ignored"]

ENOUGH_SESSIONS = 10
"""Sessions with a rule in place after which silence is worth reporting."""
_CHANCE = 0.1
"""A fall counts if chance alone would give it less often than this."""


@dataclass(frozen=True, slots=True)
class Period:
    corrections: int = 0
    corrected_sessions: int = 0
    sessions: int = 0

    @property
    def label(self) -> str:
        return f"{count(self.corrections, 'correction')} in {count(self.sessions, 'session')}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Effect:
    since: str
    """When the rule was first written; "" if it is not, or if it was written by hand at a time unknown."""
    before: Period
    after: Period
    outcome: Outcome

    @property
    def sentence(self) -> str:
        if self.outcome == "unwritten":
            return f"Not written, so there is nothing to compare. So far: {self.before.label}."
        counts = f"Before: {self.before.label}. After: {self.after.label}." if self.since else f"{self.after.label}."
        return f"{counts} {_MEANING[self.outcome]}"


_MEANING = {
    "too-few": "Too few to tell.",
    "working": "It seems to work.",
    "quiet": "No relapse so far, but that could still be chance.",
    "ignored": "It keeps being ignored.",
}


class Effects:
    """Tells for any line of memory whether it worked. Making one reads the store, so keep it for many lines."""

    def __init__(self, store: Store) -> None:
        self._rules = {rule.id: rule for rule in store.rules.all()}
        self._evidence = {proposal.id: proposal.evidence for proposal in store.proposals.all()}
        self._relapses: defaultdict[str, list[Critique]] = defaultdict(list)
        for relapse in store.relapses.all():
            self._relapses[relapse.line].append(relapse.critique)
        self._written: dict[str, str] = {}
        self._removed: dict[str, str] = {}
        for decision in history_of(store).active:
            for rule in (change.after for change in decision.changes if change.after):
                # A move makes a new placement, so the first time has to come from the log.
                if rule.placements:
                    self._written.setdefault(rule.id, min(each.time for each in rule.placements))
                    self._removed.pop(rule.id, None)
                elif rule.id in self._written:
                    self._removed.setdefault(rule.id, decision.time)
        self._starts: defaultdict[str, list[str]] = defaultdict(list)
        self._ends: defaultdict[str, list[str]] = defaultdict(list)
        for session in sessions(store):
            for project in {"", session.project}:
                self._starts[project].append(session.first)
                self._ends[project].append(session.last)
        for times in (*self._starts.values(), *self._ends.values()):
            times.sort()

    def relapses(self, line: MemoryLine) -> list[Critique]:
        """Oldest first."""
        return sorted(self._relapses.get(line.id, ()), key=lambda critique: critique.time)

    def sessions_since(self, line: MemoryLine, time: str) -> int:
        """The sessions in the line's scope that went on after this time."""
        ends = self._ends[_scope_of(line)]
        return len(ends) - bisect_right(ends, time)

    def of(self, line: MemoryLine) -> Effect:
        rule = self._rules.get(line.rule)
        starts = self._starts[_scope_of(line)]
        relapses = self.relapses(line)
        if rule and not rule.placements and rule.id not in self._written:
            before = _period(self._said(rule), len(starts))
            return Effect(since="", before=before, after=Period(), outcome="unwritten")
        since = self._written.get(line.rule, "")
        earlier = [each for each in self._said(rule) if each.time <= since] if rule and since else []
        before = _period(earlier, bisect_right(starts, since) if since else 0)
        until = self._removed.get(line.rule)
        too_late = len(starts) - bisect_right(starts, until) if until else 0
        after = _period(relapses, self.sessions_since(line, since) - too_late)
        return Effect(since=since, before=before, after=after, outcome=_outcome(before, after))

    def _said(self, rule: Rule) -> list[Critique]:
        """A colleague's quotes are left out: they were not said in these sessions."""
        quotes = (each for proposal in rule.proposals for each in self._evidence.get(proposal, ()))
        return list({each.turn: each for each in quotes if each.origin in ("human", "evaluator")}.values())


def _scope_of(line: MemoryLine) -> str:
    return "" if line.scope == "user" else line.project


def _period(critiques: Iterable[Critique], in_scope: int) -> Period:
    found = [critique.session for critique in critiques]
    return Period(len(found), len(set(found)), max(in_scope, len(set(found))))


def _outcome(before: Period, after: Period) -> Outcome:
    if after.sessions >= ENOUGH_SESSIONS // 2 and _chance_of_fall(before, after) < _CHANCE:
        return "working"
    if after.corrections >= 2:
        return "ignored"
    return "quiet" if not after.corrections and after.sessions >= ENOUGH_SESSIONS else "too-few"


def _chance_of_fall(before: Period, after: Period) -> float:
    """Fisher's exact test, one-sided: how often so few of the corrected sessions would come after by chance."""
    corrected = before.corrected_sessions + after.corrected_sessions
    ways = sum(
        comb(after.sessions, later) * comb(before.sessions, corrected - later)
        for later in range(after.corrected_sessions + 1)
    )
    return ways / comb(before.sessions + after.sessions, corrected)
