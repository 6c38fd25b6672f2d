"""Relapses: critiques that repeat what memory says. Enough of them bring the rule back as a proposal."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..distill.sharpen import sharpened
from ..ids import digest
from ..model import Critique, Decision, MemoryLine, Proposal, Relapse, Rule, Verdict
from ..store import Store
from .evidence import pool
from .queue import OFFLINE, save, withdraw

REOPEN_AFTER = 2
"""Critiques since a line was last worded that bring it back to the queue."""
_ALWAYS = "0"
"""Sorts before any time. Nobody knows when a line that began as hand-written was first there."""


class Relapses:
    """Records relapses, inside one transaction. `accepted` gives the verdict on each accepted proposal."""

    def __init__(self, store: Store, accepted: Mapping[str, tuple[Decision, Verdict]]) -> None:
        self._store = store
        self._accepted = accepted

    def record(self, line: MemoryLine, critiques: Iterable[Critique]) -> tuple[list[Relapse], tuple[Critique, ...]]:
        """Store the true relapses. Returns the new ones, and all critiques since the line was last worded."""
        rule = self._store.rules.get(line.rule or line.id)
        if rule is None or (rule.status == "retired" and not line.rule):
            later = pool(critiques)
            return self._store_new(line, later), pool(later, self._stored(line))
        behind = self._store.proposals.many(rule.proposals)
        known = {critique.turn for proposal in behind for critique in proposal.evidence}
        fresh = [critique for critique in pool(critiques) if critique.turn not in known]
        if behind and fresh:
            save(self._store, replace(behind[-1], evidence=pool(behind[-1].evidence, fresh)))
        written = _written(rule)
        if not written:
            return [], ()
        later = tuple(critique for critique in fresh if critique.time > written)
        new = self._store_new(line, later)
        if rule.status != "applied":
            return new, ()  # a change to it already waits to be written
        verdicts = [(proposal, *self._accepted[proposal.id]) for proposal in behind if proposal.id in self._accepted]
        worded = max([written, *(each.time for each in rule.versions), *(decision.time for _, decision, _ in verdicts)])
        # Times alone would not do: a log from another machine may run ahead of our clock.
        answered = {each.turn for proposal, _, verdict in verdicts for each in proposal.evidence[: verdict.occurrences]}
        since = pool(later, self._stored(line), *(proposal.evidence for proposal in behind))
        return new, tuple(critique for critique in since if critique.time > worded and critique.turn not in answered)

    def reopened(self, line: MemoryLine) -> Proposal | None:
        """The proposal by which the line has already come back."""
        for proposal in self._store.proposals.all():
            waits = proposal.relation == "ignored" and proposal.id not in self._accepted
            if waits and any(subject.id == line.id for subject in proposal.subjects):
                return proposal
        return None

    def _stored(self, line: MemoryLine) -> list[Critique]:
        return [relapse.critique for relapse in self._store.relapses.all() if relapse.line == line.id]

    def _store_new(self, line: MemoryLine, critiques: Iterable[Critique]) -> list[Relapse]:
        relapses = (
            Relapse(id=digest(line.id, critique.turn), line=line.id, critique=critique)
            for critique in critiques
            if reaches(line, critique)
        )
        new = [relapse for relapse in relapses if relapse.id not in self._store.relapses]
        self._store.relapses.put(*new)
        return new


def drop_answered(store: Store) -> None:
    """Take back the unjudged proposals about an ignored rule that the user has since reworded or retired."""

    def answered() -> list[str]:
        return [
            proposal.id
            for proposal in store.proposals.all()
            for line in (proposal.subjects if proposal.relation == "ignored" else ())
            if (rule := store.rules.get(line.id)) and proposal.id not in rule.proposals
            if rule.status == "retired" or any(version.time > proposal.created for version in rule.versions)
        ]

    if answered():
        with store.transaction():
            withdraw(store, *answered())


def reaches(line: MemoryLine, critique: Critique) -> bool:
    """Whether the agent that was criticised had the line before it. If not, the line was not ignored but misplaced."""
    return line.applies_to(critique.project, critique.folder)


def reopening(line: MemoryLine, evidence: Sequence[Critique], offered: Proposal | None) -> Proposal:
    """A proposal to replace the line: in the words on offer if there are any, else the line put more firmly."""
    proposal = offered or Proposal(
        id="",
        wordings=sharpened(line.text),
        origin=evidence[0].origin,
        distiller=OFFLINE,
        why="Memory already says this, yet it had to be said again.",
        scope=line.scope,
        project=line.project,
        section=line.section,
        belief=0.8,
    )
    return replace(
        proposal,
        id=digest("ignored", line.id, evidence[0].turn, length=8),
        action="replace",
        relation="ignored",
        subjects=(line,),
        evidence=tuple(evidence),
        scope=line.scope,
        project=line.project or proposal.project,
    )


def line_of(rule: Rule) -> MemoryLine:
    """A rule as memory, for when its files have not been read."""
    place = rule.placements[0] if rule.placements else None
    line = MemoryLine(id=rule.id, rule=rule.id, text=rule.text, scope=rule.scope, project=rule.project)
    return replace(line, file=place.file, section=place.section, form=place.form) if place else line


def _written(rule: Rule) -> str:
    """When the rule first stood in a file, or "" if it stands in none."""
    places = [place for place in rule.placements if rule.status == "applied" or place.text == rule.text]
    if rule.status == "retired" or not places:
        return ""
    return min(place.time or _ALWAYS for place in places)
