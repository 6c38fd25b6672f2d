"""Whether two sentences say the same, the opposite, or neither. No other module decides that.

`certain_relation` goes by the very words, so code may act on it. `likely_relation` and `relation_of_remark` are
guesses, which may only lead to a suggestion. In doubt two sentences are unrelated, because a false match costs more
than a miss. Searching many texts loads numpy.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from .polarity import opposed, split_ban, split_choice, stance
from .words import light_terms, term_set, terms, words

Relation = Literal["same", "opposite", "unrelated"]

RELATED = 0.35
"""The least score of a pair that is worth a look. "Use npm" and "Use pnpm" have little else in common."""

_CANDIDATES = 8
_ONE_SUBJECT = 0.62
_DUPLICATE = 0.72
_RECALLS = 0.5
_REPEATS = 0.6
_VERBATIM = 0.82
_LITERAL = re.compile(r"`([^`]+)`|(\S*\d\S*|\S*\w[/_.]\w\S*)")
_NUMBER = re.compile(r"(?<!\S)\d+(?=%?\.?(?:\s|$))")
_LABEL = re.compile(r"\*\*[^*]{1,40}(?:\*\*:|:\*\*)|`[^`]+` ?[-:–—(]|\[")
_EXCEPTION = re.compile(r"\b(?:overrid\w+|except\w*|otherwise|unless|only)\b", re.IGNORECASE)
_ORDER = re.compile(r"\b(?:use|prefer|always|never|avoid|do not|don't|must|should|keep|indent|limit)\b", re.IGNORECASE)
_SETTING = re.compile(r"\b(?:in|for|when|whenever|if|on|inside|under|during|within)\b([^,.;:]*)", re.IGNORECASE)
_PURPOSE = re.compile(r" (?:for|in|when|to) .+")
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


def certain_relation(first: str, second: str) -> Relation:
    """The same for the same words, and opposite for those words with the ban or the choice turned round."""
    (one, side), (other, other_side) = claim_of(first), claim_of(second)
    if one != other:
        return "unrelated"
    return "same" if side == other_side else "opposite"


def claim_of(rule: str) -> tuple[tuple[str, ...], bool]:
    """What a rule is about, which it shares only with its copies and its exact opposites, and the side it takes."""
    banned, rest = split_ban(wording_of(rule).rstrip("!"))
    choice = None if banned else split_choice(rest)
    if choice:
        # "Use A, not B, for X": what stands round the two things is the same either way, and they change places.
        (verb, _, wanted), (unwanted, comma, purpose) = choice[0].partition(" "), choice[1].partition(", ")
        if not comma and (place := _PURPOSE.search(unwanted)):
            unwanted, purpose = unwanted[: place.start()], place[0].strip()
        if wanted and wanted != unwanted:
            return (verb.replace("prefer", "use"), *sorted((wanted, unwanted)), purpose), wanted < unwanted
    return (rest,), not banned


def relation_of_remark(remark: str, rule: str, score: float, *, is_order: bool, is_rule: bool) -> Relation:
    """A guess at whether something said to an agent, such as a complaint, repeats or opposes a sentence of memory.

    `is_order` says that the remark asks for something, and `is_rule` that the sentence is more than a description.
    """
    own, written = term_set(remark) - light_terms(), term_set(rule) - light_terms()
    said, held, shared = stance(remark), stance(rule), len(own & written)
    relation: Relation = "opposite" if said.opposes(held) else "same"
    if not is_rule:
        bears_on = score >= _VERBATIM and len(written) >= 2 and (own <= written or written <= own)
    elif is_order and len(own) <= 1 + shared and said.shares_a_choice(held):
        bears_on = score >= _REPEATS / 2  # "indent with spaces" shares few words with "use tabs"
    elif relation == "opposite":
        bears_on = is_order and shared >= max(1, min(2, len(own))) and score >= _REPEATS
    else:
        # "Never commit binaries" does not repeat "never commit secrets": each rules out a thing that the other lacks.
        own_ban, written_ban = said.unwanted - light_terms(), held.unwanted - light_terms()
        same_ban = bool(own_ban & written_ban) and (own_ban <= written or written_ban <= own)
        covered = shared >= 2 and (own <= written or written <= own or shared >= max(3, 0.6 * len(written)))
        names_only_it = is_order and bool(own) and len(term_set(remark)) >= 2 and term_set(remark) <= term_set(rule)
        floor = _REPEATS if same_ban or covered else _VERBATIM if own == written else 2
        bears_on = score >= floor or (is_order and same_ban and shared >= 2) or (names_only_it and score >= _RECALLS)
    return relation if bears_on else "unrelated"


def likely_relation(first: str, second: str, score: float) -> Relation:
    """A guess for two rules, given their `Match.score`."""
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
    less, more = sorted((term_set(first) - _weak_verbs(), term_set(second) - _weak_verbs()), key=len)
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


@cache
def _weak_verbs() -> frozenset[str]:
    return frozenset(terms("prefer keep make add write put ensure"))
