"""What replay has found, as it is stored, and its sums: how often a rule was broken before and after it was written."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from ..calls import ToolCall
from ..check_language import describe
from ..ids import digest
from ..labels import count
from ..model import Check, Proposal, Rule
from ..proposals.history import history_of
from ..store import Store, TableSpec
from .definition import ScopedCheck, is_by_hand, waits

_UNIQUE_ID = 20
"""Characters from which a call's id is taken to be random, and so to be the same only in a copy of the call."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    """A call that broke a rule. Its words are redacted."""

    key: str
    """The `ScopedCheck.key` of the check."""
    session: str
    project: str
    time: str
    call: str
    reason: str = ""
    stopped: bool = False
    """It was only attempted: the user or a hook denied it."""
    identity: str = ""
    """The same for every copy of the call, in a fork or a resumed session."""
    exceptions: tuple[str, ...] = ()
    """Those that the check had when the call was judged."""

    @property
    def remark(self) -> str:
        return "; ".join(filter(None, [self.reason, "stopped before it ran" if self.stopped else ""]))


@dataclass(frozen=True, slots=True, kw_only=True)
class SessionResult:
    """What the checks found in one session, with its subagents. It stays when the logs are deleted."""

    id: str
    agent: str
    project: str
    start: str
    covered: tuple[str, ...] = ()
    """The keys of the checks in whose scope it was."""
    triggered: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()
    hits: tuple[Hit, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Retry:
    """A command that failed, and the small change with which it then worked. Its words are redacted."""

    id: str
    agent: str
    project: str
    session: str
    time: str
    failed: str
    error: str
    mended: str
    old: str
    """The words around the change, before it. Retries with the same `old` and `new` teach one lesson."""
    new: str
    stored: str = ""
    """When it was first stored, from which the retention period counts."""


RESULTS = TableSpec("check_results", SessionResult, "evidence")
RETRIES = TableSpec("retries", Retry, "evidence")


@dataclass(frozen=True, slots=True)
class Sessions:
    """Counts of sessions. Those that are `unknown` are not among the `applied`."""

    applied: int = 0
    broken: int = 0
    unknown: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Tally:
    """How one rule or proposal has fared under its check."""

    rule: str
    text: str
    check: Check
    since: str
    """When the rule was written; "" if it is not, or if nobody knows."""
    before: Sessions
    after: Sessions
    """Those that started once the rule was there. For a line of unknown age, all of them."""
    hits: tuple[Hit, ...]
    """Oldest first."""
    latest: tuple[str, ...] = ()
    """The last ten of the sessions that count as `after.applied`."""
    waiting: bool = False
    """The check is approved, and `apply` has not yet put it in force."""

    @property
    def label(self) -> str:
        """Such as `broken in 120 of 122 sessions before, 1 of 101 after`."""
        before, after = self.before, self.after
        unknown = before.unknown + after.unknown
        if not before.applied and not after.applied:
            return f"unknown in {count(unknown, 'session')}" if unknown else "no session to judge it by yet"
        first = before if before.applied else after
        label = f"broken in {first.broken:,} of {count(first.applied, 'session')}"
        if self.since and before.applied:
            label += (
                f" before, {after.broken:,} of {after.applied:,} after"
                if after.applied
                else " before, no session since"
            )
        elif self.since:
            label += " since it was written"
        return label + (f"; unknown in {unknown:,}" if unknown else "")

    @property
    def sentence(self) -> str:
        return f"{describe(self.check)}: {self.label}."


def tallies(store: Store, sessions: Collection[str] | None = None) -> dict[str, Tally]:
    """By rule, for each that has a check. `sessions` narrows them to those."""
    rules = [rule for rule in store.rules.all() if rule.check and rule.status != "retired"]
    if not rules:
        return {}
    results, written = _by_key(store, sessions), _first_written(store)
    return {rule.id: _of_rule(rule, rule.check, results, written) for rule in rules if rule.check}


def tally_of(store: Store, owner: Rule | Proposal) -> Tally | None:
    """For a rule, or for a proposal's suggested check. None if there is no check."""
    if owner.check is None:
        return None
    if isinstance(owner, Rule):
        return _of_rule(owner, owner.check, _by_key(store, None), _first_written(store))
    scoped = ScopedCheck.of(owner, owner.check)
    return _tally(scoped, _by_key(store, None)[scoped.key], "", is_written=False)


def identity_of(call: ToolCall) -> str:
    what = call.command or call.path
    if len(call.id) >= _UNIQUE_ID:
        return digest(call.id, what)
    return digest(call.id, what, call.time, call.record or call.session)


def known_places(store: Store) -> tuple[set[str], set[str]]:
    """The projects and the sessions of which something is stored."""
    results, retries = store.table(RESULTS).all(), store.table(RETRIES).all()
    projects = {each.project for each in results} | {hit.project for each in results for hit in each.hits}
    return projects | {each.project for each in retries}, {each.id for each in results} | {e.session for e in retries}


def erase(store: Store, projects: Collection[str], session: str) -> list[str]:
    """Remove what was found in these projects or this session, and return the sessions concerned."""
    results, retries = store.table(RESULTS), store.table(RETRIES)
    gone = [each.id for each in results.all() if each.id == session or each.project in projects]
    results.remove(*gone)
    for each in results.all():
        results.put(replace(each, hits=tuple(hit for hit in each.hits if hit.project not in projects)))
    failed = [each for each in retries.all() if each.session == session or each.project in projects]
    retries.remove(*(each.id for each in failed))
    return [*gone, *(each.session for each in failed)]


def _by_key(store: Store, sessions: Collection[str] | None) -> defaultdict[str, list[SessionResult]]:
    found = defaultdict(list)
    for result in sorted(store.table(RESULTS).all(), key=lambda result: result.start):
        for key in result.covered if sessions is None or result.id in sessions else ():
            found[key].append(result)
    return found


def _first_written(store: Store) -> dict[str, str]:
    """A move makes a new placement, so the first time has to come from the decisions."""
    written: dict[str, str] = {}
    for decision in history_of(store).active:
        for rule in (change.after for change in decision.changes if change.after and change.after.placements):
            written.setdefault(rule.id, min(each.time for each in rule.placements))
    return written


def _of_rule(
    rule: Rule, check: Check, results: defaultdict[str, list[SessionResult]], written: dict[str, str]
) -> Tally:
    scoped = ScopedCheck.of(rule, check)
    since = rule.committed if is_by_hand(rule) else written.get(rule.id, "")
    tally = _tally(scoped, results[scoped.key], since, is_written=is_by_hand(rule) or bool(since))
    return replace(tally, waiting=waits(rule))


def _tally(scoped: ScopedCheck, results: Sequence[SessionResult], since: str, *, is_written: bool) -> Tally:
    key, is_ban = scoped.key, _is_ban(scoped.check)
    counts: list[list[int]] = [[0, 0, 0], [0, 0, 0]]
    hits: list[Hit] = []
    latest: list[str] = []
    seen: set[str] = set()
    for result in results:
        own = [hit for hit in result.hits if hit.key == key and hit.identity not in seen]
        seen.update(hit.identity for hit in own)
        own = list(_not_excepted(scoped, own))
        hits += own
        is_after = is_written and result.start >= since
        if not own and key in result.unknown:
            counts[is_after][2] += 1
        elif is_ban or key in result.triggered:
            counts[is_after][0] += 1
            counts[is_after][1] += bool(own)
            latest += [result.id] if is_after else []
    return Tally(
        rule=scoped.owner,
        text=scoped.text,
        check=scoped.check,
        since=since,
        before=Sessions(*counts[0]),
        after=Sessions(*counts[1]),
        hits=tuple(sorted(hits, key=lambda hit: hit.time)),
        latest=tuple(latest[-10:]),
    )


def _is_ban(check: Check) -> bool:
    """A ban applies in every session. A rule on how to do something applies only where it was done.

    An exception that only adds a flag or a wrapper, as `git commit -s` does to `git commit`, is such a how.
    """

    def plain(pattern: str) -> list[str]:
        return [word for word in pattern.split() if not word.startswith("-")]

    how = any(plain(each)[-len(plain(run)) :] == plain(run) for run in check.run for each in check.exceptions)
    return not (how or check.branch or check.matches or check.lacks or check.needs)


def _not_excepted(scoped: ScopedCheck, hits: Iterable[Hit]) -> Iterable[Hit]:
    """An exception that was added later takes effect on the stored words, so it needs no log."""
    for hit in hits:
        if not set(scoped.check.exceptions).difference(hit.exceptions) or not is_excepted(scoped.check, hit):
            yield hit


def is_excepted(check: Check, hit: Hit) -> bool:
    from .matcher import Matcher

    bare = ScopedCheck("", "", Check(run=check.run, edit=check.edit, exceptions=check.exceptions))
    call = ToolCall("run" if check.run else "edit", command=hit.call, path=hit.call, folder="/\x01")
    return {each.verdict for each in Matcher([bare.as_data()]).step(call, {})} == {"kept"}


def exception_for(check: Check, hit: Hit) -> str:
    """A narrow pattern that would let this hit through, for the reviewer to shorten."""
    if check.edit:
        return hit.call
    from .matcher import Pattern
    from .shell import parse

    patterns = [Pattern(each) for each in check.run]
    commands = (each for each in parse(hit.call).commands if any(p.fits(each.arguments) for p in patterns))
    words = next((each.words for each in commands), check.run[0].split())
    return " ".join(takewhile(re.compile(r"[\w@%+=:,./-]+").fullmatch, words[:6])) or check.run[0]
