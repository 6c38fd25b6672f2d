"""Finding the line that a placement stands for, after people have moved or edited it."""

import re
from collections.abc import Mapping, Sequence

from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq, Prefix

from ..model import Placement
from ..names import digest
from .escaping import comparable, key_of
from .forms import opening
from .outline import Item, Outline

_NEAR = 65
"""Below this similarity, out of 100, a line is not worth a closer look."""
_SAME = 85
_LONGEST = 20_000
"""A longer line is found only by its exact words, since likeness takes quadratic time."""
_MARGIN = 5
_ADDITION = re.compile(r"(?:[.;!] | [(—–]|,? (?:except|unless|because|since|even|especially|including) ).{1,120}")
"""A remark that may follow a whole line, however short, and leave it the same line."""
_NEGATION = re.compile(r"\b(?:not|no|never|avoid|without|dont)\b|n['’]t\b|[不别勿禁]|ない")


def locate(outline: Outline, placements: Sequence[Placement]) -> list[Item | None]:
    """Each placement's item, or None when it is gone or in doubt. No item is given out twice.

    Exact matches are handed out first, so that one rule's line is never taken for an edited copy of another's.
    """
    taken: set[Item] = set()
    found: list[Item | None] = []
    for placement in placements:
        copies = outline.by_key.get(key_at(placement)) or outline.by_key.get(comparable(placement.text), [])
        item = max(
            (copy for copy in copies if copy not in taken),
            key=lambda copy: (
                not copy.foreign,
                copy.section == placement.section,
                copy.text == placement.text,
                copy.start,
            ),
            default=None,
        )
        found.append(item)
        taken.update([item] if item else [])
    exact = {item.key for item in taken}
    free = {item: item.key for item in outline.items if item.key not in exact and not item.foreign}
    for index, placement in enumerate(placements):
        if not found[index] and key_at(placement) not in exact and (item := _edited(placement, free)):
            found[index] = item
            del free[item]
    return found


def key_at(placement: Placement) -> str:
    """The key of the item as it was written."""
    return key_of(opening(placement.text, placement.form))


def lookalikes(key: str, others: Sequence[str]) -> list[str]:
    """Those of the other keys that could one day be mistaken for an edited copy of this one."""
    return [other for other in _edits_of(key, others) if other != key]


def mark_of(key: str) -> str:
    """How a placement remembers a lookalike."""
    return digest(key, length=8)


def neighbours_in(outline: Outline) -> dict[Item, tuple[str, str]]:
    """For each item, the marks of those above and below it; "" at either end of the file."""
    marks = ["", *(mark_of(item.key) for item in outline.items), ""]
    return dict(zip(outline.items, zip(marks, marks[2:], strict=False), strict=True))


def _edited(placement: Placement, free: Mapping[Item, str]) -> Item | None:
    scores = _edits_of(key_at(placement), list(free.values()))
    likely = [item for item, key in free.items() if key in scores and mark_of(key) not in placement.lookalikes]
    likely.sort(key=lambda item: -scores[item.key])
    if not likely or (len(likely) > 1 and scores[likely[0].key] - scores[likely[1].key] < _MARGIN):
        return None
    return likely[0]


def _edits_of(key: str, others: Sequence[str]) -> dict[str, float]:
    """Those of the other keys that read as light edits of this one, each with its similarity, nearest first."""
    if len(key) > _LONGEST:
        return {}
    near = process.extract(key, others, scorer=fuzz.ratio, score_cutoff=_NEAR, limit=20)
    scores = {other: score for other, score, _ in near if _is_light_edit(key, other)}
    for other, _, _ in process.extract(key, others, scorer=Prefix.similarity, score_cutoff=len(key), limit=20):
        if _ADDITION.fullmatch(other, len(key)):
            scores.setdefault(other, fuzz.ratio(key, other))
    return scores


def _is_light_edit(old: str, new: str) -> bool:
    """A typo, a changed word in a long line, or a few words more or less; never the opposite."""
    old_words, new_words = re.findall(r"\w+", old), re.findall(r"\w+", new)
    if old_words != new_words and sorted(old_words) == sorted(new_words):
        return False  # "use npm, not pnpm"
    if old_words and new_words[: len(old_words)] == old_words:
        return True
    if bool(_NEGATION.search(old)) != bool(_NEGATION.search(new)):
        return False
    shared = LCSseq.similarity(old_words, new_words)
    return fuzz.ratio(old, new) >= _SAME or shared == min(len(old_words), len(new_words)) >= 4
