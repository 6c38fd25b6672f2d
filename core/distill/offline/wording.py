"""Wording a lesson narrowly, broadly and as a habit, from what was said."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ...meaning import stance, terms
from ...meaning.words import is_unspaced, words
from ...model import Choice, Wordings
from .catalogue import Theme
from .frames import broadened, habit_behind, in_every_task, tool_choice
from .grammar import Order, order_of, sentence, trim
from .senses import LIGHT_TERMS, Sense, likeness, senses_of

_FORM_MERIT = {"order": 0.15, "ban": 0.12, "norm": 0.08, "plain": 0.08, "reminder": 0.03, "blame": 0.03, "fact": 0.03}
_NEAR_THEME = 0.42
_A_MATTER_OF_DEGREE = re.compile(r"\b(?:everywhere|too|so (?:many|much)|wrong|more|another|entire)\b")
_TRIED = 24


@dataclass(frozen=True, slots=True, kw_only=True)
class Worded:
    wordings: Wordings
    suggested: Choice = "a"
    section: str = ""
    is_fact: bool = False


def word(senses: Sequence[Sense], *, insist: bool = False) -> Worded | None:
    """None if nothing decent can be made of it. To `insist` is to take a framed quotation over nothing."""
    senses = senses[:_TRIED]
    if 2 * sum(sense.manner.form != "foreign" for sense in senses) < len(senses):
        return _untranslated(_most_central(senses))
    shared = _shared_terms(senses)
    theme = _theme_of(senses, shared)
    best = _best_order(senses, shared, theme)
    if best and (choice := tool_choice(best.text)):
        return Worded(wordings=choice[0], section=choice[1])
    if theme:
        return _themed(theme, best, shared)
    if best:
        return Worded(wordings=Wordings(best.text, broadened(best), habit_behind(best)), is_fact=best.form == "fact")
    return _framed(_most_central(senses)) if insist else None


def _theme_of(senses: Sequence[Sense], shared: set[str]) -> Theme | None:
    """The theme that most of the sayings name and come near to, and that they do not oppose."""
    kin = [sense for sense in senses if sense.kinship.named]
    if not kin:
        return None
    theme = Counter(sense.kinship.theme for sense in kin).most_common(1)[0][0]
    kin = [sense for sense in kin if sense.kinship.theme is theme]
    if len(kin) < 0.45 * len(senses) or max(sense.kinship.nearness for sense in kin) < _NEAR_THEME:
        return None
    telling = shared - LIGHT_TERMS
    if 2 * len(telling & theme.vocabulary) < len(telling) and any(sense.order for sense in senses):
        return None  # a keyword matched, and the lesson is about something else
    defiant = sum(sense.defies_theme for sense in kin)
    return None if defiant and 3 * defiant >= sum(sense.order is not None for sense in kin) else theme


def _shared_terms(senses: Sequence[Sense]) -> set[str]:
    """The terms that recur. What only one saying has belongs to its occasion, not to the lesson."""
    spread = Counter(term for sense in senses for term in sense.terms)
    return {term for term, count in spread.items() if count >= min(len(senses), max(2, len(senses) / 3))}


def _best_order(senses: Sequence[Sense], shared: set[str], theme: Theme | None) -> Order | None:
    """Of the orders that can be made of the sayings, the one that best speaks for them all."""
    made = {order: sense for sense in senses if (order := sense.order)}
    if theme:
        made = {order: sense for order, sense in made.items() if _beats_narrow(order, sense, theme, shared)}
    if not made:
        return None
    central = likeness(senses_of([order.text for order in made]), senses).mean(axis=1).tolist()

    def merit(order: Order, centrality: float) -> float:
        own, side = set(terms(order.text)), stance(order.text)
        covered = len(own & shared) / max(len(shared), 1)
        gains = centrality + 0.3 * covered + _FORM_MERIT[order.form] + 0.12 * bool(side.wanted and side.unwanted)
        gains -= 0.3 * (".mdc`" in order.text) - 0.1 * made[order].manner.is_standing_order
        return (
            gains - 0.025 * len(own - shared - LIGHT_TERMS) - 0.1 * (len(own) < 3) - 0.15 * made[order].manner.is_task
        )

    return max(zip(made, central, strict=True), key=lambda pair: merit(*pair))[0]


def _beats_narrow(order: Order, sense: Sense, theme: Theme, shared: set[str]) -> bool:
    """The theme's own narrow wording is better than a task, or an order that is mostly about its occasion."""
    stray = set(terms(order.text)) - shared - theme.vocabulary - LIGHT_TERMS
    on_topic = sense.kinship.theme is theme and not sense.defies_theme
    return sense.manner.is_standing_order or (on_topic and not sense.manner.is_task and len(stray) <= 2)


def _themed(theme: Theme, best: Order | None, shared: set[str]) -> Worded:
    """The user's own order is suggested when it is deliberate, or has particulars that the theme lacks."""
    if best is None or words(best.text) == words(theme.rule):
        return Worded(wordings=Wordings(theme.narrow, theme.rule, theme.habit), suggested="b", section=theme.section)
    own = set(terms(best.text))
    particular = bool((own & shared) - theme.vocabulary - LIGHT_TERMS) or bool(re.search(r'["`]', best.text))
    deliberate = best.form in ("order", "ban", "norm") and len(own - LIGHT_TERMS) >= 2 and len(own - shared) <= 2
    deliberate = deliberate and not _A_MATTER_OF_DEGREE.search(best.text)
    wordings = Wordings(best.text, theme.rule, theme.habit)
    return Worded(wordings=wordings, suggested="a" if particular or deliberate else "b", section=theme.section)


def _most_central(senses: Sequence[Sense]) -> str:
    return senses[int(likeness(senses, senses).mean(axis=1).argmax())].text


def _untranslated(said: str) -> Worded:
    """Nothing offline can translate an order, and agents read any language."""
    said = (trim(said) or said).rstrip("。！？")
    rule = f"{said}。" if is_unspaced(said) and " " not in said else sentence(said)
    habit = "Treat each correction as a standing rule, in whatever language it was given."
    return Worded(wordings=Wordings(rule, f"In every task, however small, keep to this rule: {rule}", habit))


def _framed(said: str) -> Worded:
    """For a critique that must have a proposal. An order is kept as it is; a complaint becomes a check."""
    resolved = order_of(re.sub(r"\b(?:it|this)\b(?!')", "the answer", said, flags=re.IGNORECASE))
    if resolved and resolved.text and resolved.form != "fact":
        return Worded(wordings=Wordings(resolved.text, broadened(resolved), habit_behind(resolved)))
    quoted = f"“{trim(said) or said}”"
    is_order = resolved is not None and resolved.form in ("plain", "order", "ban", "norm")
    rule = (
        f"Keep to this instruction: {quoted}."
        if is_order
        else f"Before finishing, check the work for this fault: {quoted}."
    )
    return Worded(
        wordings=Wordings(
            rule, in_every_task(rule), "Check new work against the faults that were found in earlier work."
        )
    )
