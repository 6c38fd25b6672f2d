"""Whether two lines say the same or the opposite. In doubt they do neither: a false alarm costs more than a miss."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from .. import text as meaning
from ..markdown.escaping import key_of
from ..markdown.headings import term_set
from ..text import terms
from ..text.words import words

if TYPE_CHECKING:
    from ..text import Match

FLOOR = 0.35
"""The least score of a pair that is worth a look. "Use npm" and "Use pnpm" have little else in common."""

_ONE_SUBJECT = 0.62
_DUPLICATE = 0.72
_LIGHT = frozenset(terms("prefer keep make add write put ensure"))
_LITERAL = re.compile(r"`([^`]+)`|(\S*\d\S*|\S*\w[/_.]\w\S*)")
_NUMBER = re.compile(r"(?<!\S)\d+(?=%?\.?(?:\s|$))")
_LABEL = re.compile(r"\*\*[^*]{1,40}(?:\*\*:|:\*\*)|`[^`]+` ?[-:–—(]|\[")
_EXCEPTION = re.compile(r"\b(?:overrid\w+|except\w*|otherwise|unless|only)\b", re.IGNORECASE)
_ORDER = re.compile(r"\b(?:use|prefer|always|never|avoid|do not|don't|must|should|keep|indent|limit)\b", re.IGNORECASE)
_DENIAL = re.compile(r"(?:never|do not|don't) (?!forget)", re.IGNORECASE)
_SETTING = re.compile(r"\b(?:in|for|when|whenever|if|on|inside|under|during|within)\b([^,.;:]*)", re.IGNORECASE)


def restatements(texts: Sequence[str], others: Sequence[str], *, limit: int) -> Iterator[list[int]]:
    """For each text, the indexes of the others that say the same: its very words, then of the `limit` nearest."""
    by_key: dict[str, list[int]] = {}
    for index, other in enumerate(others):
        by_key.setdefault(key_of(other), []).append(index)
    for text, near in zip(texts, meaning.best_matches(texts, others, limit=limit, floor=FLOOR), strict=True):
        alike = (match.index for match in near if duplicates(text, others[match.index], match))
        yield list(dict.fromkeys((*by_key.get(key_of(text), ()), *alike)))


def duplicates(first: str, second: str, match: "Match") -> bool:
    """Whether one says all that the other does: neither has a name or a word of substance that the other lacks."""
    if match.opposed or match.score < _DUPLICATE or not _share_their_terms(first, second):
        return False
    if _is_flipped(first, second) or _marks_differ(first, second):
        return False
    return _has_literals_of(first, second) and _has_literals_of(second, first)


def contradicts(first: str, second: str, match: "Match") -> bool:
    """Opposed, and not because each speaks of its own case or one is a stated exception."""
    flipped = match.score >= _ONE_SUBJECT and _is_flipped(first, second)
    if not (match.opposed or flipped):
        return False
    if any(_EXCEPTION.search(text) or not (is_sentence(text) or _ORDER.search(text)) for text in (first, second)):
        return False
    one, other = term_set(first), term_set(second)
    if match.score < _ONE_SUBJECT and not len(one - other) == len(other - one) == 1:
        return False
    return flipped or not _settings_differ(first, second)


def is_sentence(text: str) -> bool:
    """Not a fragment or a labelled entry, which takes its meaning from what stands around it."""
    return not _LABEL.match(text) and (len(text.split()) >= 4 or text.endswith((".", "。", "!")))


def _share_their_terms(first: str, second: str) -> bool:
    less, more = sorted((term_set(first) - _LIGHT, term_set(second) - _LIGHT), key=len)
    if less == more:
        return True
    return less < more and 3 * len(less) >= 2 * len(more) and is_sentence(first) and is_sentence(second)


def _is_flipped(first: str, second: str) -> bool:
    """The very same order, but with another number or with "never" for "always"."""
    one, other = _order_in(first), _order_in(second)
    if not (one.is_order or other.is_order):
        return False
    if one.numbers != other.numbers:
        return one.without_numbers == other.without_numbers
    return one.is_denial != other.is_denial and one.without_side == other.without_side


class _Order(NamedTuple):
    is_order: bool
    is_denial: bool
    numbers: list[str]
    without_numbers: list[str]
    without_side: list[str]


@lru_cache(maxsize=20_000)
def _order_in(text: str) -> _Order:
    """Read once for each line, since a line is compared with several others."""
    return _Order(
        is_order=bool(_ORDER.search(text)),
        is_denial=bool(_DENIAL.match(text)),
        numbers=_NUMBER.findall(text),
        without_numbers=words(_NUMBER.sub("0", text)),
        without_side=[word for word in words(_DENIAL.sub("", text, 1)) if word != "always"],
    )


def _has_literals_of(text: str, other: str) -> bool:
    found = ((code or word).strip(".,;:()*").casefold() for code, word in _LITERAL.findall(other))
    return all(re.search(rf"(?<![\w/-]){re.escape(each)}(?![\w/-])", text.casefold()) for each in found)


def _marks_differ(first: str, second: str) -> bool:
    """Words that `terms` passes over can still tell two lines apart: "option A", "before" and "after"."""
    one, other = (set(re.findall(r"(?<=\w )[A-Z]\b|\b(?:before|after)\b", text)) for text in (first, second))
    return bool(one - other and other - one)


def _settings_differ(first: str, second: str) -> bool:
    one, other = ({term for case in _SETTING.findall(text) for term in terms(case)} for text in (first, second))
    return bool(one - term_set(second) and other - term_set(first))
