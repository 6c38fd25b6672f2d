"""Forgetting a project or a session, and honouring the projects that the config excludes."""

from dataclasses import replace
from pathlib import PurePath

from .. import clock
from ..errors import InputError, NotFoundError
from ..funnel import sessions
from ..names import digest
from ..projects import project_of
from ..review import Review
from ..store import Store
from .arrivals import tombstone_id
from .distilling import one_at_a_time
from .erasing import Forgotten, erase
from .progress import Progress, quietly
from .records import (
    BOOKMARKS,
    EXCLUDED,
    INTAKES,
    MODEL,
    OFFLINE,
    RECEIPTS,
    TOMBSTONES,
    Tombstone,
    get_flag,
    set_flag,
)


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


def forget(review: Review, project: str = "", session: str = "", progress: Progress = quietly) -> Forgotten:
    """Remove the stored words of a project or a session for good. Logs and memory files are not touched.

    What was said there up to now is never stored again. To keep later words out too, exclude the project.
    """
    project, session = find_forgettable(review, project, session)
    store = review.store
    name = tombstone_id("project", project) if project else tombstone_id("session", session)
    # A distiller that is under way would put its quotes back.
    with one_at_a_time(store, OFFLINE, progress), one_at_a_time(store, MODEL, progress):
        store.shelf(TOMBSTONES).put(Tombstone(id=name, time=clock.now()))
        done = erase(store, [project] if project else [], session)
    return replace(done, project=project, session=session)


def honour_exclusions(review: Review) -> None:
    """When the exclusions change, erase what they now rule out, and have the logs read again for what they let in."""
    store, config = review.store, review.config
    state = digest(*config.exclude) if config.exclude else ""
    if get_flag(store, EXCLUDED) == state:
        return
    with one_at_a_time(store, OFFLINE), one_at_a_time(store, MODEL):
        excluded = set(filter(config.excludes, _projects(store)))
        logs = {turn.file for turn in store.turns.all() if turn.project in excluded}
        if excluded:
            erase(store, excluded)
        with store.transaction():
            _unsee(store, excluded, logs)
            set_flag(store, EXCLUDED, state)


def _unsee(store: Store, projects: set[str], logs: set[str]) -> None:
    """Drop the record of having read these projects. Logs of no one session, such as critique files, are read again."""
    intakes, receipts, marks = store.shelf(INTAKES), store.shelf(RECEIPTS), store.shelf(BOOKMARKS)
    undone = [intake for intake in intakes.all() if intake.project in projects]
    turns = {turn for intake in undone for turn in intake.turns}
    intakes.remove(*(intake.id for intake in undone))
    for receipt in receipts.all() if turns else ():
        receipts.put(replace(receipt, turns=tuple(turn for turn in receipt.turns if turn not in turns)))
    marks.remove(*(mark.id for mark in marks.all() if mark.id in logs or not mark.session))


def _projects(store: Store) -> set[str]:
    named = {intake.project for intake in store.shelf(INTAKES).all()} | {each.project for each in sessions(store)}
    return named.union(proposal.project for proposal in store.proposals.all()) - {""}


def _the_one(found: set[str], what: str, given: str) -> str:
    if not found:
        raise NotFoundError(f"Nothing is stored of a {what} `{given}`. `saidonce forget --list` shows what there is.")
    if len(found) > 1:
        raise InputError(f"`{given}` fits several {what}s: {', '.join(sorted(found)[:5])}. Give it in full.")
    return found.pop()
