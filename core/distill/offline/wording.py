"""Wording a lesson narrowly, broadly and as a habit, from what was said."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from ...meaning import opposed, stance, terms
from ...meaning.words import STOP_WORDS, words
from ...model import Choice, Wordings
from .catalogue import Theme
from .choices import Choosing, choosing_in
from .orders import Order, order_of
from .senses import Sense, likeness, senses_of
from .tidy import trim
from .verbs import base_of, gerund

_FORM_MERIT = {"order": 0.15, "ban": 0.12, "norm": 0.08, "plain": 0.05, "reminder": 0.03, "blame": 0.03, "fact": 0.0}
_NEAR_THEME = 0.45
_TRIED = 24


@dataclass(frozen=True, slots=True, kw_only=True)
class Worded:
    wordings: Wordings
    suggested: Choice
    section: str = ""
    is_fact: bool = False


def word(senses: Sequence[Sense], projects: Sequence[str], *, insist: bool = False) -> Worded | None:
    """None if nothing decent can be made of it. To `insist` is to take a framed quotation over nothing."""
    senses = senses[:_TRIED]
    theme = _theme_of(senses)
    orders = _orders(senses)
    if orders:
        return _from_orders(orders, theme, senses, projects)
    if theme:
        narrow = _within(projects, theme.rule) or _in_every_task(theme.rule)
        return Worded(wordings=Wordings(narrow, theme.rule, theme.habit), suggested="b", section=theme.section)
    if insist or all(_is_foreign(sense.text) for sense in senses):
        return _framed(senses)
    return None


def _theme_of(senses: Sequence[Sense]) -> Theme | None:
    """The theme that most of the sayings name and come near to, and that none of them opposes."""
    named = Counter(sense.theme for sense in senses if sense.theme >= 0).most_common(1)
    if not named or 2 * named[0][1] <= len(senses) - (len(senses) > 2):
        return None
    kin = [sense for sense in senses if sense.theme == named[0][0]]
    theme = kin[0].kinship.theme
    if max(sense.kinship.nearness for sense in kin) < _NEAR_THEME:
        return None
    orders = [order.text for sense in kin if (order := order_of(sense.text)) and order.text]
    return None if any(opposed(order, theme.rule) for order in orders) else theme


def _orders(senses: Sequence[Sense]) -> list[Order]:
    """The orders that can be made of the sayings, the one that best speaks for them all first."""
    made = {order.text: order for sense in senses if (order := order_of(sense.text)) and order.text}
    if not made:
        return []
    central = likeness(senses_of(list(made)), senses).mean(axis=1)
    spread = Counter(term for sense in senses for term in sense.terms)

    def merit(order: Order, centrality: float) -> float:
        own = set(terms(order.text))
        stray = sum(spread[term] < 2 for term in own) if len(senses) > 1 else 0
        both_sides = bool(stance(order.text).wanted and stance(order.text).unwanted)
        return centrality + _FORM_MERIT[order.form] + 0.12 * both_sides - 0.02 * stray - 0.1 * (len(own) < 3)

    ranked = sorted(zip(made.values(), central.tolist(), strict=True), key=lambda pair: -merit(*pair))
    return [order for order, _ in ranked]


def _from_orders(
    orders: Sequence[Order], theme: Theme | None, senses: Sequence[Sense], projects: Sequence[str]
) -> Worded:
    best = orders[0]
    section = theme.section if theme else _nearest_section(senses)
    if choosing := choosing_in(best.text):
        return Worded(wordings=_of_a_choice(best.text, choosing), suggested="a", section=choosing.section)
    if theme and words(theme.rule) != words(best.text):
        own_words = best.form in ("order", "ban", "norm") and len(terms(best.text)) >= 3
        return Worded(
            wordings=Wordings(best.text, theme.rule, theme.habit), suggested="a" if own_words else "b", section=section
        )
    habit = theme.habit if theme else _habit(best)
    narrow = _within(projects, best.text) or _narrower(best, orders)
    wordings = Wordings(narrow, best.text, habit) if narrow else Wordings(best.text, _in_every_task(best.text), habit)
    return Worded(wordings=wordings, suggested="b" if narrow else "a", section=section, is_fact=best.form == "fact")


def _of_a_choice(order: str, choosing: Choosing) -> Wordings:
    return Wordings(order, f"Use {choosing.chosen} for {choosing.job}.", choosing.habit)


def _narrower(best: Order, orders: Sequence[Order]) -> str:
    """Another order that says all that the best one does, and more."""
    said = set(terms(best.text))
    return next(
        (order.text for order in orders if said < set(terms(order.text)) and not opposed(order.text, best.text)), ""
    )


def _within(projects: Sequence[str], rule: str) -> str:
    names = list(dict.fromkeys(PurePath(project).name for project in projects if PurePath(project).name))
    if not names:
        return ""
    place = " and ".join(names[:2]) if len(names) == 2 else names[0]
    return f"In {place}, {_continuing(rule)}"


def _continuing(rule: str) -> str:
    """The sentence without its capital, unless it starts with a name."""
    first = rule.split()[0]
    return rule[0].lower() + rule[1:] if first[1:] == first[1:].lower() else rule


def _in_every_task(rule: str) -> str:
    return f"In every project and every task, {_continuing(rule)}"


def _habit(order: Order) -> str:
    """The habit behind an order that belongs to no theme."""
    text = order.text.removesuffix(".")
    if order.form in ("fact", "norm"):
        return "Check the project's own conventions and definitions before assuming the usual ones."
    if contrast := re.fullmatch(
        r"(?:Always )?(?:Use|Prefer) ([^,]{1,40}?),? (?:not|never|instead of|rather than|over) ([^,]{1,40})", text
    ):
        return f"Where there is a choice, as between {contrast[1]} and {contrast[2]}, find out which the project uses first."
    if ban := re.fullmatch(r"(?:Do not|Never) (\w+) ([^,;]{1,60})", text):
        return f"Check what the project allows before taking a step such as {gerund(ban[1])} {ban[2]}."
    step = re.fullmatch(r"(?:Always )?(\w+) ([^,;]{1,60})", text)
    if step and (verb := base_of(step[1])) and " and " not in step[2] and verb not in ("avoid", "prefer"):
        return f"Keep to the project's routines, such as {gerund(verb)} {step[2]}, without waiting for a reminder."
    return "Find out how the project does a thing before doing it in the usual way."


def _nearest_section(senses: Sequence[Sense]) -> str:
    kinship = max((sense.kinship for sense in senses), key=lambda kinship: kinship.nearness)
    return kinship.theme.section if kinship.named and kinship.nearness >= _NEAR_THEME else ""


def _is_foreign(text: str) -> bool:
    """Not English, as far as a lack of English function words and verbs can tell."""
    said = words(text)
    english = sum(word in STOP_WORDS and len(word) > 2 for word in said)
    return not english and (not text.isascii() or (len(said) >= 4 and not any(base_of(word) for word in said[1:])))


def _framed(senses: Sequence[Sense]) -> Worded:
    """The most central saying, as it was said. Nothing offline can translate it or turn it round."""
    central = senses[int(likeness(senses, senses).mean(axis=1).argmax())].text
    said = (trim(central) or central).rstrip("。！？")
    if _is_foreign(central):
        rule = f"{said[0].upper() if said[0].isalpha() and ' ' in said else said[0]}{said[1:]}{'.' if ' ' in said else '。'}"
        broad = f"In every project and every task, keep to this: {rule}"
    else:
        rule = f"Before handing work over, make sure that nobody could say of it: “{said}”."
        broad = _in_every_task(rule)
    habit = "Treat each correction as a standing rule, and check later work against it."
    return Worded(wordings=Wordings(rule, broad, habit), suggested="a")
