"""Which proposals wait, in what order, and why."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from operator import itemgetter
from pathlib import PurePath

from ..checks.definition import is_outdated
from ..distill.protocol import STANDING_ORDER
from ..labels import SIGNALS, count
from ..model import READY_CONFIDENCE, READY_OCCURRENCES, Decision, Proposal, Verdict
from ..proposals.actions import ACTIONS
from ..proposals.history import History, Rate, history_of, rates_by
from ..proposals.previews import is_preview
from ..proposals.queue import MODEL, OFFLINE, State, state_of
from ..store import Store
from ..text.safeguards import weakens_safeguard

_FACETS = ("signal", "kind", "project", "distiller")
_SOURCES = {
    "agent": "from an agent, so below what you have said often",
    "import": "from an import, so below what you have said often",
    "replay": "from your agents' tool calls",
    "audit": "from the audit, by the kind of problem",
}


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
    returned: bool = False
    """It was rejected or skipped, and is back because its evidence has doubled."""

    def matches(self, query: str) -> bool:
        """Whether each word of a filter occurs in its wordings, its quotes or its labels."""
        proposal = self.proposal
        words = [proposal.id, proposal.signal, proposal.kind, proposal.scope, proposal.relation, proposal.action]
        words += [SIGNALS[proposal.signal], "preview" if is_preview(proposal) else ""]
        words += [proposal.wordings.a, proposal.wordings.b, proposal.wordings.c, "ready" if self.ready else ""]
        words += [f"{each.quote} {each.agent} {PurePath(each.project).name}" for each in proposal.evidence]
        text = " ".join(
            [*words, PurePath(proposal.project).name, "flagged" * bool(self.flag), "needs edit" * proposal.needs_edit]
        ).casefold()
        return all(word in text for word in query.casefold().split())


@dataclass(frozen=True, slots=True)
class _Facts:
    """What follows from a proposal alone."""

    proposal: Proposal
    sort: tuple[str, ...]
    """Its value for each of `_FACETS`."""
    ready: bool
    flag: str
    reasons: tuple[str, ...]
    tie_break: tuple[float, str]


class Ranker:
    """Ranks again after every verdict, so it remembers what it knows of each proposal that has not changed."""

    def __init__(self) -> None:
        self._known: dict[str, _Facts] = {}

    def entries(self, proposals: Iterable[Proposal], history: History) -> list[Entry]:
        """Best first. The distiller's belief leads, scaled by how this reviewer has judged the same sort."""
        latest, verdicts = history.latest(), history.verdicts()
        rates = [_rates(verdicts, facet) for facet in _FACETS]
        preference_for = cache(partial(_preference, rates))
        ranked = []
        for facts in map(self._facts, proposals):
            entry = _entry(facts, latest.get(facts.proposal.id), *preference_for(facts.sort))
            ranked.append(((entry.rank, facts.tie_break), entry))
        entries = [entry for _, entry in sorted(ranked, key=itemgetter(0), reverse=True)]
        if any(each.proposal.distiller == MODEL and each.state == "pending" for each in entries):
            # Guesses must not bury what a model has found.
            entries.sort(key=lambda entry: is_preview(entry.proposal))
        return entries

    def _facts(self, proposal: Proposal) -> _Facts:
        facts = self._known.get(proposal.id)
        if facts is None or facts.proposal is not proposal:
            flag = _flag(proposal)
            facts = self._known[proposal.id] = _Facts(
                proposal=proposal,
                sort=tuple(getattr(proposal, facet) for facet in _FACETS),
                ready=not flag and _is_ready(proposal),
                flag=flag,
                reasons=_reasons(proposal),
                tie_break=(proposal.confidence, max((each.time for each in proposal.evidence), default="")),
            )
        return facts


def pending_entries(store: Store) -> list[Entry]:
    """The proposals that wait for a verdict, best first."""
    current = (each for each in store.proposals.all() if not is_outdated(store, each))
    return [entry for entry in Ranker().entries(current, history_of(store)) if entry.state == "pending"]


def _rates(verdicts: list[tuple[Decision, Verdict]], facet: str) -> dict[str, Rate]:
    return rates_by(verdicts, lambda _, verdict: getattr(verdict, facet))


def _preference(rates: list[dict[str, Rate]], sort: tuple[str, ...]) -> tuple[float, tuple[str, ...]]:
    """A factor from 0.5 to 1.5 for how often the reviewer accepts this sort, and that as a reason to show."""
    past = [by_value.get(value, Rate()) for by_value, value in zip(rates, sort, strict=True)]
    signal = past[_FACETS.index("signal")]
    said = (f"you accepted {signal.accepted} of {signal.decided} with this signal",) if signal.decided else ()
    return 0.5 + sum(rate.smoothed for rate in past) / len(past), said


def _entry(facts: _Facts, latest: tuple[Decision, Verdict] | None, preference: float, said: tuple[str, ...]) -> Entry:
    state, reasons = state_of(facts.proposal, latest), facts.reasons + said
    if latest and state == "pending":
        reasons += (f"back after your {latest[0].verb}, with twice the evidence",)
    rank = facts.proposal.belief * preference
    return Entry(
        proposal=facts.proposal,
        state=state,
        ready=facts.ready,
        flag=facts.flag,
        rank=rank,
        reasons=reasons,
        returned=bool(latest) and state == "pending",
    )


def _reasons(proposal: Proposal) -> tuple[str, ...]:
    if proposal.origin in _SOURCES:
        return (_SOURCES[proposal.origin],)
    said = f"said {count(proposal.occurrences, 'time')} in {count(proposal.sessions, 'session')}"
    return said, f"rated {proposal.belief:.2f} as a lasting rule"


def _flag(proposal: Proposal) -> str:
    if not ACTIONS[proposal.action].writes_rule:
        return ""
    wordings = proposal.wordings
    return weakens_safeguard(wordings.a) or weakens_safeguard(wordings.b) or weakens_safeguard(wordings.c)


def _is_ready(proposal: Proposal) -> bool:
    if any(each.is_review_comment for each in proposal.evidence):
        return False  # ready proposals are accepted in bulk, and someone else's words may have shaped this one
    if proposal.needs_edit or proposal.origin == "replay":
        return False
    if proposal.distiller == OFFLINE and all(each.strength < STANDING_ORDER for each in proposal.evidence):
        return False  # with no model, only the user's own "always" or "from now on" shows that a thing is a rule
    return (
        proposal.occurrences >= READY_OCCURRENCES
        and proposal.homogeneity == 1
        and proposal.confidence >= READY_CONFIDENCE
    )
