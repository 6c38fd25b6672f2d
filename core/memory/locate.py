"""Finding the line that a placement stands for, after people have moved or edited it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq, Prefix

from ..ids import digest
from ..markdown.escaping import comparable, key_of
from ..markdown.outline import Item, Outline, parse
from ..markdown_files import read_text
from ..model import MemoryLine, Placement, Rule
from ..text.polarity import has_negation
from .formats import WHOLE_FILE, opening
from .targets import target_of

_NEAR = 65
"""Below this similarity, out of 100, a line is not worth a closer look."""
_SAME = 85
_LONGEST = 20_000
"""A longer line is found only by its exact words, since likeness takes quadratic time."""
_MARGIN = 5
_ADDITION = re.compile(r"(?:[.;!] | [(—–]|,? (?:except|unless|because|since|even|especially|including) ).{1,120}")
"""A remark that may follow a whole line, however short, and leave it the same line."""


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
    if has_negation(old) != has_negation(new):
        return False
    shared = LCSseq.similarity(old_words, new_words)
    return fuzz.ratio(old, new) >= _SAME or shared == min(len(old_words), len(new_words)) >= 4


def text_at(rule: Rule, placement: Placement) -> str:
    """The words of a line that nobody has edited: the rule's own, free of our escapes and of what leads up to them."""
    return rule.text if rule.status == "applied" else placement.text


def placement_of(line: MemoryLine) -> Placement:
    """A line as a placement that knows its lookalikes, so that none is taken for it should it be deleted."""
    outline, key = parse(read_text(Path(line.file))), comparable(line.text)
    heirs = set() if key in outline.by_key else _in_place_of(line, outline)
    marks = tuple(mark_of(other) for other in lookalikes(key, list(outline.by_key)) if other not in heirs)
    return Placement(file=line.file, text=line.text, form=line.form, section=line.section, lookalikes=marks)


def _in_place_of(line: MemoryLine, outline: Outline) -> set[str]:
    """The keys of the items that stand where a line stood when it was read, other than its neighbours themselves."""
    above, below = line.neighbours
    return {
        item.key
        for item, (over, under) in neighbours_in(outline).items()
        if (over == above or under == below) and mark_of(item.key) not in line.neighbours
    }


def relocated(rule: Rule, line: MemoryLine) -> Rule:
    """The rule as standing at this line, if it has left its own places.

    Someone has moved it to another file, or has put back the hand-written line that it once replaced.
    """
    if not line.file or not rule.placements or any(map(_stands, rule.placements)):
        return rule
    there = replace(placement_of(line), time=rule.placements[0].time)
    if line.rule:
        there = replace(there, text=rule.placements[0].text)
    if not _stands(there):
        return rule
    left = {each.file for each in rule.placements}
    targets = tuple(dict.fromkeys(target_of(there) if each.file in left else each for each in rule.targets))
    return replace(rule, scope=line.scope, project=line.project, placements=(there,), targets=targets)


def _stands(placement: Placement) -> bool:
    return any(locate(parse(read_text(Path(placement.file))), [placement]))


def with_moved_lines(lines: list[MemoryLine], rules: Sequence[Rule]) -> list[MemoryLine]:
    """Give each rule that has left all its files the line in another file that has its very words.

    A line that is only similar will not do: in another file, it may always have been there.
    """
    written = {line.rule for line in lines}
    lost = {key_at(rule.placements[0]): rule for rule in rules if rule.placements and rule.id not in written}
    if not lost:
        return lines
    found = []
    for line in lines:
        key = comparable(line.text)
        has_moved = key in lost and _may_have_moved(lost[key], line)
        found.append(_claimed(line, lost.pop(key)) if has_moved else line)
    return found


def _may_have_moved(rule: Rule, line: MemoryLine) -> bool:
    is_item = line.form not in WHOLE_FILE and rule.placements[0].form not in WHOLE_FILE
    return is_item and not line.rule and (not line.project or rule.project in ("", line.project))


def _claimed(line: MemoryLine, rule: Rule) -> MemoryLine:
    """A list knows no paths of its own, so there the rule keeps its scope. Elsewhere the file decides."""
    scope = rule.scope if line.form == "list" and line.project == rule.project else line.scope
    return replace(line, id=rule.id, rule=rule.id, text=text_at(rule, rule.placements[0]), scope=scope)
