"""The proposals table. Whatever makes, changes or removes a proposal does it through this module."""

from typing import Literal

from ..model import Decision, Proposal, Verdict
from ..store import Store
from .history import history_of
from .scope import within_its_evidence

State = Literal["pending", "accepted", "rejected", "skipped"]

# Values of `Proposal.distiller`.
OFFLINE = "offline"
MODEL = "model"
"""The same for every route to a model."""
REVIEWER = "reviewer"
"""The reviewer picked the turns, so no distiller withdraws it."""

SAID_SINCE = " Memory has come to say this, and the suggested wording keeps its line."
"""Ends the `why` of a proposal that `follow_memory` has aimed at a line. It is stored, so it must not change."""


def save(store: Store, *proposals: Proposal) -> None:
    """Add these proposals, or replace those with the same ids."""
    store.proposals.put(*map(within_its_evidence, proposals))


def withdraw(store: Store, *ids: str) -> list[str]:
    """Remove proposals that no longer apply, and return their ids. A judged one stays, since its verdict names it."""
    if not ids:
        return []
    with store.transaction():
        judged = history_of(store).latest()
        withdrawn = [name for name in ids if name not in judged]
        delete(store, *withdrawn)
    return withdrawn


def delete(store: Store, *ids: str) -> None:
    """Remove proposals, judged or not, on the user's own word."""
    store.proposals.remove(*ids)


def unjudged(store: Store) -> list[Proposal]:
    """The proposals that have no verdict."""
    judged = history_of(store).latest()
    return [proposal for proposal in store.proposals.all() if proposal.id not in judged]


def revision(store: Store) -> int:
    """Rises when any process changes a proposal, a decision, a rule or a relapse. Cheap enough to poll."""
    return store.proposals.revision + store.decisions.revision + store.rules.revision + store.relapses.revision


def state_of(proposal: Proposal, latest: tuple[Decision, Verdict] | None) -> State:
    """The state that its newest verdict gives it. A rejected or skipped one returns when its evidence doubles."""
    if latest is None:
        return "pending"
    decision, verdict = latest
    if decision.verb == "accept":
        return "accepted"
    if proposal.occurrences >= 2 * max(verdict.occurrences, 1):
        return "pending"
    return "rejected" if decision.verb == "reject" else "skipped"
