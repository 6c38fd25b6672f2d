"""Putting a colleague's rules in the review queue, each aimed at one of our projects."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import clock
from ..errors import InputError
from ..ids import count, digest
from ..markdown.escaping import key_of
from ..memory.links import resolved
from ..model import Critique, Proposal, Wordings
from ..projects import project_of
from ..proposals.against_memory import against_memory
from ..proposals.queue import save, withdraw
from ..review import Review
from .document import SharedRule, read_export


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportReport:
    proposals: tuple[str, ...]
    """The ids of those that joined the queue."""
    known: int
    """Rules that memory says already."""
    repeats: int
    """Rules that an earlier import brought."""
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        parts = [f"Queued {count(len(self.proposals), 'proposal')} for review."]
        if self.known:
            parts.append(f"Memory already says {count(self.known, 'rule')}.")
        if self.repeats:
            parts.append(f"{count(self.repeats, 'rule')} came in before.")
        return " ".join(parts)


def import_rules(review: Review, content: bytes, name: str, working: str, project: str = "") -> ImportReport:
    """Read an export. A project's rules go to `project` if given, else to ours of that name, else to `working`."""
    shared, notes = read_export(content, name)
    ours = [working, *review.projects()]
    homes = {}
    for theirs in dict.fromkeys(rule.project for rule in shared if rule.scope != "user"):
        homes[theirs] = _chosen(review, project, ours) if project else _namesake(theirs, ours)
        if not homes[theirs]:
            homes[theirs] = working
            here = review.config.places.shorten(working)
            notes.append(f"No project here is called `{theirs}`, so its rules go to {here}. --project chooses another.")
    offered = {}
    for rule in shared:
        proposal = _proposal(rule, "" if rule.scope == "user" else homes[rule.project])
        offered[proposal.id] = proposal
    with review.store.transaction():
        judged = review.history().latest()
        stored = {each.id: each for each in review.store.proposals.many(offered)}
        # Naming a project mends an earlier import that went to the wrong one.
        new = [
            each
            for each in offered.values()
            if each.id not in stored or (project and each.id not in judged and stored[each.id].project != each.project)
        ]
        queued = against_memory(new, review.memory(homes.values()))
        withdraw(review.store, *(each.id for each in new if each.id in stored))
        save(review.store, *queued)
    return ImportReport(
        proposals=tuple(each.id for each in queued),
        known=len(new) - len(queued),
        repeats=len(shared) - len(new),
        notes=tuple(notes),
    )


def _namesake(name: str, projects: Sequence[str]) -> str:
    return next((each for each in projects if name and Path(each).name.casefold() == name.casefold()), "")


def _chosen(review: Review, wanted: str, projects: Sequence[str]) -> str:
    folder = resolved(review.config.places.expand(wanted))
    if chosen := _namesake(wanted, projects) or (project_of(folder) if folder.is_dir() else ""):
        return chosen
    raise InputError(f"`{wanted}` is no folder and no known project. Give the path of the project.")


def _proposal(rule: SharedRule, project: str) -> Proposal:
    proposal_id = digest("import", key_of(rule.text), rule.scope, rule.project, length=8)
    # Quotes that cannot be checked count as hints, so an import is never ready and never accepted in bulk.
    evidence = (
        Critique(
            turn=f"import-{proposal_id}-{number}",
            quote=each.quote,
            signal=each.known_signal,
            strength=0.5,
            origin="import",
        )
        for number, each in enumerate(rule.quotes)
    )
    return Proposal(
        id=proposal_id,
        wordings=Wordings(rule.text, rule.text, rule.text),
        evidence=tuple(evidence),
        origin="import",
        distiller="import",
        why=rule.why,
        how=rule.how,
        kind=rule.kind,
        scope=rule.scope,
        project=project,
        section=rule.section,
        belief=0.4 if rule.status == "draft" else 0.6,
        created=clock.now(),
    )
