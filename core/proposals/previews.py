"""The offline distiller's proposals are guesses: a preview, which gives way once a model has read the same turns."""

from collections.abc import Collection
from dataclasses import replace

from ..model import Proposal
from ..store import Store
from .actions import ACTIONS
from .corrections import touched
from .queue import OFFLINE, save, withdraw


def is_preview(proposal: Proposal) -> bool:
    """Whether the offline distiller guessed this lesson. A line that memory holds already is no guess."""
    return _guessed(proposal) and proposal.relation != "ignored"


def overrule_previews(store: Store, read: Collection[str], noted: Collection[str], *, trim: bool) -> list[str]:
    """Withdraw the guesses that rest on turns which a model has `read`, unless the reviewer has touched them.

    With `trim`, a guess that also quotes unread turns loses the other quotes, and stays if two are left. Without, it
    stays whole, so that a model that is about to read on can still take over its id. A line that was ignored keeps the
    quotes from the turns in which the model too `noted` a lesson. Returns the ids of those withdrawn.
    """
    with store.transaction():
        gone = []
        theirs = touched(store)
        for proposal in (each for each in store.proposals.all() if _guessed(each) and each.id not in theirs):
            confirmed = noted if proposal.relation == "ignored" else ()
            left = tuple(each for each in proposal.evidence if each.turn not in read or each.turn in confirmed)
            if len(left) == proposal.occurrences or (left and not trim):
                continue
            _forget_relapses(store, proposal, {each.turn for each in proposal.evidence if each not in left})
            if len(left) >= 2 or any(each.origin != "human" for each in left):
                save(store, replace(proposal, evidence=left))
            else:
                gone.append(proposal.id)
        return withdraw(store, *gone)


def _guessed(proposal: Proposal) -> bool:
    from_turns = proposal.origin in ("human", "evaluator") and ACTIONS[proposal.action].is_lesson
    return proposal.distiller == OFFLINE and from_turns


def _forget_relapses(store: Store, proposal: Proposal, turns: set[str]) -> None:
    """Or the next true relapse would bring the line back with the guessed ones as its evidence."""
    lines = {line.id for line in proposal.subjects}
    wrong = [each.id for each in store.relapses.all() if each.line in lines and each.critique.turn in turns]
    store.relapses.remove(*wrong)
