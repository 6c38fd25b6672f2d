"""Cutting a clause where speech runs two statements together, so that an order is worded without the remark by it."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from .tidy import trim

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
