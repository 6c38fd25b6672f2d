"""Rewriting a clause as an order.

What no pattern fits, or what still leans on the conversation afterwards, gives no order: a missing wording is better
than a broken one.
"""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Literal

from ....text.words import terms
from .rewrites import REWRITES, impersonal, stands_alone
from .words import VERBS, continuing, polish, sentence, trim

# Cutting a clause where speech runs two statements together, so that an order is worded without the remark by it.

_STRETCH = re.compile(
    r"(?<!e\.g)(?<!i\.e)(?<!the )[.!?]+\s+|;\s+|\s[—–-]\s|(?<=\w again),\s+|,\s+(?:(?:but|so) )?"
    r"(?=(?:please|just|always|use|we|don't|do not|never use|stop|you|i|it's|why|look|be|check|run|fix"
    r"|next time|from now on|in future|going forward)\b)",
    re.IGNORECASE,
)
_COMMA = re.compile(r", (?:but )?(?!(?:and|or|not|nor|which|who|where|like|such|if|when|unless|except)\b)")
_UNFINISHED = re.compile(r",|\b(?:when|whenever|if|unless|once|while|until|sure|ensure|whether)\b|^do (?!not)", re.I)
_FINITE = re.compile(r"\b(?:is|are|was|were|has|have|will)\b|n't\b|\b(?:it|that|there)'s\b", re.IGNORECASE)
_REMARK = re.compile(
    r"(?:(?!and |or )[^\s,]+ ){0,4}(?:is|are|was|were|has|does|will)(?:n't)? "
    r"|(?:(?!and |or )[^\s,]+ ){1,2}\w+[^\Ws]s (?:the|this|that|those|these|it|them|us)\b",
    re.IGNORECASE,
)
_COMMAS_TRIED = 4

FormOf = Callable[[str], str]
"""How a stretch is put, as an order's form, or "" if in no known way."""


def stretches_of(clause: str, form_of: FormOf) -> list[str]:
    cuts = [0, *(cut.end() for cut in _STRETCH.finditer(clause)), len(clause)]
    return [part for start, end in pairwise(cuts) for part in _unspliced(clause[start:end].strip(), form_of)]


def _unspliced(stretch: str, form_of: FormOf) -> Iterator[str]:
    for comma in list(_COMMA.finditer(stretch))[:_COMMAS_TRIED]:
        left, right = stretch[: comma.start()], stretch[comma.end() :]
        if _is_splice(trim(left), right, form_of):
            yield left
            yield from _unspliced(right, form_of)
            return
    yield stretch


def _is_splice(left: str, right: str, form_of: FormOf) -> bool:
    """Whether a comma joins two statements, of which one is an order. A list or a condition is one statement."""
    is_open = left.count("`") % 2 or left.count('"') % 2 or left.count("(") > left.count(")")
    if is_open or " " not in left or " " not in right or _UNFINISHED.search(left):
        return False
    first, second = form_of(left), form_of(right)
    if first in ("", "fact"):
        return second not in ("", "fact") and bool(first or _FINITE.search(left))
    if first == "norm" and second == "plain":
        return re.search(r"\b(?:not|never)\b|n't\b", left) is not None and " or " not in right
    is_remark = second != "plain" and _REMARK.match(right) is not None
    return not right.startswith("so ") and (first == second == "norm" or is_remark)


Form = Literal["plain", "order", "ban", "blame", "reminder", "norm", "fact"]
"""How it was put. `plain` is a bare imperative, which may as well be a task; `blame` and `reminder` are complaints."""

