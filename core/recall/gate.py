"""What an agent hands in goes to the review queue, within limits that keep the queue readable."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .. import clock
from ..errors import InputError
from ..ingest.relapses import line_of
from ..memory.escaping import key_of
from ..model import Critique, Proposal, Relation, Turn, Wordings
from ..names import count, digest, fresh_id
from ..review import Review
from ..sources.redact import redact
from ..store import Shelf
from .novelty import sift
from .suggestions import Suggestion

LONGEST_RULE = 1_000
LONGEST_CRITIQUE = 8_000
MOST_AT_ONCE = 12
MOST_AN_HOUR = 60
MOST_WAITING = 50

_WHY = {
    "add": "An agent asked to remember this.",
    "replace": "An agent asked to change this rule.",
    "retire": "An agent asked to delete this rule.",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Submission:
    """One thing that an agent handed in, kept for an hour in order to count them."""

    id: str
    time: str


SUBMISSIONS = Shelf("submissions", Submission, "activity")


@dataclass(frozen=True, slots=True, kw_only=True)
class Sender:
    agent: str
    project: str
    session: str

    def turn(self, text: str) -> Turn:
        """The same words from one project are one turn, so repeating them adds no evidence."""
        turn_id = digest("agent", self.project, text)
        return Turn(
            id=turn_id,
            record=turn_id,
            text=text,
            time=clock.now(),
            channel="tool",
            origin="agent",
            agent=self.agent,
            project=self.project,
            session=self.session,
        )


def cleaned(text: str, longest: int) -> str:
    if len(text) > longest:
        raise InputError(f"That text has {len(text):,} characters, and the limit is {longest:,}. Say it more briefly.")
    if not any(map(str.isalnum, text)):
        raise InputError("That text is empty of words. Say what should be remembered.")
    return redact(text.replace("\0", "").encode(errors="replace").decode().strip())


def admit(review: Review, sender: Sender, number: int) -> None:
    """Count `number` submissions against the limits, or refuse them all."""
    if review.config.excludes(sender.project):
        raise InputError("The user has excluded this project from saidonce, so nothing was stored.")
    if number > MOST_AT_ONCE:
        raise InputError(f"That is {number} changes, and the limit is {MOST_AT_ONCE} at once. Keep the ones that last.")
    shelf, hour_ago = review.store.shelf(SUBMISSIONS), clock.days_ago(1 / 24)
    with review.store.transaction():
        waiting = sum(each.proposal.origin == "agent" and each.proposal.action != "revert" for each in review.queue())
        if waiting + number > MOST_WAITING:
            raise InputError(
                f"{waiting} proposals from agents wait for review, and the limit is {MOST_WAITING}. "
                "Nothing was stored. Ask the user to review them in saidonce."
            )
        shelf.remove(*(each.id for each in shelf.all() if each.time < hour_ago))
        if len(shelf) + number > MOST_AN_HOUR:
            raise InputError(f"Agents may hand in {MOST_AN_HOUR} things an hour. Nothing was stored; try again later.")
        shelf.put(*(Submission(id=fresh_id(), time=clock.now()) for _ in range(number)))


def queue_suggestions(
    review: Review, sender: Sender, suggestions: Sequence[Suggestion], cause: Critique | None = None
) -> str:
    """Store the new ones as proposals, and say what became of them. `cause` is the critique that prompted them."""
    proposals = {each.id: each for each in (_proposal(sender, suggestion, cause) for suggestion in suggestions)}
    with review.store.transaction():
        sifted = sift(review, sender.project, list(proposals.values()))
        if not (new := sifted.new):
            if not sifted.earlier:
                return "Nothing was proposed: memory says that already, or it holds no list item or paragraph."
            states = " or ".join(sorted({review.entry(each.id).state for each in sifted.earlier}))
            return f"That was proposed before, and in review it is {states}. Memory is unchanged."
        admit(review, sender, len(new))
        review.store.proposals.put(*new)
    return (
        f"Memory is unchanged for now: {count(len(new), 'proposal')} ({', '.join(each.id for each in new)}) went to "
        "the user's review queue. Only what the user approves will be served. Do not send it again."
    )


def _proposal(sender: Sender, suggestion: Suggestion, cause: Critique | None) -> Proposal:
    rule = suggestion.rule
    text = suggestion.text if rule and rule.text == suggestion.text else cleaned(suggestion.text, LONGEST_RULE)
    proposal = Proposal(
        id=digest(
            "agent",
            sender.project,
            suggestion.action,
            key_of(text),
            rule.id + suggestion.topic if rule else "",
            length=8,
        ),
        wordings=Wordings(text, text, text),
        evidence=(cause or Critique.of(sender.turn(text), text, "domain-injection"),),
        action=suggestion.action,
        origin="agent",
        distiller="agent",
        why=_WHY[suggestion.action],
        scope="project" if sender.project else "user",
        project=sender.project,
        section=redact(suggestion.topic),
        belief=0.4,
        created=clock.now(),
    )
    if rule is None:
        return proposal
    relation: Relation = "refines" if suggestion.action == "replace" else "new"
    return replace(proposal, subjects=(line_of(rule),), relation=relation, kind=rule.kind, scope=rule.scope)
