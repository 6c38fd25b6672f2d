"""Merging a distiller's findings into the stored proposals, so that ids, evidence and better wordings survive."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

from .. import clock
from ..distill.protocol import Findings
from ..model import Critique, Decision, MemoryLine, Proposal, Rule, Verdict
from ..projects import same_project
from ..store import Store
from .corrections import Corrections, with_evidence, with_fresh_why, without
from .evidence import EvidenceIndex, pool
from .history import History, history_of
from .queue import MODEL, OFFLINE, save, withdraw
from .relapses import REOPEN_AFTER, Relapses, line_of, reopening


class Merger:
    """Takes the findings of one run, step by step. `read_by_model` gives the ids of the turns that a model has read."""

    def __init__(
        self, store: Store, distiller: str, memory: Sequence[MemoryLine], read_by_model: Callable[[], set[str]]
    ) -> None:
        self._store = store
        self._distiller = distiller
        self._lines = {line.id: line for line in reversed(memory)}
        self.stored_ids: dict[str, str] = {}
        """The stored id of each proposal of this run, by the id that the distiller gave it."""
        self._index: EvidenceIndex | None = None
        self._read_by_model = cache(read_by_model)
        self._decided: set[str] = set()
        self._corrections = Corrections(History((), (), {}))
        self._accepted: dict[str, tuple[Decision, Verdict]] = {}
        self._complaints: defaultdict[str, list[Critique]] = defaultdict(list)
        self.new: dict[str, None] = {}
        self.grown: dict[str, None] = {}
        self.relapses = 0

    def merge(self, findings: Findings) -> None:
        """Store the proposals and relapses of one step. Call it inside a transaction."""
        history = history_of(self._store)
        latest, self._corrections = history.latest(), Corrections(history)
        self._decided = set(latest)
        self._accepted = {name: word for name, word in latest.items() if word[0].verb == "accept"}
        self._index = None
        self._read_by_model.cache_clear()
        self._complaints.clear()
        self.stored_ids |= {each.id: each.id for each in findings.proposals if each.id in self._store.proposals}
        replacements = {}
        for proposal in findings.proposals:
            answered = self.stored_ids.get(proposal.id) in self._accepted
            arranged = self._arranged_counterpart(proposal)
            if arranged and not (proposal.relation == arranged.relation == "ignored" and not answered):
                self._save(proposal, arranged)
            elif proposal.relation == "ignored" and proposal.subjects and not answered:
                line = proposal.subjects[0]
                self._lines.setdefault(line.id, line)
                self._complaints[line.id] += proposal.evidence
                replacements[line.id] = proposal
            else:
                self._save(proposal, self._counterpart(proposal))
        for name, critique in findings.relapses:
            self._complaints[name].append(critique)
        for name in list(self._complaints):
            self._record_complaints(name, replacements.get(name))
        found = {self.stored_ids.get(proposal.id) for proposal in findings.proposals}
        self._withdraw({self.stored_ids.get(name, name) for name in findings.withdrawn} - found)

    def _all_overlapping(self, proposal: Proposal) -> list[str]:
        self._index = self._index or EvidenceIndex(self._store.proposals.all())
        return self._index.overlapping(proposal)

    def _arranged_counterpart(self, proposal: Proposal) -> Proposal | None:
        """The reviewer's own grouping of these quotes. It takes in as many of a run's proposals as it covers."""
        corrections, name = self._corrections, self.stored_ids.get(proposal.id, proposal.id)
        if corrections.arranged and name not in self._store.proposals:
            name = corrections.joined.get(name) or next(iter(self._all_overlapping(proposal)), "")
        return self._store.proposals.get(name) if name in corrections.arranged else None

    def _overlapping(self, proposal: Proposal) -> list[Proposal]:
        """Stored proposals with the same quotes, other than those that this run holds to be different lessons."""
        taken = set(self.stored_ids.values())
        return self._store.proposals.many(name for name in self._all_overlapping(proposal) if name not in taken)

    def _counterpart(self, proposal: Proposal) -> Proposal | None:
        """The stored proposal that this one continues. One that was judged comes first, so a verdict stays put."""
        if stored := self._store.proposals.get(self.stored_ids.get(proposal.id, proposal.id)):
            return stored
        overlapping = self._overlapping(proposal)
        return next((each for each in overlapping if each.id in self._decided), overlapping[0] if overlapping else None)

    def _save(self, proposal: Proposal, stored: Proposal | None) -> None:
        self.stored_ids[proposal.id] = stored.id if stored else proposal.id
        if stored is None:
            kept = replace(proposal, evidence=pool(proposal.evidence), created=proposal.created or clock.now())
        elif stored.id in self._accepted:
            self._add_to_accepted(stored, self._corrections.allowed([stored.id], proposal.evidence, stored.evidence))
            return
        elif stored.id in self._corrections.arranged:
            kept = self._added_to_arranged(stored, self._without_overruled(proposal, stored))
        else:
            judged = stored.id in self._decided
            kept = _updated(
                stored if judged else self._without_overruled(stored, proposal),
                self._without_overruled(proposal, stored),
            )
        if kept.distiller != OFFLINE:
            kept = self._absorb_doubles(kept)
        if self._corrections.touched:
            names = [stored.id] if stored else self._all_overlapping(kept)
            allowed = self._corrections.allowed(names, kept.evidence, stored.evidence if stored else ())
            if not allowed:
                return
            if allowed != kept.evidence:  # new offline words may have been cut from a quote that is not allowed
                kept = with_fresh_why(with_evidence(stored if stored and kept.distiller == OFFLINE else kept, allowed))
        if stored is None:
            self.new[kept.id] = None
        elif kept.occurrences > stored.occurrences and kept.id not in self.new:
            self.grown[kept.id] = None
        save(self._store, kept)

    def _added_to_arranged(self, stored: Proposal, found: Proposal) -> Proposal:
        """It keeps its quotes and its words. Only a model that found just this lesson may replace offline words."""
        allowed = self._corrections.allowed([stored.id], found.evidence, stored.evidence)
        kept = with_evidence(stored, (*stored.evidence, *without(pool(stored.evidence, allowed), stored.evidence)))
        agrees = allowed == found.evidence and not without(stored.evidence, allowed)
        if agrees and found.distiller == MODEL != stored.distiller and found.subjects == stored.subjects:
            belief = max(found.belief, kept.belief)
            return replace(found, id=stored.id, created=stored.created, evidence=kept.evidence, belief=belief)
        return stored if kept.evidence == stored.evidence else with_fresh_why(kept)

    def _absorb_doubles(self, proposal: Proposal) -> Proposal:
        """Take over the offline distiller's other proposals for the same lesson, which would now be doubles."""
        quoted = {critique.turn for critique in proposal.evidence}
        doubles = [
            other
            for other in self._overlapping(proposal)
            if other.distiller == OFFLINE
            and other.id not in self._decided
            and other.id not in self._corrections.touched
            and other.relation in ("new", proposal.relation)
            and 2 * sum(critique.turn in quoted for critique in other.evidence) > other.occurrences
        ]
        withdraw(self._store, *(other.id for other in doubles))
        return replace(
            proposal,
            evidence=pool(proposal.evidence, *(self._without_overruled(each, proposal).evidence for each in doubles)),
        )

    def _without_overruled(self, proposal: Proposal, joining: Proposal) -> Proposal:
        """An offline proposal that joins a model's loses its quotes of turns that the model has read."""
        if proposal.distiller != OFFLINE or joining.distiller != MODEL:
            return proposal
        unread = (critique for critique in proposal.evidence if critique.turn not in self._read_by_model())
        return replace(proposal, evidence=tuple(unread))

    def _add_to_accepted(self, accepted: Proposal, evidence: Iterable[Critique]) -> None:
        """New evidence for an accepted proposal is a complaint about its rule and is recorded as one."""
        quoted = {critique.turn for critique in accepted.evidence}
        new = [critique for critique in evidence if critique.turn not in quoted]
        if not new:
            return
        self.grown[accepted.id] = None
        rules = [rule for rule in self._store.rules.all() if accepted.id in rule.proposals and rule.status != "retired"]
        if rules and rules[0].kind != "skill":  # asking for a routine again is no complaint
            for critique in new:  # a lesson of several projects has a rule in each
                own = (rule for rule in rules if same_project(rule.project, critique.project))
                self._complaints[next(own, rules[0]).id].append(critique)
        else:
            save(self._store, replace(accepted, evidence=pool(accepted.evidence, new)))

    def _record_complaints(self, name: str, offered: Proposal | None) -> None:
        """Record the relapses of one line, and bring it back to the queue if they call for that."""
        rule = self._store.rules.get(name)
        line = self._lines.get(name) or (line_of(rule) if rule else None)
        if line is None:
            return
        relapses = Relapses(self._store, self._accepted)
        new, evidence = relapses.record(line, self._true_complaints(line, rule))
        self.relapses += len(new)
        stored = relapses.reopened(line)
        if not evidence or (stored is None and len(evidence) < REOPEN_AFTER):
            return
        proposal = reopening(line, evidence, offered or stored)
        if stored is None and rule is None:
            # The user may have written by hand what a waiting proposal asked for.
            stored = self._counterpart(replace(proposal, id=offered.id) if offered else proposal)
        self._save(proposal, stored)
        if offered:
            self.stored_ids[offered.id] = self.stored_ids[proposal.id]

    def _true_complaints(self, line: MemoryLine, rule: Rule | None) -> Sequence[Critique]:
        """Without what the reviewer took off this line, or what teaches a proposal that is not about it."""
        corrections, complaints = self._corrections, self._complaints[line.id]
        if not corrections.all:
            return complaints
        behind = self._store.proposals.many(rule.proposals if rule else ())
        present = [each for proposal in behind for each in proposal.evidence]
        present += (relapse.critique for relapse in self._store.relapses.where(line=line.id))
        others = self._store.proposals.many(corrections.unrelated[line.id])
        complaints = list(without(complaints, (each for proposal in others for each in proposal.evidence)))
        return corrections.allowed([line.id, *(each.id for each in behind)], complaints, present)

    def _withdraw(self, names: set[str]) -> None:
        own = [
            proposal.id
            for proposal in self._store.proposals.many(names - self._corrections.touched)
            if proposal.distiller == self._distiller
            and not (proposal.relation == "ignored" and any(line.id in self._lines for line in proposal.subjects))
        ]
        for name in withdraw(self._store, *own):
            self.new.pop(name, None)
            self.grown.pop(name, None)


def _updated(stored: Proposal, found: Proposal) -> Proposal:
    """The stored id with all the evidence. The offline distiller's words never replace a model's or a person's."""
    found = replace(found, check=stored.check or found.check)  # the reviewer may have given it exceptions
    if found.distiller == OFFLINE != stored.distiller:
        kept = replace(stored, evidence=pool(stored.evidence, found.evidence))
        if found.relation == "ignored" != stored.relation:
            return replace(kept, action=found.action, relation=found.relation, subjects=found.subjects)
        return kept
    return replace(found, id=stored.id, created=stored.created, evidence=pool(found.evidence, stored.evidence))
