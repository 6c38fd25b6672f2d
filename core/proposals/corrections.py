"""What the reviewer has said about evidence: which quotes belong together, and which do not.

Each drop, split or join is a decision that holds a `Curation`. Scans obey those that are not undone, so a correction
outlasts rescans and a change of distiller.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace

from ..distill.protocol import one_a_turn
from ..model import Correction, Critique, Curation, Proposal, ProposalChange
from ..store import Store
from .evidence import plain
from .history import History, history_of
from .queue import OFFLINE, REVIEWER, SAID_SINCE, delete, save


class Corrections:
    """The corrections that hold, ready for a scan to consult. A later one overrules an earlier one."""

    def __init__(self, history: History) -> None:
        self.all: list[Correction] = []
        """Oldest first."""
        self.touched: set[str] = set()
        """The proposals that the reviewer has worked on. No distiller withdraws them."""
        self.arranged: set[str] = set()
        """Those that the reviewer has put together or had reworded. They gain quotes, and lose none."""
        self.joined: dict[str, str] = {}
        """For each proposal that was joined to another, the one that holds its quotes now."""
        self.unrelated: defaultdict[str, set[str]] = defaultdict(set)
        """For each line of memory, the proposals that are not about it."""
        self._ruled_out: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for decision in history.active:
            if decision.curation:
                changed = {change.after.id for change in decision.curation.changes if change.after}
                self.touched |= changed
                self.arranged |= set() if decision.verb == "drop" else changed
                for correction in decision.curation.corrections:
                    self._learn(correction)

    def _learn(self, correction: Correction) -> None:
        self.all.append(correction)
        subject, other = correction.subject, correction.proposal
        ruled_out = self._ruled_out[subject]
        if correction.what == "joined":
            self.joined = {old: subject if new == other else new for old, new in self.joined.items()} | {other: subject}
            for proposals in self.unrelated.values():
                proposals.update([subject] if other in proposals else [])
            ruled_out |= self._ruled_out.pop(other, {})
        elif correction.what == "not-this-line" and other:
            self.unrelated[subject].add(other)
        for quote in correction.quotes:
            if correction.belongs:
                ruled_out.pop(quote.turn, None)
            else:
                ruled_out[quote.turn] = plain(quote.quote)

    def allowed(
        self, subjects: Iterable[str], critiques: Iterable[Critique], present: Iterable[Critique] = ()
    ) -> tuple[Critique, ...]:
        """The critiques that the reviewer has not taken from these proposals or lines.

        The very same words in another turn are kept out too, unless the reviewer has left them among the `present`.
        """
        ruled_out = {turn: words for name in subjects for turn, words in self._ruled_out.get(name, {}).items()}
        if not ruled_out:
            return tuple(critiques)
        held = {each.turn: plain(each.quote) for each in present}
        wordings = set(ruled_out.values()).difference(held.values())
        return tuple(
            each
            for each in critiques
            if each.turn in held or (each.turn not in ruled_out and plain(each.quote) not in wordings)
        )


def touched(store: Store) -> set[str]:
    """The ids of the proposals that the reviewer has judged or corrected."""
    history = history_of(store)
    return Corrections(history).touched.union(history.latest())


def with_evidence(proposal: Proposal, critiques: Iterable[Critique]) -> Proposal:
    """The proposal on other quotes, with the rank and the scope that follow from them."""
    evidence = one_a_turn(critiques)
    gain = _recurrence(evidence) / _recurrence(proposal.evidence)
    changed = replace(proposal, evidence=evidence, belief=round(min(1.0, proposal.belief * gain), 4))
    before, after = _projects(proposal.evidence), _projects(evidence)
    if proposal.subjects or not after:  # a replacement stands where its line does
        return changed
    if proposal.scope.startswith("path:") or (len(before) > 1) == (len(after) > 1):
        return replace(changed, project=after[0]) if proposal.project in set(before) - set(after) else changed
    return scoped_by_evidence(changed)


def with_fresh_why(proposal: Proposal) -> Proposal:
    """An offline `why` starts with the counts, so it must follow the quotes. A model's gives the cause."""
    if proposal.distiller not in (OFFLINE, REVIEWER) or not proposal.evidence:
        return proposal
    from ..distill.offline import word_quotes  # loads numpy

    return replace(proposal, why=word_quotes(proposal.evidence).why + SAID_SINCE * proposal.why.endswith(SAID_SINCE))


