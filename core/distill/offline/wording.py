"""Wording a lesson narrowly, broadly and as a habit, from what was said."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...meaning import opposed, stance, terms
from ...meaning.words import words
from ...model import Choice, Wordings
from .catalogue import Theme
from .choosing import Candidate, candidates, shared_terms, subject_of
from .foreign import untranslated
from .frames import broadened, habit_behind, tool_choice
from .grammar import continuing, order_of, trim
from .senses import LIGHT_TERMS, Sense, likeness, senses_of

_NEAR_THEME = 0.42
_NEAR_THEME_ALONE = 0.52
"""The nearness that is asked when only one saying holds the theme's keywords."""
_NEEDS_CONTEXT = re.compile(r"\b(?:everywhere|too|so (?:many|much)|wrong|more|another|entire)\b| first\.$")
_LIMIT = re.compile(r" (?:in|inside|for|when|before|after)(?: [^ ,;]+){1,4}$")
_LIMITED = re.compile(r"\b(?:when|whenever|if|unless)\b", re.IGNORECASE)
_BAN = re.compile(r"(?:Do not|Never) ")
_TRIED = 24


@dataclass(frozen=True, slots=True, kw_only=True)
class Worded:
    wordings: Wordings
    suggested: Choice = "a"
    section: str = ""
    is_fact: bool = False
    is_stock: bool = False
    """The suggested wording is a theme's, not the user's."""
    is_rough: bool = False
    """The suggested wording would need an edit."""


def word(senses: Sequence[Sense], *, insist: bool = False) -> Worded | None:
    """None if nothing decent can be made of it. To `insist` is to take a framed quotation over nothing."""
    senses = senses[:_TRIED]
    if 2 * sum(sense.manner.form != "foreign" for sense in senses) < len(senses):
        return Worded(wordings=untranslated(senses))
    shared = shared_terms(senses)
    found = candidates(senses, shared)
    if theme := _theme_of(senses, shared, is_worded=any(not each.is_rough for each in found)):
        found = [each for each in found if _beats_narrow(each, theme, shared)]
    if found and (choice := tool_choice(found[0].order.text)):
        return Worded(wordings=choice[0], section=choice[1])
    if theme:
        return _themed(theme, found[0], shared) if found else _stock(theme, senses)
    if found:
        return _unthemed(found[0], [each for each in found[1:] if not each.is_rough])
    return Worded(wordings=_framed(_most_central(senses))) if insist else None


def _unthemed(best: Candidate, others: Sequence[Candidate]) -> Worded:
    """What the user said on other occasions narrows or widens the best order better than any frame does."""
    rule = best.order.text
    worded = Worded(wordings=_around(rule), is_fact=best.order.form == "fact", is_rough=best.is_rough)
    for other in (each.order.text for each in others):
        if _narrows(other, rule):
            return replace(worded, wordings=Wordings(other, rule, worded.wordings.c), suggested="b")
        if broad := other if _narrows(rule, other) else _both_sides(rule, other):
            return replace(worded, wordings=Wordings(rule, broad, worded.wordings.c))
    for each in others:
        if _is_a_case_of(each, best):
            return replace(worded, wordings=Wordings(each.order.text, rule, worded.wordings.c), suggested="b")
        if _is_a_case_of(best, each):
            return replace(worded, wordings=Wordings(rule, each.order.text, worded.wordings.c))
    return worded


def _is_a_case_of(narrow: Candidate, broad: Candidate) -> bool:
    """Whether one was said of the case in hand and the other of all such cases, with no remedy lost between them."""
    case, norm = subject_of(narrow.order), subject_of(broad.order)
    if narrow.is_general or not narrow.is_deliberate or not broad.is_general or ";" in narrow.order.text:
        return False
    return bool(case & norm and case - norm) and not _LIMITED.search(broad.order.text)


def _narrows(rule: str, other: str) -> bool:
    """Whether it is the other order, held to a place or an occasion."""
    limit = _LIMIT.search(rule)
    if limit is None or re.search("[,;]", rule + other) or bool(stance(rule).unwanted) != bool(stance(other).unwanted):
        return False
    return set(terms(rule[: limit.start()])) - LIGHT_TERMS == set(terms(other)) - LIGHT_TERMS


