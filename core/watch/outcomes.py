"""What became of the critiques in a session."""

from collections.abc import Container
from dataclasses import dataclass

from ..funnel import SESSIONS
from ..model import Proposal, Relapse, Rule, Signal
from ..review import Review
from ..review.queue import state_of


@dataclass(frozen=True, slots=True)
class Outcome:
    """The fields are those of `LiveLine`."""

    signal: Signal
    joined: str
    quote: str = ""
    proposal: str = ""
    rule: str = ""


def outcomes_of(review: Review, session: str, turns: Container[str]) -> dict[str, Outcome]:
    """By turn. A later kind of outcome says more, and replaces an earlier one."""
    store = review.store
    counted = store.shelf(SESSIONS).get(session)
    noted = {
        turn: Outcome(signal, "noted; it becomes a proposal if it comes up again")
        for turn, signal in (counted.critiques if counted else {}).items()
    }
    relapsed = {
        relapse.critique.turn: _of_relapse(relapse, store.rules.get(relapse.line))
        for relapse in store.relapses.all()
        if relapse.critique.turn in turns
    }
    rules = {name: rule for rule in store.rules.all() if rule.status != "retired" for name in rule.proposals}
    latest = review.history().latest()
    quoted = {}
    for proposal in store.proposals.all():
        rule = rules.get(proposal.id)
        for critique in proposal.evidence:
            if critique.turn in turns and not (rule and critique.turn in relapsed):
                state = state_of(proposal, latest.get(proposal.id))
                joined = f"rule {rule.id}: {rule.text}" if rule else _label(proposal, state)
                rule_id = rule.id if rule else ""
                quoted[critique.turn] = Outcome(critique.signal, joined, critique.quote, proposal.id, rule_id)
    return noted | relapsed | quoted


def _of_relapse(relapse: Relapse, rule: Rule | None) -> Outcome:
    joined = f"relapse of rule {rule.id}: {rule.text}" if rule else "relapse of a line in your memory files"
    return Outcome(relapse.critique.signal, joined, relapse.critique.quote, rule=rule.id if rule else "")


def _label(proposal: Proposal, state: str) -> str:
    name = f"proposal {proposal.id}" if state == "pending" else f"{state} proposal {proposal.id}"
    if proposal.relation == "ignored" and proposal.subjects:
        return f"relapse, in {name}: {proposal.subjects[0].text}"
    return f"{name}: {proposal.wordings[proposal.suggested]}"
