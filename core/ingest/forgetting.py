"""Taking a project's or a session's words out of the store, and off the disk."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from .. import clock
from ..errors import InputError, NotFoundError
from ..funnel import SESSIONS, sessions
from ..govern import agent_writes
from ..meaning import terms
from ..model import Critique, Proposal, Turn, Wordings
from ..names import digest
from ..projects import project_of
from ..review import Review
from ..store import Store
from .arrivals import tombstone_id
from .distilling import one_at_a_time
from .records import (
    BOOKMARKS,
    EXCLUDED,
    INTAKES,
    MODEL,
    NOTED,
    OFFLINE,
    RECEIPTS,
    TOMBSTONES,
    Tombstone,
    get_flag,
    set_flag,
)  # fmt: skip

GONE = "(forgotten)"

_Doomed = Callable[[str, str], bool]
"""Given a project and a session."""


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


def find_forgettable(review: Review, project: str = "", session: str = "") -> tuple[str, str]:
    """The full name of a project, given by its path or its folder's name, or of a session, given by its start."""
    if bool(project) == bool(session):
        raise InputError("Name one thing to forget: a project with --project, or a session with --session.")
    store = review.store
    if session:
        known = {each.id for each in sessions(store)}
        known |= {critique.session for proposal in store.proposals.all() for critique in proposal.evidence}
        found = {session} & known or {name for name in known if name.startswith(session)}
        return "", _the_one(found, "session", session)
    known = _projects(store)
    path = review.config.places.expand(project).absolute()
    found = {str(path)} & known or {name for name in known if project in (name, PurePath(name).name)}
    if not found and path.is_dir():
        found = {project_of(str(path.resolve()))} & known
    return _the_one(found, "project", project), ""


def forget(review: Review, project: str = "", session: str = "") -> Forgotten:
    """Remove the stored words of a project or a session for good. Logs and memory files are not touched.

    What was said there up to now is never stored again. To keep later words out too, exclude the project.
    """
    project, session = find_forgettable(review, project, session)
    store = review.store
    name = tombstone_id("project", project) if project else tombstone_id("session", session)
    # A distiller that is under way would put its quotes back.
    with one_at_a_time(store, OFFLINE), one_at_a_time(store, MODEL):
        store.shelf(TOMBSTONES).put(Tombstone(id=name, time=clock.now()))
        done = _erase(store, lambda at, within: at == project if project else within == session, project or session)
    return replace(done, project=project, session=session)


def honour_exclusions(review: Review) -> None:
    """When the exclusions change, erase what they now rule out, and have the logs read again for what they let in."""
    store, config = review.store, review.config
    state = digest(*config.exclude) if config.exclude else ""
    if get_flag(store, EXCLUDED) == state:
        return
    with one_at_a_time(store, OFFLINE), one_at_a_time(store, MODEL):
        intakes, receipts, marks = store.shelf(INTAKES), store.shelf(RECEIPTS), store.shelf(BOOKMARKS)
        if excluded := set(filter(config.excludes, _projects(store))):
            _erase(store, lambda project, _: project in excluded, *excluded)
        with store.transaction():
            undone = [intake for intake in intakes.all() if intake.project in excluded]
            turns = {turn for intake in undone for turn in intake.turns}
            intakes.remove(*(intake.id for intake in undone))
            for receipt in receipts.all() if turns else ():
                receipts.put(replace(receipt, turns=tuple(turn for turn in receipt.turns if turn not in turns)))
            marks.remove(*marks.ids())
            set_flag(store, EXCLUDED, state)


def _projects(store: Store) -> set[str]:
    named = {intake.project for intake in store.shelf(INTAKES).all()} | {each.project for each in sessions(store)}
    return named.union(proposal.project for proposal in store.proposals.all()) - {""}


def _the_one(found: set[str], what: str, given: str) -> str:
    if not found:
        raise NotFoundError(f"Nothing is stored of a {what} `{given}`. `saidonce forget --list` shows what there is.")
    if len(found) > 1:
        raise InputError(f"`{given}` fits several {what}s: {', '.join(sorted(found)[:5])}. Give it in full.")
    return found.pop()


def _erase(store: Store, doomed: _Doomed, *names: str) -> Forgotten:
    def hit(said: Turn | Critique) -> bool:
        return doomed(said.project, said.session)

    noted, counted = store.shelf(NOTED), store.shelf(SESSIONS)
    with store.transaction():
        turns = list(filter(hit, store.turns.all()))
        store.turns.remove(*(turn.id for turn in turns))
        noted.remove(*(note.id for note in noted.all() if hit(note.critique)))
        store.relapses.remove(*(relapse.id for relapse in store.relapses.all() if hit(relapse.critique)))
        counted.remove(*(session.id for session in counted.all() if doomed(session.project, session.id)))
        said = {turn.id: turn.text for turn in turns}
        touched = [each for each in store.proposals.all() if any(map(hit, each.evidence)) or doomed(each.project, "")]
        left = {proposal.id: _without(proposal, hit, said) for proposal in touched}
        store.proposals.put(*filter(None, left.values()))
        store.proposals.remove(*(name for name, proposal in left.items() if proposal is None))
        _scrub_verdicts(store, left)
        for name in names:
            agent_writes.forget(store, name)
        rules = [rule for rule in store.rules.all() if not left.keys().isdisjoint(rule.proposals)]
    store.compact()
    return Forgotten(
        turns=len(turns),
        quotes=sum(hit(critique) for proposal in touched for critique in proposal.evidence),
        proposals=sum(proposal is None for proposal in left.values()),
        copies=_delete_copies(store.copies(), [*names, *{turn.session for turn in turns}, *said.values()]),
        rules=tuple(rule.id for rule in rules if rule.status != "retired"),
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


def _scrub_verdicts(store: Store, left: dict[str, Proposal | None]) -> None:
    """The one case in which a decision is rewritten: it holds the wordings that were offered."""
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
