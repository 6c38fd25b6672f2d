"""Taking words out of every table, and off the disk."""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ..funnel import SESSIONS
from ..govern import agent_writes
from ..meaning import terms
from ..model import Critique, Proposal, RuleChange, Turn, Wordings
from ..sources.runs import RunReader, run_log
from ..store import Store
from .records import NOTED

GONE = "(forgotten)"


@dataclass(frozen=True, slots=True, kw_only=True)
class Forgotten:
    """What `forget` removed."""

    project: str = ""
    session: str = ""
    turns: int = 0
    quotes: int = 0
    proposals: int = 0
    copies: int = 0
    """Copies of the store, from before a repair or a migration, that were deleted."""
    rules: tuple[str, ...] = ()
    """The ids of rules that lost quotes. Their approved text stays until they are retired."""


def erase(store: Store, projects: Collection[str] = (), session: str = "") -> Forgotten:
    """Remove all that was said in these projects, or in this session. The caller keeps distillers out meanwhile."""
    noted, counted = store.shelf(NOTED), store.shelf(SESSIONS)
    with store.transaction():
        ended = [each for each in counted.all() if each.project in projects or (session and each.id == session)]
        unplaced = {each.id for each in ended}  # a list of prompts may not know a turn's project

        def hit(said: Turn | Critique) -> bool:
            if session:
                return said.session == session
            return said.project in projects if said.project else said.session in unplaced

        said = {turn.id: turn.text for turn in store.turns.all() if hit(turn)}
        store.turns.remove(*said)
        noted.remove(*(note.id for note in noted.all() if hit(note.critique)))
        store.relapses.remove(*(relapse.id for relapse in store.relapses.all() if hit(relapse.critique)))
        counted.remove(*unplaced)
        touched = [each for each in store.proposals.all() if any(map(hit, each.evidence)) or each.project in projects]
        left = {proposal.id: _without(proposal, hit, said) for proposal in touched}
        store.proposals.put(*filter(None, left.values()))
        store.proposals.remove(*(name for name, proposal in left.items() if proposal is None))
        _drop_undone_rules(store, {name for name, proposal in left.items() if proposal is None})
        _scrub_verdicts(store, left)
        for project in projects:
            agent_writes.forget(store, project)
        for run in (each for each in ended if each.agent == RunReader.agent):
            run_log(store.folder, Path(run.id).name).unlink(missing_ok=True)
    store.compact()
    backed = (rule for rule in store.rules.all() if not left.keys().isdisjoint(rule.proposals))
    return Forgotten(
        turns=len(said),
        quotes=sum(hit(critique) for proposal in touched for critique in proposal.evidence),
        proposals=sum(proposal is None for proposal in left.values()),
        copies=_delete_copies(store.copies(), [*projects, session, *unplaced, *said.values()]),
        rules=tuple(rule.id for rule in backed if rule.status != "retired"),
    )


def _without(proposal: Proposal, hit: Callable[[Critique], bool], said: dict[str, str]) -> Proposal | None:
    """The proposal on its other evidence alone. A wording may have been cut from the very words that are to go."""
    kept = tuple(critique for critique in proposal.evidence if not hit(critique))
    if not kept:
        return None
    lost = [critique for critique in proposal.evidence if hit(critique)]
    private = _terms(text for each in lost for text in (each.quote, each.before, said.get(each.turn, "")))
    private -= _terms(text for each in kept for text in (each.quote, each.before))
    private -= _terms(line.text for line in proposal.subjects)

    def clean(text: str, otherwise: str = "") -> str:
        return text if private.isdisjoint(terms(text)) else otherwise

    a, b, c = (clean(proposal.wordings[choice]) for choice in ("a", "b", "c"))
    spare = b or a or kept[-1].quote
    projects = [critique.project for critique in kept]
    moved = proposal.project in {critique.project for critique in lost} - set(projects)
    return replace(
        proposal,
        evidence=kept,
        wordings=Wordings(a or spare, b or spare, c or spare),
        why=clean(proposal.why),
        how=clean(proposal.how),
        project=projects[-1] if moved else proposal.project,
    )


def _terms(texts: Iterable[str]) -> set[str]:
    return {term for text in texts for term in terms(text)}


def _drop_undone_rules(store: Store, gone: set[str]) -> None:
    """A rule that was accepted and then undone lives on in the decisions alone, where nobody could retire it."""

    def is_undone(change: RuleChange) -> bool:
        rule = change.after or change.before
        return rule is not None and rule.id not in store.rules and not gone.isdisjoint(rule.proposals)

    for decision in store.decisions.all():
        if any(map(is_undone, decision.changes)):
            changes = tuple(change for change in decision.changes if not is_undone(change))
            verdicts = tuple(verdict for verdict in decision.verdicts if verdict.proposal not in gone)
            store.decisions.put(replace(decision, changes=changes, verdicts=verdicts))


def _scrub_verdicts(store: Store, left: dict[str, Proposal | None]) -> None:
    """Only forgetting rewrites a decision. A verdict holds the wordings that were offered."""
    for decision in store.decisions.all():
        verdicts = []
        for verdict in decision.verdicts:
            if proposal := left.get(verdict.proposal):
                verdict = replace(verdict, offered=proposal.wordings)
            elif verdict.proposal in left:
                verdict = replace(verdict, offered=Wordings(*[verdict.text or GONE] * 3), reason="")
            verdicts.append(verdict)
        if tuple(verdicts) != decision.verdicts:
            store.decisions.put(replace(decision, verdicts=tuple(verdicts)))


def _delete_copies(copies: list[Path], traces: list[str]) -> int:
    """A copy is damaged or in an old format, so it cannot be edited. One that bears any trace goes whole."""
    spelt = [json.dumps(trace[:80])[1:-1].encode() for trace in traces if trace]
    deleted = 0
    for copy in copies:
        content = copy.read_bytes()
        if not copy.name.startswith("writes") and any(trace in content for trace in spelt):
            copy.unlink()
            deleted += 1
    return deleted