def _both_sides(rule: str, other: str) -> str:
    """A ban from one saying and its remedy from another, as one sentence, or ""."""
    ban, remedy = (rule, other) if _BAN.match(rule) else (other, rule)
    own, theirs = set(terms(ban)) - LIGHT_TERMS, set(terms(remedy)) - LIGHT_TERMS
    if not _BAN.match(ban) or stance(remedy).unwanted or re.search("[,;]", ban + remedy) or opposed(ban, remedy):
        return ""
    return f"{remedy[:-1]}; {continuing(ban)}" if own & theirs and own - theirs and theirs - own else ""


def _around(rule: str) -> Wordings:
    return Wordings(rule, broadened(rule), habit_behind(rule))


def _theme_of(senses: Sequence[Sense], shared: set[str], *, is_worded: bool) -> Theme | None:
    """The theme that most of the sayings name and come near to, and that they do not oppose."""
    kin = [sense for sense in senses if sense.kinship.named]
    if not kin:
        return None
    theme = Counter(sense.kinship.theme for sense in kin).most_common(1)[0][0]
    kin = [sense for sense in kin if sense.kinship.theme is theme]
    near = _NEAR_THEME if len(kin) > 1 else _NEAR_THEME_ALONE
    if len(kin) < 0.45 * len(senses) or max(sense.kinship.nearness for sense in kin) < near:
        return None
    telling = shared - LIGHT_TERMS
    if is_worded and 2 * len(telling & theme.vocabulary) < len(telling):
        return None  # a keyword matched, and the lesson is about something else
    defiant = sum(sense.defies_theme for sense in kin)
    return None if defiant and 3 * defiant >= sum(sense.order is not None for sense in kin) else theme


def _beats_narrow(candidate: Candidate, theme: Theme, shared: set[str]) -> bool:
    """The theme's own narrow wording is better than a task, or an order that is mostly about its occasion."""
    text, sense = candidate.order.text, candidate.source
    if candidate.is_rough or words(text) == words(theme.rule):
        return False
    stray = set(terms(text)) - shared - theme.vocabulary - LIGHT_TERMS
    on_topic = sense.kinship.theme is theme and not sense.defies_theme
    is_rule = not sense.manner.is_task and not _NEEDS_CONTEXT.search(text)
    return candidate.is_general or (on_topic and is_rule and len(stray) <= 2)


def _stock(theme: Theme, senses: Sequence[Sense]) -> Worded:
    """The theme's rule is suggested unless its narrow wording is plainly what was said."""
    narrow, broad = likeness(senses_of([theme.narrow, theme.rule]), senses).mean(axis=1)
    wordings = Wordings(theme.narrow, theme.rule, theme.habit)
    return Worded(
        wordings=wordings, suggested="a" if narrow > broad + 0.1 else "b", section=theme.section, is_stock=True
    )


def _themed(theme: Theme, best: Candidate, shared: set[str]) -> Worded:
    """The user's own order is suggested when it is deliberate, or has particulars that the theme lacks."""
    text = best.order.text
    own = set(terms(text))
    particular = bool((own & shared) - theme.vocabulary - LIGHT_TERMS) or bool(re.search(r'["`]|^When ', text))
    deliberate = best.is_deliberate and len(own - LIGHT_TERMS) >= 2 and (best.is_general or len(own - shared) <= 2)
    is_own = particular or deliberate
    wordings = Wordings(text, theme.rule, theme.habit)
    return Worded(wordings=wordings, suggested="a" if is_own else "b", section=theme.section, is_stock=not is_own)


def _most_central(senses: Sequence[Sense]) -> str:
    return senses[int(likeness(senses, senses).mean(axis=1).argmax())].text


def _framed(said: str) -> Wordings:
    """For a critique that must have a proposal. An order is kept as it is; a complaint becomes a check."""
    resolved = order_of(re.sub(r"\b(?:it|this)\b(?!')", "the answer", said, flags=re.IGNORECASE))
    if resolved and resolved.text and resolved.form != "fact":
        return _around(resolved.text)
    quoted = f"“{trim(said) or said}”"
    habit = "Check new work against the faults that were found in earlier work."
    if resolved and resolved.form in ("plain", "order", "ban", "norm"):
        return Wordings(f"Keep to this instruction: {quoted}.", f"In this and every similar case: {quoted}.", habit)
    check = "Before finishing, check the work for"
    return Wordings(f"{check} this fault: {quoted}.", f"{check} any fault of this kind: {quoted}.", habit)
