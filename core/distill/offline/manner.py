"""How a clause is put: as a task, a complaint or a standing order, and with which signals."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal

from ...meaning.words import is_english, word_set
from ...model import Signal
from ..safeguards import weakens_safeguard
from ..signals import signals_of
from .cues import cues_of
from .grammar import Form, Order, order_of

_STANDING = frozenset({"standing", "opens_absolute"})
_POINTED = frozenset({"contrast", "opens_dont", "opens_no", "told", "why_you", "why_not", "you_failed", "prefer"})
_GENERAL = _STANDING | _POINTED | word_set("always never order make_sure negation opens_use custom each of_a_kind")
_SAYS_HOW = ("use", "keep", "put", "name", "prefix", "follow", "store", "indent", "ask", "avoid", "only", "be ", "pin")
_DEED = "use|do|add|allow|write|put|import|mock|edit|touch|modify|change|rename|commit|push|merge|squash|rebase|deploy"
"""What is left undone by choice. "We don't check the length" is more often the report of a bug."""
_CUSTOM = re.compile(
    rf"(?:^\W*(?:\w+\W+)?|[.;?!] )we (?:don't|dont|do not) (?:{_DEED}) (?!(?:the|this|that|it|them|any\w*)\b)"
    r"|\b(?:we|project|repo) (?:only )?uses? [^.;]+ (?:not|instead of|rather than) "
    r"|\bin (?:this|our) (?:repo|repository|project|codebase|team),? we\b"
    r"|\b(?:without (?:asking|checking with)|unless i (?:\w+ly )?(?:ask|say|tell))\b"
)
_OF_EVERY_CASE = re.compile(
    r"(?:Every|Each|All|Any|Anything|Everything) (?!one|of)(?:\S+ ){0,4}(?:must|should|needs?|go|goes|belongs?)\b"
    r"|(?!The |Users? |An? )(?:\S+ ){1,4}(?:(?:should|must) (?:always|never)|always (?:go|goes|belongs?))\b"
)
_ON_SCREEN = re.compile(
    r"\b(?:show|shown|see|appear|display\w*|visible|click\w*|open|able to|buttons?|screens?|the new)\b"
)
"""Words of a requirement for the product, which is put as a norm is."""
_SAID_BEFORE = re.compile(
    r"\bi(?:'ve| have)? (?:already |just )?(?:told you|said|asked you)\b|\bhow many times|\bfor the \w+ time\b"
    r"|\byou keep \w+ing|\bwe (?:already )?agreed|^\W*(?:once |yet )?again\b"
    r"|说过|告诉过|言った|言いました|te dije|já (?:te )?(?:disse|falei)|(?:dir|schon) gesagt|déjà dit|же говорил"
)


@dataclass(frozen=True, slots=True)
class Manner:
    cues: frozenset[str]
    form: Form | Literal["none", "foreign"]
    attempt: Order | None
    is_task: bool
    """It only asks for something to be done, with no word on how, as "run the tests" does."""
    is_norm: bool = False
    """It says what is done here, or what holds in every case: "we don't squash", "every route needs a test"."""

    @property
    def is_pointed(self) -> bool:
        """It objects, insists or contrasts."""
        return self.form in ("order", "ban", "blame", "reminder", "norm") or not self.cues.isdisjoint(_POINTED)

    @property
    def is_announced(self) -> bool:
        """It comes with "from now on" or "remember"."""
        return "standing" in self.cues or self.cues >= {"opens_absolute", "told"}

    @property
    def is_standing_order(self) -> bool:
        """It is plainly meant for more than this once."""
        cues = self.cues
        if "standing" not in cues and cues & {"passing", "hedges", "product"}:
            return False
        if self.form in ("norm", "fact"):  # "it always crashes" describes the product
            return self.is_announced or (bool(cues & {"always", "never"}) and not cues & {"breaks", "fault", "points"})
        if self.form == "plain":
            return bool(cues & _STANDING) or "never" in cues
        if self.form == "foreign":  # with no grammar to tell an order from a report, two cues must agree
            return "opens_absolute" in cues or ("standing" in cues and bool(cues & {"always", "never", "opens_dont"}))
        return self.form in ("order", "ban") and bool(cues & (_STANDING | {"always", "never"}))

    @property
    def finds_fault(self) -> bool:
        """For an evaluator's clause: it does more than praise or describe."""
        if "no_fault" in self.cues:
            return False
        if "praise" in self.cues and "negation" not in self.cues and self.form in ("none", "fact", "blame"):
            return False
        return self.form not in ("none", "fact") or bool(self.cues & {"fault", "negation", "excess", "contrast"})


def manner_of(text: str) -> Manner:
    cues = _shared(cues_of(text))
    if not is_english(text):
        return Manner(cues, "foreign", None, is_task=False)
    order = order_of(text)
    if order is None:
        return Manner(cues, "none", None, is_task=False)
    is_task = order.form == "plain" and cues.isdisjoint(_GENERAL) and not order.draft.lower().startswith(_SAYS_HOW)
    is_task = is_task and not weakens_safeguard(text)
    return Manner(cues, order.form, order, is_task, _is_norm(text, order, cues))


def _is_norm(text: str, order: Order, cues: frozenset[str]) -> bool:
    if order.form not in ("norm", "order", "ban") or cues & {"passing", "hedges", "question", "breaks"}:
        return False
    if order.form == "norm":
        return _OF_EVERY_CASE.match(order.text) is not None and not _ON_SCREEN.search(order.text)
    return _CUSTOM.search(text.lower().replace("’", "'")) is not None and not cues & {"product"} and bool(order.text)


@cache
def _shared(cues: frozenset[str]) -> frozenset[str]:
    """One copy of each set, which tens of thousands of clauses would otherwise repeat."""
    return cues


def complains_of_repeating(text: str) -> bool:
    """Whether it says that this is not the first time. "Run it again" only asks for a second go."""
    text = text.lower().replace("’", "'")
    again = re.search(r"(?<!try )\bagain\b", text) and manner_of(text).form != "plain"
    return bool(again or _SAID_BEFORE.search(text))


def signals_fitting(text: str, manner: Manner) -> tuple[Signal, ...]:
    """The signals that a clause can be read as, the likeliest first. What it is about counts for more than its tone."""
    tags, form = signals_of(text), manner.form
    catches = form in ("reminder", "none", "fact") and bool(manner.cues & {"did_you", "fault"})
    readings: dict[Signal, bool] = {
        "format-edict": "format-edict" in tags,
        "error-catch": "error-catch" in tags or catches,
        "domain-injection": form in ("fact", "norm") or ("domain-injection" in tags and form in ("none", "foreign")),
        "correction": "correction" in tags or form not in ("fact", "none", "foreign"),
    }
    return tuple(signal for signal, fits in readings.items() if fits)
