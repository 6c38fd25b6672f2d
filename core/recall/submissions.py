"""Putting what an agent hands in into the review queue, within limits that keep the queue readable."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .. import clock
from ..config import Config
from ..errors import InputError
from ..ids import digest, fresh_id
from ..labels import count
from ..markdown.escaping import key_of
from ..model import Critique, Proposal, Relation, Turn, Wordings
from ..proposals.against_memory import sift
from ..proposals.history import history_of
from ..proposals.queue import save, state_of
from ..proposals.relapses import line_of
from ..review.ranking import pending_entries
from ..store import Store, TableSpec
from ..text.redact import redact
from .edits import Suggestion
from .served_rules import served_memory

LONGEST_RULE = 1_000
LONGEST_CRITIQUE = 8_000
MOST_AT_ONCE = 12
MOST_AN_HOUR = 60
MOST_WAITING = 50

_APPROVAL = re.compile(
    r"\b(?:thanks?|thank you|lgtm|awesome|amazing|brilliant|fantastic|flawless|outstanding|superb|wonderful|spot on"
    r"|love[ds]? (?:it|this)|full marks|exactly what|perfectly|nicely|(?:10 ?/ ?10|5 ?/ ?5)"
    r"|(?:could|would)(?: not|n['’]t) (?:be better|change (?:a thing|anything)))\b",
    re.IGNORECASE,
)
_RESERVATION = re.compile(
    r"\b(?:but|however|although|though|except|apart from|otherwise|next time|in future|mostly|start)\b", re.IGNORECASE
)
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


SUBMISSIONS = TableSpec("submissions", Submission, "activity")


@dataclass(frozen=True, slots=True, kw_only=True)
class Sender:
    """The agent that hands something in, and where it works."""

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


def admit(config: Config, store: Store, sender: Sender, number: int) -> None:
    """Count `number` submissions against the limits, or refuse them all."""
    if config.excludes(sender.project):
        raise InputError("The user has excluded this project from saidonce, so nothing was stored.")
    if number > MOST_AT_ONCE:
        raise InputError(f"That is {number} changes, and the limit is {MOST_AT_ONCE} at once. Keep the ones that last.")
    table, hour_ago = store.table(SUBMISSIONS), clock.days_ago(1 / 24)
    with store.transaction():
        waiting = sum(
            each.proposal.origin == "agent" and each.proposal.action != "revert" for each in pending_entries(store)
        )
        if waiting + number > MOST_WAITING:
            raise InputError(
                f"{waiting} proposals from agents wait for review, and the limit is {MOST_WAITING}. "
                "Nothing was stored. Ask the user to review them in saidonce."
            )
        table.remove(*(each.id for each in table.all() if each.time < hour_ago))
        if len(table) + number > MOST_AN_HOUR:
            raise InputError(f"Agents may hand in {MOST_AN_HOUR} things an hour. Nothing was stored; try again later.")
        table.put(*(Submission(id=fresh_id(), time=clock.now()) for _ in range(number)))


def queue_suggestions(
    config: Config, store: Store, sender: Sender, suggestions: Sequence[Suggestion], cause: Critique | None = None
) -> str:
    """Store the new ones as proposals, and say what became of them. `cause` is the critique that prompted them."""
    proposals = {each.id: each for each in (_proposal(sender, suggestion, cause) for suggestion in suggestions)}
    with store.transaction():
        memory = served_memory(config, store, sender.project)
        sifted = sift(store, sender.project, list(proposals.values()), memory)
        if not (new := sifted.new):
            if not sifted.earlier:
                return "Nothing was proposed: memory says that already, or it holds no list item or paragraph."
            latest = history_of(store).latest()
            states = " or ".join(sorted({state_of(each, latest.get(each.id)) for each in sifted.earlier}))
            return f"That was proposed before, and in review it is {states}. Memory is unchanged."
        admit(config, store, sender, len(new))
        save(store, *new)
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


def is_praise(critique: str, *, top_score: bool = False) -> bool:
    """Whether it approves, in words or by its score, and no clause finds fault or asks for anything."""
    from ..distill.offline.clauses import clauses_of  # loads numpy
    from ..distill.offline.tone import tone_of

    tones = [tone_of(clause.text) for clause in clauses_of(_APPROVAL.sub("good", critique))]
    if _RESERVATION.search(critique) or any(tone.finds_fault for tone in tones):
        return False
    return top_score or any(tone.cues & {"praise", "no_fault"} for tone in tones)
