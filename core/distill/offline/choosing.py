"""Choosing, of the orders that a lesson's sayings give, the one that best stands alone."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ...meaning import stance, terms
from ...meaning.vectors import is_common
from .grammar import Order, contrasted
from .senses import LIGHT_TERMS, Sense, likeness, senses_of

_FORM_MERIT = {"order": 0.15, "ban": 0.12, "norm": 0.1, "plain": 0.08, "reminder": 0.03, "blame": 0.03, "fact": 0.03}
_GENERAL = re.compile(
    r"\b(?:always|never|(?<!and )not|avoid|every|each|before|after|when|whenever|instead|rather|only|must|should)\b",
    re.IGNORECASE,
)
_ERRAND = re.compile(
    r"(?:Find|Fix|Update|Create|Give|Review|Investigate|Implement|Remove|Delete|Rename|Move|Change|Read|Check"
    r"|Look|Ask|Show|Extract|Display|Tell|Commit|Push|Pull|Merge|Start|Continue|Try|Address|Add (?:an?|the)"
    r"|Clean up|Go through|Take a look|Make sure that the|Ensure the)\b"
)
_IN_VIEW = re.compile(r"\b(?:this|these|those) (?!repo|project|codebase|function|file|class)\w+", re.IGNORECASE)
_WEAKNESSES = (
    (re.compile(r"^(?!When|Before|After|If|For|In).* first\.$"), 0.1),  # before what?
    (re.compile(r"\b(?:it|them|back)\b"), 0.08),
    (re.compile(r"\bthe\b"), 0.04),
    (re.compile(r"\.mdc`"), 0.3),  # the rule itself is better than the name of its file
)
_ONE_OCCASION = re.compile(
    r"^Avoid (?:an?|the) |\b(?:about|on) (?:what|how|why)\b"  # one thing that was in view
    r"|\"(?:[^\" ]+ ){4}[^\"]+\""  # the text of one message
    r"|\b(?:says?|said) to\b|\b(?:previous|remaining|the wrong|any other|new behaviou?r|suggestions|rest of)\b"
    r"|^(?!When|Before|After|If|For|In)[^,;]+ [^,;]+, (?!not|never|and|or|but|so|which)"  # a remark run into it
    r"(?:\S+ ){1,3}(?:is|are|was|does)\b"
)
_ARTICLE = re.compile(r" (?:an?|the) ")
_FIRST_VERB = re.compile(r"^(?:Do not |Never |Always )?\w+")
_LONGEST = 24
_LOWER_CASE_WORD = re.compile(r"(?<= )[a-z]{5,}(?=[,;.]?(?: |$))")


@dataclass(frozen=True, slots=True)
class Candidate:
    order: Order
    source: Sense
    is_rough: bool
    """A reviewer would have to edit it: it is an errand, or belongs to one occasion, or says next to nothing."""

    @property
    def is_deliberate(self) -> bool:
        """It was put as a rule, and was not drawn from a complaint or a request."""
        if _GENERAL.search(self.order.text):
            return self.order.form not in ("blame", "reminder", "fact")
        return self.order.form in ("order", "norm") and len(terms(self.order.text)) > 2

    @property
    def is_general(self) -> bool:
        """It was said of every case, not of the one in hand."""
        return self.source.manner.is_standing_order or self.source.manner.is_norm


def shared_terms(senses: Sequence[Sense]) -> set[str]:
    """The terms that recur. What only one saying has belongs to its occasion, not to the lesson."""
    spread = Counter(term for sense in senses for term in sense.terms)
    return {term for term, count in spread.items() if count >= min(len(senses), max(2, len(senses) / 3))}


def subject_of(order: Order) -> set[str]:
    """The terms that say what an order is about. Its verb would fit many others."""
    text = order.text if order.form in ("norm", "fact") else _FIRST_VERB.sub("", order.text)
    return set(terms(text)) - LIGHT_TERMS


def candidates(senses: Sequence[Sense], shared: set[str]) -> list[Candidate]:
    """The orders that can be made of the sayings, with the one that best speaks for them all first."""
    made = {_respelt(sense.order): sense for sense in senses if sense.order}
    made |= _contrasts(made, shared)
    if not made:
        return []
    found = [
        Candidate(order, sense, _is_rough(order, sense) or _strays(order, sense, senses))
        for order, sense in made.items()
    ]
    central = likeness(senses_of([order.text for order in made]), senses).mean(axis=1).tolist()
    ranked = sorted(zip(found, central, strict=True), key=lambda pair: -pair[1] - _merit(pair[0], shared))
    return [candidate for candidate, _ in ranked]


def _contrasts(made: dict[Order, Sense], shared: set[str]) -> dict[Order, Sense]:
    """A ban from one saying together with the remedy from another, where the remedy's saying names the same fault."""
    return {
        both: sense
        for ban in made
        for use, sense in made.items()
        if (both := contrasted(ban, use)) and both.text and stance(ban.text).unwanted & shared & sense.terms
    }


