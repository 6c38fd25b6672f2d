"""Giving a check to a rule, to a hand-written line or to a pending proposal."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..check_language import validated
from ..checks.definition import ScopedCheck, with_check
from ..checks.results import Tally, tally_of
from ..errors import InputError
from ..model import Check, MemoryLine, Proposal, Rule
from ..proposals.actions import ACTIONS
from ..proposals.queue import save
from .amendments import Amendment, adopt, changes_to
from .review import Review

if TYPE_CHECKING:
    from ..llm import Client

Owner = MemoryLine | Proposal
"""What can have a check."""


def check_of(review: Review, owner: Owner) -> Check | None:
    return _stored(review, owner).check


def scoped(review: Review, owner: Owner, check: Check) -> ScopedCheck:
    """A check as it would stand with this owner, to be tried before it is approved."""
    return ScopedCheck.of(_stored(review, owner), check)


def tally(review: Review, owner: Owner, check: Check | None = None) -> Tally | None:
    """What the stored results say of the owner's check, or of another that has been replayed for it."""
    stored = _stored(review, owner)
    return tally_of(review.store, _with_check(stored, check) if check else stored)


def set_check(review: Review, owner: Owner, check: Check | None) -> bool:
    """Approve a rule's check, or change a proposal's. None takes it off. Returns whether anything changed."""
    check = check and validated(check)
    if isinstance(owner, Proposal):
        if not ACTIONS[owner.action].takes_check:
            raise InputError("This proposal adds no rule, so it can have no check.")
        with review.store.transaction():
            stored = review.entry(owner.id)
            if stored.state != "pending":
                raise InputError(f"Proposal {owner.id} was {stored.state} already. Give the check to its rule.")
            save(review.store, replace(stored.proposal, check=check))
        return stored.proposal.check != check
    rule = adopt(review.store, owner)
    if rule.status == "retired":
        raise InputError(f"Rule {rule.id} is retired. Restore it first.")
    changes = changes_to(review.store, [with_check(rule, check)]) if rule.check != check else ()
    return review.commit(Amendment("check", changes)) is not None


def _stored(review: Review, owner: Owner) -> Rule | Proposal:
    if isinstance(owner, Proposal):
        return review.store.proposals.get(owner.id) or owner
    return adopt(review.store, owner)


def _with_check(owner: Rule | Proposal, check: Check | None) -> Rule | Proposal:
    return with_check(owner, check) if isinstance(owner, Rule) else replace(owner, check=check)


def suggest_check(review: Review, owner: Owner, client: "Client") -> Check | None:
    """Ask the model. Nothing is stored."""
    from ..checks.suggest import suggest

    if isinstance(owner, Proposal):
        owner = MemoryLine(id=owner.id, text=owner.wordings[owner.suggested], project=owner.project)
    return suggest(review.config, client, [owner]).get(owner.id)


def unchecked_lines(review: Review, also: Iterable[str] = ()) -> list[MemoryLine]:
    """What `suggest_checks` would be worth asking about."""
    from ..checks.suggest import unchecked

    return unchecked(review.config, review.store, review.memory(also))


def suggest_checks(review: Review, lines: Sequence[MemoryLine], client: "Client") -> int:
    """Ask the model about many lines, and queue each check that it finds as a proposal. Returns their number."""
    from ..checks.suggest import propose_checks

    return propose_checks(review.config, review.store, client, lines)
