"""Running checks over the calls of one session."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..calls import ToolCall
from ..text.redact import redact
from .definition import ScopedCheck
from .matcher import Finding, Matcher
from .paths import locate
from .results import Hit, SessionResult, identity_of

MOST_HITS = 100
"""Hits that are kept of one check in one session."""
_LONGEST_CALL = 400


class Judge:
    """Turns a session's calls into its result."""

    def __init__(self, checks: Iterable[ScopedCheck]) -> None:
        # Checks that differ only in their exceptions share a result, from which each then takes its own away.
        self._checks: dict[str, ScopedCheck] = {}
        for each in checks:
            other = self._checks.get(each.key, each)
            shared = tuple(pattern for pattern in each.check.exceptions if pattern in other.check.exceptions)
            self._checks[each.key] = replace(each, check=replace(each.check, exceptions=shared))
        self._data = [each.as_data() for each in self._checks.values()]
        self._matcher = Matcher(self._data)

    def result(self, agent: str, calls: Sequence[ToolCall], *, is_partial: bool = False) -> SessionResult | None:
        """None if no check reaches the session. `calls` are in order; `is_partial` says that some are left out."""
        places = [locate(folder) for folder in dict.fromkeys(call.folder for call in calls)]
        covered = tuple(each["key"] for each in self._data if any(place.is_in(each["project"]) for place in places))
        if not covered:
            return None
        last_seen = max((call.time for call in calls if call.subagent), default=None)
        state: dict[str, Any] = {"unseen": is_partial}
        verdicts: dict[str, set[str]] = {}
        hits: list[Hit] = []
        kept: Counter[str] = Counter()
        for call in calls:
            if call.kind == "delegate" and last_seen is not None and last_seen >= call.time:
                continue  # the subagent's own calls are here
            for finding in self._matcher.step(call, state):
                key = finding.check["key"]
                verdicts.setdefault(key, set()).add(finding.verdict)
                if finding.verdict == "broken" and kept[key] < MOST_HITS:
                    kept[key] += 1
                    hits.append(_hit(finding, call))
        return SessionResult(
            id=calls[0].session,
            agent=agent,
            project=places[0].project,
            start=calls[0].time,
            covered=tuple(dict.fromkeys((*covered, *verdicts))),
            triggered=tuple(verdicts),
            unknown=tuple(key for key, found in verdicts.items() if "unknown" in found),
            hits=tuple(dict.fromkeys(hits)),
        )


def in_order(calls: Iterable[ToolCall]) -> list[ToolCall]:
    """A session's calls from all its logs, by time, and each once: a subagent's may be written in two places."""
    distinct: dict[object, ToolCall] = {}
    for call in sorted(calls, key=lambda call: call.subagent):
        first = distinct.setdefault((call.id, call.command, call.path) if call.id else call, call)
        if call.outcome and not first.outcome:
            first.outcome, first.output = call.outcome, call.output
    ordered = list(distinct.values())
    return sorted(ordered, key=lambda call: call.time) if all(call.time for call in ordered) else ordered


def stored_words(text: str) -> str:
    """Redacted, then shortened: half a secret is not recognised."""
    text = redact(text.encode(errors="replace").decode().replace("\0", "…")).strip()
    return text if len(text) <= _LONGEST_CALL else text[: _LONGEST_CALL - 1] + "…"


def _hit(finding: Finding, call: ToolCall) -> Hit:
    return Hit(
        key=finding.check["key"],
        session=call.session,
        project=locate(call.folder).project,
        time=call.time,
        call=stored_words(finding.call),
        reason=stored_words(finding.reason),
        stopped=call.outcome == "denied",
        identity=identity_of(call),
        exceptions=tuple(finding.check["exceptions"]),
    )
