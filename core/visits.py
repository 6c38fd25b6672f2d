"""Which project the app opens on, and what has happened there since the user last looked."""

from dataclasses import dataclass
from pathlib import Path

from . import clock
from .ids import digest
from .labels import count
from .model import Proposal
from .projects import project_of, repository_of, same_project
from .review import Review
from .store import TableSpec


@dataclass(frozen=True, slots=True)
class Visit:
    """When the app last showed a project, or all of them."""

    id: str
    """A digest of the project, which is empty for all."""
    time: str


VISITS = TableSpec("visits", Visit, "activity")


@dataclass(frozen=True, slots=True, kw_only=True)
class News:
    """What happened after a time."""

    since: str
    proposals: int
    """New ones that still wait."""
    said_again: int
    """Rules and hand-written lines that had to be said again."""
    holding: int
    """Rules that are still in a file, have been through a session in their scope, and were not said again."""

    @property
    def summary(self) -> str:
        """Such as `2 new proposals, 1 rule said again, 5 rules holding`."""
        parts = [
            count(self.proposals, "new proposal") if self.proposals else "no new proposals",
            self.said_again and f"{count(self.said_again, 'rule')} said again",
            self.holding and f"{count(self.holding, 'rule')} holding",
        ]
        return ", ".join(part for part in parts if part)


def opening_project(review: Review, folder: Path) -> str:
    """The project that a folder is in. Empty for the home folder, and for a plain folder where no agent has worked."""
    project = project_of(str(folder))
    if Path(project) == review.config.places.home or review.config.excludes(project):
        return ""
    return project if (Path(project) / ".git").exists() or project in review.projects() else ""


def concerns(proposal: Proposal, project: str) -> bool:
    """Whether a proposal is for this project, was said in it, or belongs to none. An empty project stands for all."""
    projects = {proposal.project, *(critique.project for critique in proposal.evidence)} - {""}
    return not project or not projects or any(same_project(project, each) for each in projects)


def last_visit(review: Review, project: str) -> str:
    """When this project was last in view, alone or with all others; empty if never."""
    visits = review.store.table(VISITS).many([digest(project), digest("")])
    return max((visit.time for visit in visits), default="")


def record_visit(review: Review, project: str) -> None:
    review.store.table(VISITS).put(Visit(digest(project), clock.now()))


def news_since(review: Review, since: str, project: str) -> News:
    """What has happened in a project, or in all if it is empty."""

    def in_view(other: str) -> bool:
        return not project or same_project(other, project)

    waiting = (entry.proposal for entry in review.queue())
    recent = (each for each in review.relapses() if each.critique.time > since)
    said_again = {each.line for each in recent if in_view(each.critique.project)}
    last_active: dict[str, str] = {}
    for session in review.sessions():
        for key in ("", repository_of(session.project)) if in_view(session.project) else ():
            last_active[key] = max(last_active.get(key, ""), session.last)
    holding = [
        rule
        for rule in review.rules()
        if rule.status == "applied" and rule.placements and rule.id not in said_again
        if last_active.get("" if rule.scope == "user" else repository_of(rule.project), "")
        > max(since, min(place.time for place in rule.placements))
    ]
    written = {line.rule for line in review.memory() if line.file} if holding else set()
    return News(
        since=since,
        proposals=sum(each.created > since and concerns(each, project) for each in waiting),
        said_again=len(said_again),
        holding=sum(rule.id in written for rule in holding),
    )
