"""Keeping what a distiller finds, so that ids, evidence and better wordings survive."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from .. import clock
from ..distill.protocol import Findings
from ..ids import fresh_id
from ..ingest.tables import MODEL, NOTED, OFFLINE, RECEIPTS, Receipt, turns_read_by
from ..model import Critique, Decision, MemoryLine, Proposal, Verdict
from ..store import Store
from ..store.sessions import SESSIONS
from .evidence import EvidenceIndex, pool
from .history import history_of
from .relapses import REOPEN_AFTER, Relapses, line_of, reopening

SURE = 0.5
"""The score from which a noted clause counts as a critique, though it backs no proposal yet."""


class Keeper:
    """Stores the findings of one run, step by step, and counts what they added."""

    def __init__(self, store: Store, distiller: str, memory: Sequence[MemoryLine]) -> None:
        self._store = store
        self._distiller = distiller
        self._lines = {line.id: line for line in reversed(memory)}
        self._names: dict[str, str] = {}
        """The stored id of each proposal of this run, by the id that the distiller gave it."""
        self._index: EvidenceIndex | None = None
        self._read_by_model: set[str] | None = None
        self._decided: set[str] = set()
        self._accepted: dict[str, tuple[Decision, Verdict]] = {}
        self._complaints: defaultdict[str, list[Critique]] = defaultdict(list)
        self.read: set[str] = set()
        self.new: dict[str, None] = {}
        self.grown: dict[str, None] = {}
        self.critiques: set[str] = set()
        """The turns that this run found a critique in."""
        self.relapses = 0

    def keep(self, findings: Findings) -> None:
        # One transaction would commit the receipt's journal first, and a crash just then would lose the proposals.
        with self._store.locked():
            with self._store.transaction():
                if findings.proposals or findings.relapses or findings.withdrawn:
                    self._keep_proposals(findings)
                self._count(findings)
            with self._store.transaction():
                self._keep_receipt(findings)
        self.read.update(findings.read)

    def _keep_receipt(self, findings: Findings) -> None:
        notes = (replace(note, group=self._names.get(note.group, note.group)) for note in findings.noted)
        self._store.table(NOTED).put(*notes)
        if findings.read:
            self._store.table(RECEIPTS).put(Receipt(id=fresh_id(), distiller=self._distiller, turns=findings.read))

    def _keep_proposals(self, findings: Findings) -> None:
        latest = history_of(self._store).latest()
        self._decided = set(latest)
        self._accepted = {name: word for name, word in latest.items() if word[0].verb == "accept"}
        self._index = self._read_by_model = None
        self._complaints.clear()
        self._names |= {each.id: each.id for each in findings.proposals if each.id in self._store.proposals}
        offered = {}
        for proposal in findings.proposals:
            answered = self._names.get(proposal.id) in self._accepted
            if proposal.relation == "ignored" and proposal.subjects and not answered:
                line = proposal.subjects[0]
                self._lines.setdefault(line.id, line)
                self._complaints[line.id] += proposal.evidence
                offered[line.id] = proposal
            else:
                self._settle(proposal, self._counterpart(proposal))
        for name, critique in findings.relapses:
            self._complaints[name].append(critique)
        for name in list(self._complaints):
            self._hear(name, offered.get(name))
        standing = {self._names.get(proposal.id) for proposal in findings.proposals}
        self._withdraw({self._names.get(name, name) for name in findings.withdrawn} - standing)

    def _kin(self, proposal: Proposal) -> list[Proposal]:
        """Stored proposals with the same quotes, other than those that this run holds to be different lessons."""
        self._index = self._index or EvidenceIndex(self._store.proposals.all())
        taken = set(self._names.values())
        return self._store.proposals.many(name for name in self._index.kin(proposal) if name not in taken)

    def _counterpart(self, proposal: Proposal) -> Proposal | None:
        """The stored proposal that this one continues. One that was judged comes first, so a verdict stays put."""
        if stored := self._store.proposals.get(self._names.get(proposal.id, proposal.id)):
            return stored
        kin = self._kin(proposal)
        return next((each for each in kin if each.id in self._decided), kin[0] if kin else None)

    def _settle(self, proposal: Proposal, stored: Proposal | None) -> None:
        self._names[proposal.id] = stored.id if stored else proposal.id
        if stored is None:
            kept = replace(proposal, evidence=pool(proposal.evidence), created=proposal.created or clock.now())
            self.new[kept.id] = None
        elif stored.id in self._accepted:
            self._gather(stored, proposal.evidence)
            return
        else:
            judged = stored.id in self._decided
            kept = _continued(stored if judged else self._vetted(stored, proposal), self._vetted(proposal, stored))
        if kept.distiller != OFFLINE:
            kept = self._absorb(kept)
        if stored and kept.occurrences > stored.occurrences and kept.id not in self.new:
            self.grown[kept.id] = None
        self._store.proposals.put(kept)

    def _absorb(self, proposal: Proposal) -> Proposal:
        """Take over the offline distiller's other proposals for the same lesson, which would now be doubles."""
        quoted = {critique.turn for critique in proposal.evidence}
        doubles = [
            other
            for other in self._kin(proposal)
            if other.distiller == OFFLINE
            and other.id not in self._decided
            and other.relation in ("new", proposal.relation)
            and 2 * sum(critique.turn in quoted for critique in other.evidence) > other.occurrences
        ]
        self._store.proposals.remove(*(other.id for other in doubles))
        return replace(
            proposal, evidence=pool(proposal.evidence, *(self._vetted(each, proposal).evidence for each in doubles))
        )

    def _vetted(self, proposal: Proposal, joining: Proposal) -> Proposal:
        """An offline proposal that joins a model's, without the quotes from turns that the model has read."""
        if proposal.distiller != OFFLINE or joining.distiller != MODEL:
            return proposal
        if self._read_by_model is None:
            self._read_by_model = turns_read_by(self._store, MODEL)
        unread = (critique for critique in proposal.evidence if critique.turn not in self._read_by_model)
        return replace(proposal, evidence=tuple(unread))

    def _gather(self, accepted: Proposal, evidence: Iterable[Critique]) -> None:
        """New evidence for an accepted proposal is a complaint about its rule, which `_hear` adds to it."""
        quoted = {critique.turn for critique in accepted.evidence}
        new = [critique for critique in evidence if critique.turn not in quoted]
        if not new:
            return
        self.grown[accepted.id] = None
        rules = [rule for rule in self._store.rules.all() if accepted.id in rule.proposals and rule.status != "retired"]
        if rules:
            self._complaints[rules[0].id] += new
        else:
            self._store.proposals.put(replace(accepted, evidence=pool(accepted.evidence, new)))

    def _hear(self, name: str, offered: Proposal | None) -> None:
        """Record the relapses of one line, and bring it back to the queue if they call for that."""
        rule = self._store.rules.get(name)
        line = self._lines.get(name) or (line_of(rule) if rule else None)
        if line is None:
            return
        relapses = Relapses(self._store, self._accepted)
        new, evidence = relapses.record(line, self._complaints[name])
        self.relapses += len(new)
        stored = relapses.reopened(line)
        if not evidence or (stored is None and len(evidence) < REOPEN_AFTER):
            return
        proposal = reopening(line, evidence, offered or stored)
        if stored is None and rule is None:
            # The user may have written by hand what a waiting proposal asked for.
            stored = self._counterpart(replace(proposal, id=offered.id) if offered else proposal)
        self._settle(proposal, stored)
        if offered:
            self._names[offered.id] = self._names[proposal.id]

    def _withdraw(self, names: set[str]) -> None:
        withdrawn = [
            proposal.id
            for proposal in self._store.proposals.many(names - self._decided)
            if proposal.distiller == self._distiller
            and not (proposal.relation == "ignored" and any(line.id in self._lines for line in proposal.subjects))
        ]
        self._store.proposals.remove(*withdrawn)
        for name in withdrawn:
            self.new.pop(name, None)
            self.grown.pop(name, None)

    def _count(self, findings: Findings) -> None:
        critiques = [critique for proposal in findings.proposals for critique in proposal.evidence]
        critiques += (critique for _, critique in findings.relapses)
        critiques += (note.critique for note in findings.noted if note.score >= SURE)
        by_session = defaultdict(list)
        for critique in critiques:
            by_session[critique.session].append(critique)
        table = self._store.table(SESSIONS)
        for session in table.many(by_session):
            found = {each.turn: each.signal for each in by_session[session.id] if each.turn not in session.critiques}
            if found:
                table.put(replace(session, critiques=session.critiques | found))
                self.critiques.update(found)
        # Those that the other distiller had found count too, if this run read them.
        self.critiques.update(self.read.union(findings.read).intersection(each.turn for each in critiques))


def _continued(stored: Proposal, found: Proposal) -> Proposal:
    """The stored id with all the evidence. The offline distiller's words never replace a model's or a person's."""
    if found.distiller == OFFLINE != stored.distiller:
        kept = replace(stored, evidence=pool(stored.evidence, found.evidence))
        if found.relation == "ignored" != stored.relation:
            return replace(kept, action=found.action, relation=found.relation, subjects=found.subjects)
        return kept
    return replace(found, id=stored.id, created=stored.created, evidence=pool(found.evidence, stored.evidence))