_SETTING = re.compile(
    r"((?:when|whenever|before|after|if|for|in|while|(?:every|each|any|next) time) [^,]{3,80}?)"
    r"(?:, (?:then )?|(?: to| to first)? (?=(?:always|never|please|don't|do not|make sure)\b))(.+)",
    re.IGNORECASE,
)
_REPORTED = re.compile(
    r"(?:how many times (?:do|must|have) i (?:have to |need to )?(?:tell|told|say|said)(?: you| it| this)?(?: to)?"
    r"|(?:you|that|this|wrong)\b[^:]{0,40}(?=: )"
    r"|i(?:'ve| have)? (?:already )?(?:said|told you|meant)(?: this| before| already| that)*(?! (?:to|not|never) ))"
    r"[,:]? ",
    re.IGNORECASE,
)
_DICTATED = re.compile(
    r"(?:(?:can|could) you |we (?:need to|should) )?(?:add|create|make|put|save|update|write) (?:\S+ ){0,4}?"
    r"@?(?:rules?|skill|memory|instructions|(?:claude|agents|gemini)\.md)"
    r"(?::|(?: to| that| which)? (?:specif|say|stat)\w*(?: that| to|:)?| that(?= (?:we|you) )| to(?= ensure )) ",
    re.IGNORECASE,
)
_ONLY_ASKED = re.compile(
    r"i (only |just )?(?:asked|wanted)(?: (?:you )?(to)| for|(?= an? )) ([^,;.]{3,60})[,;.] "
    r"(?:so |please )?(?:not (?:for you )?(?:to )?|don't |do not )(\w+)(.*)",
    re.IGNORECASE,
)
_TAG = re.compile(r", (?:right|no|ok|okay|remember|isn't it)\?+$", re.IGNORECASE)
_BARE_TAG = re.compile(r"(?<=\w)(?<!\bis)(?<!'s)(?<!\bthat)(?<!\bit)(?<!\bbe) ok(?:ay)?\?+$", re.IGNORECASE)
_DISBELIEF = re.compile(r"\bdid you (?:just|seriously) ", re.IGNORECASE)
_SEEN_AGAIN = re.compile(r"\bagain\W*$", re.IGNORECASE)
_THING = r"(?!(?:it|this|that|not|is|are|do|did|you|we|try|so)\b)([^\s,]+(?: [^\s,]+){0,2}?)"
_QUERIED = re.compile(rf"(?:why (?:an? |the )?|another ){_THING}(?: again)?\?+|{_THING} again[?!]+", re.IGNORECASE)
_REQUEST = re.compile(r"(?:can|could|would|will) ", re.IGNORECASE)
_RULE_FILE = re.compile(r"(?:did you )?(?:use |read |see |follow ?)?@?([\w./-]+\.mdc)", re.IGNORECASE)
_PASSING_TROUBLE = re.compile(
    r"\b(?:too|still|wrong|broken|bad|fine|good|great|missing|incorrect|unclear|vague|confusing|ok|fix|problem|issue)\b"
    r"|n't\b|\b(?:is|are) (?:not\b|(?!\w+ed (?:in|by|as|from|under|with))\w+(?:ing|ed)\b)"
)
_AT_PRESENT = re.compile(r"\b(?:\w+ again|(?<!from )now|today|yesterday|suddenly|anymore)\b", re.IGNORECASE)
_STATE = re.compile(
    r" (?:is|are) (?:(?:all|so|very|super|quite|way|pretty|completely|totally|a bit|kind of) [a-z]+\b|[a-z]*[a-rt-z]$)"
)
_FOR_THE_RECORD = re.compile(r"\b(?:remember|fyi|note|in mind|for the record|reference)\b|^\W*(?:all|our) ", re.I)
_HISTORY = re.compile(r"\b(?:was|were|has|have|had) (?:always|never)\b|\bnever (?:\w+ed|got|ran)\b")
_STILL_LACKING = re.compile(r"no [\w -]+ (?:on|in|for) (?:the|this|that) [\w -]+, again\W*", re.IGNORECASE)
_PURPOSE = r"([^,;]+?)((?: (?:for|in|to|when) [^,;]+)?)\."
_BAN_ON_USE = re.compile(rf"(?:Do not use|Never use|Avoid) {_PURPOSE}")
_USE = re.compile(rf"(?:Always use|Use|Only use|Prefer) {_PURPOSE}")
_CONTRAST = re.compile(r" (?:not|instead of|rather than|over) ")


@dataclass(frozen=True, slots=True)
class Order:
    draft: str
    form: Form

    @property
    def text(self) -> str:
        """A sentence, or "" if it cannot stand alone. Most clauses are never worded, so this is made late."""
        return _finish(self.draft)


def order_of(clause: str) -> Order | None:
    """The order that a clause gives or implies, or None if it is put in no way that we know."""
    clause = _BARE_TAG.sub(", ok?", clause.replace("’", "'"))
    if order := _within_the_request(clause):
        return order
    stretches = stretches_of(clause, _form_of)
    if len(stretches) == 1 or (_SETTING.fullmatch(trim(clause)) and ". " not in clause):
        return _order_in(clause)
    orders = [order for stretch in stretches if (order := _order_in(stretch))]
    if len(orders) > 1 and orders[0].form == "plain" and _SEEN_AGAIN.search(stretches[0]):
        del orders[0]  # "print calls again, use the logger" does not ask for calls to be printed
    pointed = [order for order in orders if order.form != "fact"]
    worded = [order for order in pointed if order.text]
    if len(worded) == 1 and (queried := _QUERIED.fullmatch(stretches[0])):
        return contrasted(Order(f"avoid {queried[1] or queried[2]}", "blame"), worded[0]) or worded[0]
    return _joined(*worded[:2]) if len(worded) > 1 else next(iter(worded or pointed or orders), None)


