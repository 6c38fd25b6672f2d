"""Taking words out of the store and off the disk: on request, for excluded projects, and when turns expire."""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path, PurePath

from .. import clock
from ..audit import agent_writes
from ..check_language import describe
from ..checks import results
from ..config import Config
from ..errors import InputError, NotFoundError
from ..files import replace_file
from ..ids import digest
from ..model import Critique, Curation, Proposal, ProposalChange, RuleChange, Turn, Wordings
from ..projects import project_of, same_project
from ..proposals.queue import MODEL, OFFLINE, delete, save
from ..review import Review
from ..sources import is_excluded, log_of
from ..sources.learn_runs import RunReader, run_log
from ..store import FORGETTING, Store
from ..store.sessions import SESSIONS, sessions
from ..text.words import terms
from .request import Progress, quietly
from .run_distiller import one_at_a_time
from .store_turns import tombstone_id
from .tables import (
    BOOKMARKS,
    COMMENTS_READ,
    EXCLUDED,
    INTAKES,
    NOTED,
    OLDEST,
    RECEIPTS,
    TOMBSTONES,
    Tombstone,
    get_flag,
    set_flag,
)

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
    noted, counted = store.table(NOTED), store.table(SESSIONS)
    with store.locked():
        ended = [each for each in counted.all() if each.project in projects or (session and each.id == session)]
        unplaced = {each.id for each in ended}  # a list of prompts may not know a turn's project

        def hit(said: Turn | Critique) -> bool:
            if session:
                return said.session == session
            return said.project in projects if said.project else said.session in unplaced

        said = {turn.id: turn.text for turn in store.turns.all() if hit(turn)}
        touched = [each for each in store.proposals.all() if any(map(hit, each.evidence)) or each.project in projects]
        left = {proposal.id: _without(proposal, hit, said) for proposal in touched}
        with store.transaction():  # first, since it takes the turns to tell which wordings were cut from them
            store.relapses.remove(*(relapse.id for relapse in store.relapses.all() if hit(relapse.critique)))
            save(store, *filter(None, left.values()))
            delete(store, *(name for name, proposal in left.items() if proposal is None))
            _drop_undone_rules(store, {name for name, proposal in left.items() if proposal is None})
            _scrub_verdicts(store, left)
            _scrub_curations(store, hit, said, projects)
        for run in (each for each in ended if each.agent == RunReader.agent):
            run_log(store.folder, Path(run.id).name).unlink(missing_ok=True)
        with store.transaction():
            store.turns.remove(*said)
            noted.remove(*(note.id for note in noted.all() if hit(note.critique)))
            counted.remove(*unplaced)
            replayed = results.erase(store, projects, session)
        for project in projects:
            agent_writes.forget(store, project)
    store.compact()
    backed = (rule for rule in store.rules.all() if not left.keys().isdisjoint(rule.proposals))
    return Forgotten(
        turns=len(said),
        quotes=sum(hit(critique) for proposal in touched for critique in proposal.evidence),
        proposals=sum(proposal is None for proposal in left.values()),
        copies=_delete_copies(store.copies(), [*projects, session, *unplaced, *replayed, *said.values()]),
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
        check=proposal.check if proposal.check and clean(describe(proposal.check)) else None,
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


def _scrub_curations(
    store: Store, hit: Callable[[Critique], bool], said: dict[str, str], projects: Collection[str]
) -> None:
    """A curation holds proposals as they were, and the quotes that it moved, so that it can be undone."""

    def cleaned(proposal: Proposal | None) -> Proposal | None:
        touched = proposal and (any(map(hit, proposal.evidence)) or proposal.project in projects)
        return _without(proposal, hit, said) if proposal and touched else proposal

    for decision in store.decisions.all():
        if (curation := decision.curation) is None:
            continue
        changes = [ProposalChange(before=cleaned(each.before), after=cleaned(each.after)) for each in curation.changes]
        texts = {each.id: GONE for each in curation.proposals}
        texts |= {each.after.id: each.after.wordings[each.after.suggested] for each in changes if each.after}
        corrections = tuple(
            replace(each, quotes=quotes, text=texts.get(each.subject, each.text))
            for each in curation.corrections
            if (quotes := tuple(filterfalse(hit, each.quotes)))
        )
        curation = Curation(
            changes=tuple(each for each in changes if each.before or each.after),
            relapses=tuple(each for each in curation.relapses if not hit(each.critique)),
            corrections=corrections,
        )
        store.decisions.put(replace(decision, curation=curation))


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


def expire(store: Store, days: float) -> int:
    """Drop the turns that back no proposal or rule, and return their number.

    The period counts from when a turn was stored, not from when it was said, so old logs get a fair hearing.
    """
    limit = clock.days_ago(days)
    if not "" < get_flag(store, OLDEST) < limit:
        return 0
    with store.transaction():
        backing = {critique.turn for proposal in store.proposals.all() for critique in proposal.evidence}
        backing |= {relapse.critique.turn for relapse in store.relapses.all()}
        intakes = store.table(INTAKES).all()
        old = {turn for intake in intakes if intake.time < limit for turn in intake.turns}
        old -= {turn for intake in intakes if intake.time >= limit for turn in intake.turns}  # read again since
        dropped = (old - backing).intersection(store.turns.ids())
        store.turns.remove(*dropped)
        noted = store.table(NOTED)
        noted.remove(*(note.id for note in noted.all() if note.critique.turn in dropped))
        # Come back when the next intake is due, but at most once a day: compaction rewrites the whole store.
        waiting = min((intake.time for intake in intakes if intake.time >= limit), default="")
        set_flag(store, OLDEST, waiting and max(waiting, clock.days_ago(days - 1)))
    if dropped:
        store.compact()
    return len(dropped)


def find_forgettable(review: Review, project: str = "", session: str = "") -> tuple[str, str]:
    """The full name of a project, given by its path or its folder's name, or of a session, given by its start."""
    config, store = review.config, review.store
    if bool(project) == bool(session):
        raise InputError("Name one thing to forget: a project with --project, or a session with --session.")
    if session:
        known = {each.id for each in sessions(store)}
        known |= {critique.session for proposal in store.proposals.all() for critique in proposal.evidence}
        known |= results.known_places(store)[1]
        found = {session} & known or {name for name in known if name.startswith(session)}
        return "", _the_one(found, "session", session)
    known = _projects(store)
    path = config.places.expand(project).absolute()
    found = {str(path)} & known or {name for name in known if project in (name, PurePath(name).name)}
    if not found and path.is_dir():
        found = {project_of(str(path.resolve()))} & known
    return _the_one(found, "project", project), ""


def forget(review: Review, project: str = "", session: str = "", progress: Progress = quietly) -> Forgotten:
    """Remove the stored words of a project or a session for good. Logs and memory files are not touched.

    What was said there up to now is never stored again. To keep later words out too, exclude the project.
    """
    store = review.store
    project, session = find_forgettable(review, project, session)
    # A distiller that is under way would put its quotes back.
    with one_at_a_time(store, OFFLINE, progress), one_at_a_time(store, MODEL, progress):
        _finish_marked(store)
        marker = [project, session, clock.now(), *_checkouts(store, project)]
        replace_file(store.folder / FORGETTING, json.dumps(marker).encode(), 0o600)
        return _finish_marked(store)


def finish_forgetting(store: Store) -> None:
    """Complete a `forget` that was killed. With none, this costs one look at the disk."""
    if store.is_forgetting():
        with one_at_a_time(store, OFFLINE), one_at_a_time(store, MODEL):
            done = _finish_marked(store)
        if name := done.project or done.session:
            store.warn(f"Forgetting {name} was interrupted, and is now finished.")


def resume(review: Review) -> None:
    """`finish_forgetting`, for a front end to call at its start."""
    finish_forgetting(review.store)


def _finish_marked(store: Store) -> Forgotten:
    """Forget what the marker file names, and remove that last. Every step can be taken twice."""
    if not store.is_forgetting():
        return Forgotten()
    project, session, time, *projects = json.loads((store.folder / FORGETTING).read_bytes())
    names = [tombstone_id("project", each) for each in projects] or [tombstone_id("session", session)]
    store.table(TOMBSTONES).put(*(Tombstone(id=name, time=time) for name in names))
    done = erase(store, projects, session)
    (store.folder / "hook" / "cache.json").unlink(missing_ok=True)  # it may still hold the text of an undone rule
    (store.folder / FORGETTING).unlink()
    return replace(done, project=project, session=session)


def honour_exclusions(config: Config, store: Store) -> None:
    """When the exclusions change, erase what they now rule out, and have the logs read again for what they let in."""
    state = digest(*config.exclude) if config.exclude else ""
    if get_flag(store, EXCLUDED) == state:
        return
    with one_at_a_time(store, OFFLINE), one_at_a_time(store, MODEL):
        excluded = set(filter(config.excludes, _projects(store)))
        logs = {log_of(turn.file, turn.session) for turn in store.turns.all() if turn.project in excluded}
        if excluded:
            erase(store, excluded)
        unplaced = [turn for turn in store.turns.all() if turn.file and not turn.project]
        hidden = {file for file in {turn.file for turn in unplaced} if is_excluded(config, Path(file))}
        unplaced = [turn for turn in unplaced if turn.file in hidden]
        for session in {turn.session for turn in unplaced}:
            erase(store, session=session)
        with store.transaction():
            _mark_unread(store, excluded, logs | hidden, {turn.id for turn in unplaced})
            set_flag(store, EXCLUDED, state)


def _mark_unread(store: Store, projects: set[str], logs: set[str], also: set[str]) -> None:
    """Drop the record of having read these projects, and `also` these turns. Logs of no one session are read again."""
    intakes, receipts, marks = store.table(INTAKES), store.table(RECEIPTS), store.table(BOOKMARKS)
    undone = [intake for intake in intakes.all() if intake.project in projects]
    turns = also.union(turn for intake in undone for turn in intake.turns)
    intakes.remove(*(intake.id for intake in undone))
    for intake in (each for each in intakes.all() if not also.isdisjoint(each.turns)):
        intakes.put(replace(intake, turns=tuple(turn for turn in intake.turns if turn not in also)))
    for receipt in receipts.all() if turns else ():
        receipts.put(replace(receipt, turns=tuple(turn for turn in receipt.turns if turn not in turns)))
    marks.remove(*(mark.id for mark in marks.all() if mark.id in logs or not mark.session))
    store.table(COMMENTS_READ).remove(*store.table(COMMENTS_READ).ids())


def _projects(store: Store) -> set[str]:
    named = {intake.project for intake in store.table(INTAKES).all()} | {each.project for each in sessions(store)}
    named |= results.known_places(store)[0]
    return named.union(proposal.project for proposal in store.proposals.all()) - {""}


def _checkouts(store: Store, project: str) -> list[str]:
    """The project, with its other clones and worktrees that the store knows."""
    others = (each for each in _projects(store) if project and same_project(project_of(each), project))
    return sorted({project, *others} - {""})


def _the_one(found: set[str], what: str, given: str) -> str:
    if not found:
        raise NotFoundError(f"Nothing is stored of a {what} `{given}`. `saidonce forget --list` shows what there is.")
    if len(found) > 1:
        raise InputError(f"`{given}` fits several {what}s: {', '.join(sorted(found)[:5])}. Give it in full.")
    return found.pop()
