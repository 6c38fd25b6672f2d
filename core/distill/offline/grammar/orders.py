"""Rewriting a clause as an order.

What no pattern fits, or what still leans on the conversation afterwards, gives no order: a missing wording is better
than a broken one.
"""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Literal

from ....meaning.words import terms
from .pronouns import impersonal, stands_alone
from .rewrites import REWRITES
from .tidy import continuing, polish, sentence, trim

Form = Literal["plain", "order", "ban", "blame", "reminder", "norm", "fact"]
"""How it was put. `plain` is a bare imperative, which may as well be a task; `blame` and `reminder` are complaints."""

_STRETCH = re.compile(
    r"(?<!e\.g)(?<!i\.e)[.!?]+\s+|;\s+|\s[—–-]\s|,\s+(?:(?:but|so) )?"
    r"(?=(?:please|just|always|use|we|don't|do not|never use|stop|you|i|it's|why|look|be|check|run|fix)\b)",
    re.IGNORECASE,
)
_SETTING = re.compile(
    r"((?:when|whenever|before|after|if|for|in|while|(?:every|each|any|next) time) [^,]{3,80}?)"
    r"(?:, (?:then )?| (?=(?:always|never|please|don't|do not|make sure)\b))(.+)",
    re.IGNORECASE,
)
_REPORTED = re.compile(
    r"(?:how many times (?:do|must|have) i (?:have to |need to )?(?:tell|told|say|said)(?: you| it| this)?(?: to)?"
    r"|(?:you|that|this|wrong)\b[^:]{0,40}(?=: )"
    r"|i(?:'ve| have)? (?:already )?(?:said|told you|meant)(?: this| before| already| that)*(?! (?:to|not|never) ))"
    r"[,:]? ",
    re.IGNORECASE,
)
_REQUEST = re.compile(r"(?:can|could|would|will) ", re.IGNORECASE)
_RULE_FILE = re.compile(r"(?:did you )?(?:use |read |see |follow ?)?@?([\w./-]+\.mdc)", re.IGNORECASE)
_PASSING_TROUBLE = re.compile(
    r"\b(?:too|still|wrong|broken|bad|fine|good|great|missing|incorrect|unclear|vague|confusing|ok|fix|problem|issue)\b"
    r"|n't\b|\b(?:is|are) (?:not\b|(?!\w+ed (?:in|by|as|from|under|with))\w+(?:ing|ed)\b)"
)
_PURPOSE = r"([^,;]+?)((?: (?:for|in|to|when) [^,;]+)?)\."
_BAN_ON_USE = re.compile(rf"(?:Do not use|Never use|Avoid) {_PURPOSE}")
_USE = re.compile(rf"(?:Always use|Use|Only use|Prefer) {_PURPOSE}")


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
    clause = clause.replace("’", "'")
    if not _STRETCH.search(clause) or (_SETTING.fullmatch(trim(clause)) and ". " not in clause):
        return _order_in(clause)
    cuts = [0, *(cut.end() for cut in _STRETCH.finditer(clause)), len(clause)]
    orders = [order for start, end in pairwise(cuts) if (order := _order_in(clause[start:end].strip()))]
    pointed = [order for order in orders if order.form != "fact"]
    worded = [order for order in pointed if order.text]
    return _joined(*worded[:2]) if len(worded) > 1 else next(iter(worded or pointed or orders), None)


def _joined(first: Order, second: Order) -> Order:
    """Two orders as one: "do not use npm" and "use pnpm" become "use pnpm, not npm"."""
    for ban, use in (first, second), (second, first):
        wrong, right = _BAN_ON_USE.fullmatch(ban.text), _USE.fullmatch(use.text)
        if wrong and right:
            purpose = right[2] or wrong[2]
            return Order(f"use {right[1]}, not {wrong[1]}{purpose and ','}{purpose}", "order")
    if first.form in ("blame", "reminder") and second.form not in ("blame", "reminder"):
        return Order(second.draft, "order")
    return Order(f"{first.text[:-1]}; {continuing(second.text)}", second.form if first.form == "plain" else first.form)


def _order_in(stretch: str) -> Order | None:
    text = trim(stretch)
    if reported := _REPORTED.match(text):
        text = trim(text[reported.end() :])
    if named := _RULE_FILE.fullmatch(text):
        return Order(f"follow `{named[1]}` whenever it applies", "reminder")
    order = _with_setting(text) or _rewrite(text)
    if order is None:
        return None
    if order.form in ("plain", "norm", "fact") and stretch.endswith("?") and not _REQUEST.match(text):
        return None
    if order.form == "plain" and re.search(r", always\W*$", stretch):
        return Order(f"always {order.draft}", "order")
    return Order("", "fact") if order.form == "fact" and _PASSING_TROUBLE.search(order.draft) else order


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
