"""Whether two sentences say the same, the opposite, or neither. No other module decides that.

In doubt they are unrelated, because a false match costs more than a miss. Searching many texts loads numpy.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from .polarity import opposed, split_ban
from .words import term_set, terms, words

Relation = Literal["same", "opposite", "unrelated"]

RELATED = 0.35
"""The least score of a pair that is worth a look. "Use npm" and "Use pnpm" have little else in common."""

_CANDIDATES = 8
_ONE_SUBJECT = 0.62
_DUPLICATE = 0.72
_LIGHT = frozenset(terms("prefer keep make add write put ensure"))
_LITERAL = re.compile(r"`([^`]+)`|(\S*\d\S*|\S*\w[/_.]\w\S*)")
_NUMBER = re.compile(r"(?<!\S)\d+(?=%?\.?(?:\s|$))")
_LABEL = re.compile(r"\*\*[^*]{1,40}(?:\*\*:|:\*\*)|`[^`]+` ?[-:–—(]|\[")
_EXCEPTION = re.compile(r"\b(?:overrid\w+|except\w*|otherwise|unless|only)\b", re.IGNORECASE)
_ORDER = re.compile(r"\b(?:use|prefer|always|never|avoid|do not|don't|must|should|keep|indent|limit)\b", re.IGNORECASE)
_SETTING = re.compile(r"\b(?:in|for|when|whenever|if|on|inside|under|during|within)\b([^,.;:]*)", re.IGNORECASE)
_MARKUP = re.compile(r"\\(?=[^\w\s]|_)|`|\*\*")


@dataclass(frozen=True, slots=True)
class Match:
    index: int
    score: float
    """Up to 1: how alike the two texts are in their words and their embeddings, whichever side each takes."""


def best_matches(
    texts: Sequence[str], others: Sequence[str], *, limit: int = 1, floor: float = RELATED
) -> list[list[Match]]:
    """For each text, up to `limit` of the `others` that score `floor` or more, best first."""
    from .vectors import nearest

    found = nearest(texts, others, max(limit, _CANDIDATES))
    return [[Match(at, score) for score, at in best[:limit] if score >= floor] for best in found]


def similar_pairs(texts: Sequence[str], *, floor: float = RELATED) -> list[tuple[int, Match]]:
    """The index of each text with its nearest later texts that score `floor` or more."""
    found = best_matches(texts, texts, limit=_CANDIDATES, floor=floor)
    return [(index, match) for index, matches in enumerate(found) for match in matches if match.index > index]


def restatements(texts: Sequence[str], others: Sequence[str], *, limit: int) -> Iterator[list[int]]:
    """For each text, the indexes of the others that say the same: in its very words, then of the `limit` nearest."""
    by_wording: dict[str, list[int]] = {}
    for index, other in enumerate(others):
        by_wording.setdefault(wording_of(other), []).append(index)
    for text, near in zip(texts, best_matches(texts, others, limit=limit), strict=True):
        same = (match.index for match in near if likely_relation(text, others[match.index], match.score) == "same")
        yield list(dict.fromkeys((*by_wording.get(wording_of(text), ()), *same)))


def wording_of(text: str) -> str:
    """What two spellings of one sentence share: no escapes, ticks, bold, case or final full stop."""
    return " ".join(_MARKUP.sub("", text).split()).casefold().rstrip(".。") or text


def likely_relation(first: str, second: str, score: float) -> Relation:
    """A guess for two rules, given their `Match.score`. It may lead to a suggestion, never to an edit."""
    if _contradicts(first, second, score):
        return "opposite"
    return "same" if _duplicates(first, second, score) else "unrelated"


def _duplicates(first: str, second: str, score: float) -> bool:
    """Whether one says all that the other does: neither has a name or a word of substance that the other lacks."""
    if score < _DUPLICATE or not _share_their_terms(first, second) or opposed(first, second):
        return False
    if _is_flipped(first, second) or _marks_differ(first, second):
        return False
    return _has_literals_of(first, second) and _has_literals_of(second, first)


def _contradicts(first: str, second: str, score: float) -> bool:
    """Whether they are opposed, and not because each speaks of its own case or one is a stated exception."""
    flipped = score >= _ONE_SUBJECT and _is_flipped(first, second)
    if not (opposed(first, second) or flipped):
        return False
    if any(_EXCEPTION.search(text) or not (is_sentence(text) or _ORDER.search(text)) for text in (first, second)):
        return False
    one, other = term_set(first), term_set(second)
    if score < _ONE_SUBJECT and not len(one - other) == len(other - one) == 1:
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
    """Whether it is the very same order, but with another number or with "never" for "always"."""
    if not (_ORDER.search(first) or _ORDER.search(second)):
        return False
    if _NUMBER.findall(first) != _NUMBER.findall(second):
        return words(_NUMBER.sub("0", first)) == words(_NUMBER.sub("0", second))
    (banned, one), (also_banned, other) = split_ban(first), split_ban(second)
    return banned != also_banned and words(one) == words(other)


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