def scoped_by_evidence(proposal: Proposal) -> Proposal:
    """For the one project in which it was said, or else for the user."""
    projects = _projects(proposal.evidence)
    if not projects:
        return proposal
    if len(projects) == 1:
        return replace(proposal, scope="project", project=projects[0])
    return replace(
        proposal, scope="user", project=projects[0], kind="claude-md" if proposal.kind == "memory" else proposal.kind
    )


def _projects(evidence: Sequence[Critique]) -> list[str]:
    """Commonest first."""
    return [project for project, _ in Counter(each.project for each in evidence if each.project).most_common()]


def _recurrence(evidence: Sequence[Critique]) -> float:
    """Rises towards 1 with the number of sessions."""
    sessions = max(len({each.session or each.turn for each in evidence}), 1)
    return sessions / (sessions + 1.5)


def carry_out(store: Store, curation: Curation, *, backwards: bool = False) -> None:
    """Make a curation's changes, or take them back. What scans have added to the proposals since then stays."""
    changes = [ProposalChange(before=c.after, after=c.before) if backwards else c for c in curation.changes]
    with store.transaction():
        results, left_over = [], list[Critique]()
        for change in changes:
            named = change.after or change.before
            assert named, "forgetting removes a change that is left with neither"
            stored = store.proposals.get(named.id)
            if change.after:
                results.append(_rebased(change.before, change.after, stored))
            elif stored:
                gained = without(stored.evidence, named.evidence)
                delete(store, stored.id)
                if any(each.after for each in changes):
                    left_over += gained
                elif gained:
                    results.append(with_fresh_why(with_evidence(stored, gained)))
        if left_over:
            results[0] = with_fresh_why(with_evidence(results[0], (*results[0].evidence, *left_over)))
        save(store, *results)
        if backwards:
            store.relapses.put(*curation.relapses)
        else:
            store.relapses.remove(*(each.id for each in curation.relapses if each.id in store.relapses))


def _rebased(before: Proposal | None, after: Proposal, stored: Proposal | None) -> Proposal:
    """The change from `before` to `after`, made to the proposal as it is stored now."""
    if stored is None or stored == before:
        return after
    before = before or replace(stored, evidence=())
    unchanged = (each.name for each in fields(Proposal) if getattr(stored, each.name) == getattr(before, each.name))
    kept = without(stored.evidence, without(before.evidence, after.evidence))
    evidence = one_a_turn((*kept, *without(after.evidence, before.evidence)))
    rebased = replace(stored, **{name: getattr(after, name) for name in unchanged})
    rebased = with_evidence(replace(rebased, evidence=after.evidence), evidence or after.evidence)
    return rebased if rebased.evidence == after.evidence else with_fresh_why(rebased)


def without(critiques: Iterable[Critique], others: Iterable[Critique]) -> tuple[Critique, ...]:
    """The critiques from turns that none of the others quotes."""
    turns = {each.turn for each in others}
    return tuple(each for each in critiques if each.turn not in turns)


def shown_to_model(history: History, may_send: Callable[[str], bool]) -> list[Correction]:
    """The corrections that hold, oldest first, without any that concerns a project whose words must not be sent."""
    shown: list[Correction] = []
    for curation in filter(None, (decision.curation for decision in history.active)):
        quotes = [quote for each in curation.corrections for quote in each.quotes]
        quotes += (quote for each in curation.proposals for quote in each.evidence)
        if all(map(may_send, {each.project for each in quotes} | {each.project for each in curation.proposals})):
            shown += curation.corrections
    return shown
