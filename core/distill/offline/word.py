"""Wording a lesson: choosing, of the user's own sentences, the one that best stands alone."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ...model import Choice, Wordings
from ...text.polarity import opens_with_ban
from ...text.words import light_terms, terms
from .features import ClauseFeatures, nearness
from .grammar import COMPLAINTS, as_sentence, stands_alone
from .tone import Tone, recalls_an_earlier_order

_FORM_MERIT = {"order": 0.15, "plain": 0.14, "ban": 0.12, "norm": 0.1, "terse": 0.03, "fact": 0.03}
_FOR_EVERY_CASE = re.compile(r"\b(?:every|each|all|any)\b", re.IGNORECASE)
_TRIED = 24


@dataclass(frozen=True, slots=True, kw_only=True)
class Worded:
    wordings: Wordings
    """A wording that is not offered repeats the one before it."""
    suggested: Choice = "a"
    is_fact: bool = False
    needs_edit: bool = False


def is_usable(tone: Tone) -> bool:
    """Whether the statement can go into a memory file as it is."""
    if tone.form in ("none", *COMPLAINTS) or not stands_alone(tone.statement):
        return False
    if tone.form == "terse":
        return tone.teaches and opens_with_ban(tone.statement)
    if tone.form == "foreign":  # with no grammar, only the cues tell an order from a remark
        is_order = tone.is_standing_order or "opens_dont" in tone.cues
        return is_order and not recalls_an_earlier_order(tone.statement)
    if "passing" in tone.cues and not tone.is_announced:
        return False
    return not tone.is_task and not light_terms().issuperset(terms(tone.statement))


def word(clauses: Sequence[ClauseFeatures], *, tasks_are_rules: bool = False) -> Worded:
    """The best clause as wording A. If the user said it both of one case and of all, those are A and B.

    `tasks_are_rules` is for an evaluator's critiques, in which a bare imperative is a lesson and not an errand.
    """
    clauses = clauses[:_TRIED]
    spread = Counter(term for clause in clauses for term in clause.terms)
    shared = {term for term, count in spread.items() if count >= min(len(clauses), max(2, len(clauses) / 3))}
    central = dict(zip(clauses, nearness(clauses, clauses).mean(axis=1).tolist(), strict=True))
    ranked = sorted(clauses, key=lambda clause: -central[clause] - _merit(clause, shared))
    usable = [
        clause
        for clause in ranked
        if is_usable(clause.tone) or (tasks_are_rules and clause.tone.is_task and stands_alone(clause.tone.statement))
        if _speaks_for_all(clause, shared, len(clauses))
    ]
    if not usable:
        said = as_sentence(ranked[0].tone.statement if ranked[0].terms else ranked[0].text)
        return Worded(wordings=Wordings(said, said, said), needs_edit=True)
    best = usable[0]
    rule = as_sentence(best.tone.statement)
    case = next((as_sentence(each.tone.statement) for each in usable if _is_a_case_of(each, best)), None)
    wordings = Wordings(case or rule, rule, rule)
    return Worded(wordings=wordings, suggested="b" if case else "a", is_fact=best.tone.form == "fact")


def _merit(clause: ClauseFeatures, shared: set[str]) -> float:
    """Terms that recur belong to the lesson, and those of one saying to its occasion."""
    own, tone = clause.terms, clause.tone
    gains = 0.3 * len(own & shared) / max(len(shared), 1) + _FORM_MERIT.get(tone.form, 0) + 0.25 * _is_general(clause)
    gains += 0.15 * bool(clause.stance.wanted and clause.stance.unwanted)
    return gains - 0.03 * len(own - shared - light_terms()) - 0.1 * (len(own) < 2) - 0.15 * tone.is_task


def _speaks_for_all(clause: ClauseFeatures, shared: set[str], among: int) -> bool:
    """A clause that is mostly about something which the others never mention would misstate the lesson."""
    own = clause.terms - light_terms()
    return among == 1 or _is_general(clause) or 3 * len(own & shared) >= len(own)


def _is_general(clause: ClauseFeatures) -> bool:
    tone = clause.tone
    return tone.is_standing_order or (tone.form == "norm" and _FOR_EVERY_CASE.match(tone.statement) is not None)


def _is_a_case_of(narrow: ClauseFeatures, broad: ClauseFeatures) -> bool:
    """Whether one is said of every case, and the other names all the same things and something more."""
    case, norm = narrow.terms - light_terms(), broad.terms - light_terms()
    return _is_general(broad) and not _is_general(narrow) and norm < case and not narrow.opposes(broad)
