"""Which critiques back a model's proposal, and how they rank it."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...model import Critique, Proposal
from ..protocol import one_a_turn

SAME_SESSION = 0.35
"""What a repeat inside a session is worth beside one in a new session: it may be a single incident."""
HINT = 0.3
"""What a hint is worth beside a plain correction. The reader notes one when in doubt, and most are only steering."""
FIRM_ENOUGH = 3
"""Plain corrections from which a proposal needs no hints."""
EVEN_ODDS = 6.2
"""The judgement at which a group is as likely to be a lesson as not."""
ALONE = 0.15
"""The recurrence of one critique. Whatever the model thinks of it, it ranks below any lesson that recurs."""


def select_evidence(critiques: Iterable[Critique], *, skill: bool = False) -> tuple[Critique, ...]:
    """One critique a turn, all with one signal. Beside enough plain corrections, hints would only blur a rule."""
    evidence = one_a_turn(sorted(critiques, key=lambda critique: critique.strength < 1))
    firm = _firm(evidence)
    return _with_one_signal(firm if len(firm) >= FIRM_ENOUGH and not skill else evidence)


def belief(evidence: Sequence[Critique], lasting: float) -> float:
    """Recurrence, times the chance that this is a lasting rule, given the model's judgement from 0 to 10.

    The scale is not even: under half of the groups that get 6 are lessons, and most that get 7 or more are.
    """
    chance = 1 / (1 + math.exp(1.5 * (EVEN_ODDS - max(0, lasting))))
    return round(_recurrence(evidence) * chance, 4)


def with_evidence(proposal: Proposal, critiques: Iterable[Critique]) -> Proposal:
    """The proposal with more evidence, and its belief raised to match. Its words stay."""
    new = list(critiques)
    if proposal.kind != "skill" and len(_firm([*proposal.evidence, *new])) >= FIRM_ENOUGH:
        new = _firm(new)
    evidence = _with_one_signal(one_a_turn((*proposal.evidence, *new)))
    gain = _recurrence(evidence) / _recurrence(proposal.evidence)
    return replace(proposal, evidence=evidence, belief=round(min(0.99, proposal.belief * gain), 4))


def _firm(critiques: Iterable[Critique]) -> list[Critique]:
    return [critique for critique in critiques if critique.strength >= 1]


def _with_one_signal(evidence: Sequence[Critique]) -> tuple[Critique, ...]:
    """Give every quote the commonest signal.

    Mixed signals halve a proposal's confidence, as a sign of mixed lessons. Here a model has judged the lesson to be
    one, and "you skipped the tests" differs from "run the tests first" only in how it was put that day.
    """
    votes = Counter(critique.signal for critique in _firm(evidence) or evidence)
    return tuple(replace(critique, signal=votes.most_common(1)[0][0]) for critique in evidence)


def _recurrence(evidence: Sequence[Critique]) -> float:
    if len(evidence) < 2:
        return ALONE
    sessions: set[str] = set()
    weight = 0.0
    for critique in sorted(evidence, key=lambda critique: -critique.strength):
        session = critique.session or critique.turn
        worth = HINT if critique.strength < 1 else math.sqrt(critique.strength)
        weight += worth * (SAME_SESSION if session in sessions else 1)
        sessions.add(session)
    return max(ALONE, weight / (weight + 1.5))
