"""Which proposals wait, in what order, and why."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import Literal

from ..distill.safeguards import weakens_safeguard
from ..model import READY_CONFIDENCE, READY_OCCURRENCES, Decision, Proposal, Verdict
from ..names import count
from .history import History
from .rates import Rate, rates_by

State = Literal["pending", "accepted", "rejected", "skipped"]

_FACETS = ("signal", "kind", "project", "distiller")
_SOURCES = {
    "agent": "from an agent, so below what you have said often",
    "import": "from an import, so below what you have said often",
    "audit": "from the audit, by the kind of problem",
}

_weakens = lru_cache(maxsize=16_384)(weakens_safeguard)


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """A proposal as the reviewer meets it."""

    proposal: Proposal
    state: State
    ready: bool
    flag: str
    """How it would weaken a safeguard, in words that follow "It"; empty if it would not."""
    rank: float
    reasons: tuple[str, ...]
    """Why it ranks where it does."""

    def matches(self, query: str) -> bool:
        """Whether each word of a filter occurs in its wordings, its quotes or its labels."""
        proposal = self.proposal
        words = [proposal.id, proposal.signal, proposal.kind, proposal.scope, proposal.relation, proposal.action]
        words += [proposal.wordings.a, proposal.wordings.b, proposal.wordings.c, "ready" if self.ready else ""]
        words += [f"{each.quote} {each.agent} {PurePath(each.project).name}" for each in proposal.evidence]
        text = " ".join([*words, PurePath(proposal.project).name, "flagged" if self.flag else ""]).casefold()
        return all(word in text for word in query.casefold().split())


def entries(proposals: Iterable[Proposal], history: History) -> list[Entry]:
    """Best first. The distiller's belief leads, scaled by how this reviewer has judged proposals of the same sort."""
    latest = history.latest()
    verdicts = history.verdicts()
    rates = {facet: _rates(verdicts, facet) for facet in _FACETS}
    found = [_entry(proposal, latest.get(proposal.id), rates) for proposal in proposals]
    found.sort(key=lambda entry: max((each.time for each in entry.proposal.evidence), default=""), reverse=True)
    found.sort(key=lambda entry: (entry.rank, entry.proposal.confidence), reverse=True)
    return found


def state_of(proposal: Proposal, last_word: tuple[Decision, Verdict] | None) -> State:
    """A rejected or skipped proposal stays away until its evidence doubles."""
    if last_word is None:
        return "pending"
    decision, verdict = last_word
    if decision.verb == "accept":
        return "accepted"
    if proposal.occurrences >= 2 * max(verdict.occurrences, 1):
        return "pending"
    return "rejected" if decision.verb == "reject" else "skipped"


def _rates(verdicts: list[tuple[Decision, Verdict]], facet: str) -> dict[str, Rate]:
    return rates_by(verdicts, lambda _, verdict: getattr(verdict, facet))


def _entry(proposal: Proposal, last_word: tuple[Decision, Verdict] | None, rates: dict[str, dict[str, Rate]]) -> Entry:
    flag = _flag(proposal)
    past = {facet: rates[facet].get(getattr(proposal, facet), Rate()) for facet in _FACETS}
    taste = 0.5 + sum(rate.smoothed for rate in past.values()) / len(past)
    state = state_of(proposal, last_word)
    reasons = [_SOURCES[proposal.origin]] if proposal.origin in _SOURCES else _heard(proposal)
    if past["signal"].decided:
        reasons.append(f"you accepted {past['signal'].accepted} of {past['signal'].decided} with this signal")
    if last_word and state == "pending":
        reasons.append(f"back after your {last_word[0].verb}, with twice the evidence")
    return Entry(
        proposal=proposal,
        state=state,
        ready=not flag and _recurs_enough(proposal),
        flag=flag,
        rank=proposal.belief * taste,
        reasons=tuple(reasons),
    )


def _heard(proposal: Proposal) -> list[str]:
    said = f"said {count(proposal.occurrences, 'time')} in {count(proposal.sessions, 'session')}"
    return [said, f"rated {proposal.belief:.2f} as a lasting rule"]


def _flag(proposal: Proposal) -> str:
    if proposal.action in ("retire", "revert"):
        return ""
    wordings = proposal.wordings
    return _weakens(wordings.a) or _weakens(wordings.b) or _weakens(wordings.c)


def _recurs_enough(proposal: Proposal) -> bool:
    return (
        proposal.occurrences >= READY_OCCURRENCES
        and proposal.homogeneity == 1
        and proposal.confidence >= READY_CONFIDENCE
    )
