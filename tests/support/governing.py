"""Rules with a past, made through the review."""

from dataclasses import replace

from saidonce.core.model import Critique, Relapse
from saidonce.core.store.sessions import SESSIONS, Session
from support.records import make_proposal, make_turn


def approve(review, project, text, draft=(), **fields):
    """Accept a proposal for this text, and give its rule."""
    proposal = make_proposal(text, project=str(project), **fields)
    review.store.proposals.put(proposal)
    return review.accept(proposal, replace(review.draft(proposal), **dict(draft))).changes[0].after


def write(review):
    review.apply(review.plan())


def undo(review):
    review.reverse(review.plan_undo())


def add_sessions(review, project, total, time):
    review.store.table(SESSIONS).put(
        *(Session(id=f"{project}{time}{n}", project=str(project), first=time, last=time, turns=2) for n in range(total))
    )


def add_relapses(review, line_id, total, time="2099-01-01T00:00:00.000Z", words="I told you already"):
    turns = [make_turn(words, 100 + number, time=time) for number in range(total)]
    review.store.relapses.put(
        *(Relapse(id=line_id + t.id, line=line_id, critique=Critique.of(t, words)) for t in turns)
    )