def _merit(candidate: Candidate, shared: set[str]) -> float:
    order = candidate.order
    own, side = set(terms(order.text)), stance(order.text)
    covered = len(own & shared) / max(len(shared), 1)
    gains = 0.3 * covered + _FORM_MERIT[order.form] + 0.1 * candidate.is_general
    gains += 0.2 * bool((side.wanted and side.unwanted) or ", not " in order.text)
    gains += 0.15 * order.text.startswith("When") + 0.12 * bool(_GENERAL.search(order.text))
    losses = 0.025 * len(own - shared - LIGHT_TERMS) + 0.1 * (len(own) < 3) + 0.3 * candidate.is_rough
    return gains - losses - sum(loss for weakness, loss in _WEAKNESSES if weakness.search(order.text))


def _is_rough(order: Order, sense: Sense) -> bool:
    text = order.text
    if _ONE_OCCASION.search(text) or text.count(" ") >= _LONGEST or sense.text.endswith(":"):
        return True
    if LIGHT_TERMS.issuperset(terms(text)):  # "avoid code changes" is true only with a condition that was left out
        return True
    if (
        order.form in ("plain", "reminder", "norm", "order")
        and not sense.manner.is_standing_order
        and _IN_VIEW.search(order.draft)
    ):
        return True
    if order.form == "norm" and "passing" in sense.manner.cues and not sense.manner.is_standing_order:
        return True  # "the export should work now"
    if _GENERAL.search(text) or sense.manner.is_standing_order:
        return False
    return _ERRAND.match(text) is not None or (sense.manner.is_task and _ARTICLE.search(text) is not None)


def _strays(order: Order, source: Sense, senses: Sequence[Sense]) -> bool:
    """Whether the other sayings hardly mention what it is about, so that it does not speak for them."""
    about = subject_of(order)
    others = [sense for sense in senses if sense is not source]
    mentioned = len(about & {term for sense in others for term in sense.terms})
    if others and order.form == "fact" and not source.manner.is_standing_order:
        return 2 * mentioned < len(about)  # nothing but its being said again tells a fact from a passing remark
    if len(others) < 2 or source.manner.is_norm or any(sense.theme == source.theme >= 0 for sense in others):
        return False
    return 4 * mentioned < len(about)


def _respelt(order: Order) -> Order:
    """Two swapped letters are put back. Any other slip might be a name."""
    text = order.text.removesuffix(".")
    mended = text if "`" in text else _LOWER_CASE_WORD.sub(lambda word: _unswapped(word[0]), text)
    return order if mended == text else Order(mended, order.form)


def _unswapped(word: str) -> str:
    if is_common(word) or is_common(word[:-1]) or is_common(word[:-2]):
        return word
    swaps = (f"{word[:at]}{word[at + 1]}{word[at]}{word[at + 2 :]}" for at in range(1, len(word) - 1))
    return next(filter(is_common, swaps), word)