def _form_of(stretch: str) -> str:
    order = _order_in(stretch)
    return order.form if order else ""


def _within_the_request(clause: str) -> Order | None:
    """A ban that holds only for one kind of request keeps it: "I only asked for a review, don't edit anything"."""
    said = _ONLY_ASKED.fullmatch(trim(clause)) if _ONLY_ASKED.search(clause) else None
    if said is None or said[4].lower() not in VERBS:
        return None
    only, to, request, verb, rest = said.groups()
    return Order(f"when asked {'only ' * bool(only)}{to or 'for'} {request}, do not {verb.lower()}{rest}", "ban")


def contrasted(ban: Order, use: Order) -> Order | None:
    """Make "use pnpm, not npm" of "do not use npm" and "use pnpm". None unless they name two different things."""
    wrong, right = _BAN_ON_USE.fullmatch(ban.text), _USE.fullmatch(use.text)
    if not wrong or not right or set(terms(wrong[1])) <= set(terms(right[1])) or _CONTRAST.search(use.text):
        return None
    purpose = right[2] or wrong[2]
    return Order(f"use {right[1]}, not {wrong[1]}{purpose and ','}{purpose}", "order")


def _joined(first: Order, second: Order) -> Order:
    if both := contrasted(first, second) or contrasted(second, first):
        return both
    if first.form in ("blame", "reminder") and second.form not in ("blame", "reminder"):
        return Order(second.draft, "order")
    if first.form == second.form == "norm" and first.text.startswith("The ") and not second.text.startswith("The "):
        return second  # the case at hand, and then the norm behind it
    return Order(f"{first.text[:-1]}; {continuing(second.text)}", second.form if first.form == "plain" else first.form)


@lru_cache(maxsize=64)
def _order_in(stretch: str) -> Order | None:
    if _STILL_LACKING.fullmatch(stretch):
        return None
    text = trim(_DISBELIEF.sub("why did you ", stretch))
    if reported := _REPORTED.match(text) or _DICTATED.match(text):
        text = trim(text[reported.end() :])
    if named := _RULE_FILE.fullmatch(text):
        return Order(f"follow `{named[1]}` whenever it applies", "reminder")
    order = _with_setting(text) or _rewrite(text)
    if order is None:
        return None
    asks = stretch.endswith("?") and not _REQUEST.match(text) and not _TAG.search(stretch)
    if asks and order.form in ("plain", "norm", "fact"):
        return None
    if order.form == "plain" and re.search(r", always\W*$", stretch):
        return Order(f"always {order.draft}", "order")
    return Order("", "fact") if _is_a_report(order, stretch) else order


def _is_a_report(order: Order, stretch: str) -> bool:
    """Whether it tells how things stand or stood, as "the build is red again" does, and not how they are arranged."""
    if order.form == "norm":
        return _HISTORY.search(order.draft) is not None
    if order.form != "fact":
        return False
    is_state = _STATE.search(order.draft) and not _FOR_THE_RECORD.search(stretch)
    return bool(is_state or _PASSING_TROUBLE.search(order.draft) or _AT_PRESENT.search(stretch))


def _with_setting(text: str) -> Order | None:
    setting = _SETTING.fullmatch(text)
    if setting and (order := _rewrite(trim(setting[2]))):
        return Order(f"{setting[1]}, {order.draft}", "order" if order.form == "plain" else order.form)
    return None


def _rewrite(text: str) -> Order | None:
    for form, opens, rewrite in _patterns():
        if (opening := opens.match(text)) and (draft := rewrite(text[opening.end() :])):
            return Order(draft, form)
    return None


@cache
def _patterns() -> list[tuple[Form, re.Pattern[str], Callable[[str], str]]]:
    table = tomllib.loads(files(__package__).joinpath("patterns.toml").read_text("utf-8"))
    parts = re.compile("|".join(table["parts"]))

    def compiled(opens: list[str]) -> re.Pattern[str]:
        return re.compile(parts.sub(lambda part: table["parts"][part[0]], "|".join(opens)), re.IGNORECASE)

    return [(each["form"], compiled(each["opens"]), REWRITES[each["rewrite"]]) for each in table["patterns"]]


@lru_cache(maxsize=20_000)
def _finish(draft: str) -> str:
    text = polish(impersonal(draft))
    if not 2 <= len(text.split()) <= 34 or not stands_alone(text):
        return ""
    needed = 1 if re.search(r"\b(?:use|avoid|never|not) ", text) else 2
    return sentence(text) if len(terms(text)) >= needed else ""
