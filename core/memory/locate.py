"""Finding a rule's line in a file that people edit, and whose branch may have changed.

Only the rule's own words make a line the rule's. A similar line is a `Doubt`: it is shown, and the reviewer decides.
"""

import os
import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from operator import eq
from pathlib import Path

from ..config import Places
from ..ids import digest
from ..markdown.escaping import comparable, key_of
from ..markdown.outline import Item, Outline, parse
from ..markdown.sentences import sentence_spans
from ..markdown.text import printable
from ..markdown_files import exists, identity, read_text
from ..model import MemoryLine, Placement, Rule, Target
from ..projects import checkout_of, repository_of, same_project
from .agents import readers_of, working_folder
from .formats import WHOLE_FILE, opening, shorten, text_for
from .targets import target_of

_NEAR = 65
"""Below this similarity, out of 100, a line is not worth asking about."""
_LONGEST = 20_000
"""A longer line is found only by its exact words, since likeness takes quadratic time."""


@dataclass(frozen=True, slots=True)
class Doubt:
    """A rule's line is not where it was written, yet may not be gone."""

    rule: str
    placement: Placement
    line: MemoryLine | None
    """The line that may be the rule's, edited by hand. None if the project's whole folder has gone."""

    @property
    def reason(self) -> str:
        """Words that follow the file's name."""
        words = f"“{shorten(self.placement.text, 60).rstrip('.')}”."
        if self.line is None:
            return f"said {words} Its project's folder is gone, or was renamed."
        return f"no longer says {words} Line {self.line.line} is similar: “{shorten(self.line.text, 80)}”"

    def advice(self, places: Places) -> str:
        """The commands that settle it."""
        where = f"{places.shorten(self.line.file)}:{self.line.line}" if self.line else "FILE:LINE"
        where = where if re.fullmatch(r"[\w~/.:-]+", where) else shlex.quote(where)
        lead = "If that is the rule" if self.line else "If the line is elsewhere now"
        return f"{lead}, run `saidonce locate {self.rule} {where}`; if not, `saidonce locate {self.rule} --gone`."


def locate(outline: Outline, placements: Sequence[Placement]) -> list[Item | None]:
    """Each placement's item, or None unless its very words are there. No item is given out twice."""
    found: dict[int, Item | None] = {}
    taken: set[Item | None] = set()
    whole: set[int] = set()  # the lines on which the items that were given out whole start
    for index, placement in sorted(enumerate(placements), key=lambda pair: pair[1].inline):
        copies = _copies(outline, placement)
        free = [copy for copy in copies if copy not in taken and copy.start not in whole]
        item = free[0] if free else None
        if free and max(len(copies), placement.copies) > 1:
            item = _among_copies(outline, placement, free, len(copies))
        found[index] = item
        taken.add(item)
        whole.update([item.start] if item and not item.part else [])
    return [found[index] for index in range(len(placements))]


def _copies(outline: Outline, placement: Placement) -> list[Item]:
    key = key_at(placement)
    excerpts = list(outline.excerpts(key)) if placement.inline else []
    return excerpts or outline.by_key.get(key) or outline.by_key.get(comparable(placement.text), [])


def _among_copies(outline: Outline, placement: Placement, free: Sequence[Item], present: int) -> Item | None:
    """Of equal lines, the one in the same company. If one has gone since, it may have been ours."""
    around = neighbours_in(outline)

    def company(item: Item) -> int:
        return sum(map(eq, around.get(item.start, ()), placement.neighbours)) if placement.copies > 1 else 0

    item = max(
        free,
        key=lambda each: (
            not each.foreign,
            each.section == placement.section,
            company(each),
            each.part != "heading",
            each.text == placement.text,
            each.start,
        ),
    )
    is_sure = present >= placement.copies or (item.section == placement.section and company(item) == 2)
    return item if is_sure else None


def similar_item(outline: Outline, placement: Placement, others: Collection[str] = ()) -> Item | None:
    """The likeliest edited copy of a line that `locate` did not find. `others` are the keys of other rules' lines."""
    key = key_at(placement)
    items = [item for item in outline.statements if not item.foreign]
    if placement.inline:
        items = [item.excerpt(*span) for item in (*items, *outline.labels) for span in sentence_spans(item.text)]
    free = {item.key: item for item in items if item.key not in others and item.key != key}
    free = {other: item for other, item in free.items() if mark_of(other) not in placement.lookalikes}
    scores = _likeness(key, list(free))
    return free[max(scores, key=scores.__getitem__)] if scores else None


def doubt_about(rule: Rule, placement: Placement, outline: Outline, others: Collection[str]) -> Doubt | None:
    """None if the line is certainly in its file, or if nothing there is like it."""
    if rule.project and Path(placement.file).is_relative_to(rule.project) and not exists(Path(rule.project)):
        return Doubt(rule.id, placement, None)
    if any(locate(outline, [placement])) or not (item := similar_item(outline, placement, others)):
        return None
    line = MemoryLine(
        id=digest(placement.file, item.sentence),
        text=printable(item.sentence),
        file=placement.file,
        line=item.start + 1,
        section=printable(item.section),
        form=placement.form,
        scope=rule.scope,
        project=rule.project,
    )
    return Doubt(rule.id, placement, line)


def doubts_of(rules: Sequence[Rule], everyone: Iterable[Rule]) -> list[Doubt]:
    """The doubts about all lines of these rules."""
    others = keys_by_file(everyone)
    outlines = {file: parse(read_text(Path(file))) for file in keys_by_file(rules)}
    found = (
        doubt_about(rule, each, outlines[each.file], others.get(each.file, ()))
        for rule in rules
        for each in rule.placements
    )
    return list(filter(None, found))


def keys_by_file(rules: Iterable[Rule]) -> dict[str, set[str]]:
    keys: dict[str, set[str]] = {}
    for placement in (placement for rule in rules for placement in rule.placements):
        keys.setdefault(placement.file, set()).add(key_at(placement))
    return keys


def _outline(placement: Placement) -> Outline:
    return parse(read_text(Path(placement.file)))


def key_at(placement: Placement) -> str:
    """The key of the item as it was written."""
    return key_of(opening(placement.text, placement.form))


def lookalikes(key: str, others: Sequence[str]) -> list[str]:
    """Those of the other keys that are like this one, and so would be asked about if it went."""
    return [other for other in _likeness(key, others) if other != key]


def mark_of(key: str) -> str:
    """How a placement remembers a lookalike."""
    return digest(key, length=8)


def neighbours_in(outline: Outline) -> dict[int, tuple[str, str]]:
    """By the line on which a statement starts, the marks of those above and below it; "" at either end of the file."""
    marks = ["", *(mark_of(item.key) for item in outline.statements), ""]
    return dict(zip((item.start for item in outline.statements), zip(marks, marks[2:], strict=False), strict=True))


def _likeness(key: str, others: Sequence[str]) -> dict[str, float]:
    """Those of the other keys that are spelt much like this one or hold it, with their similarity, nearest first."""
    from rapidfuzz import fuzz, process  # slow to import, and a scan does without it

    if len(key) > _LONGEST:
        return {}
    near = process.extract(key, others, scorer=fuzz.ratio, score_cutoff=_NEAR, limit=50)
    holding = [other for other in others if key in other and f" {key}" in f" {other}"] if " " in key else []
    return {other: score for other, score, _ in near} | {other: fuzz.ratio(key, other) for other in holding}


def text_at(rule: Rule, placement: Placement) -> str:
    """The words of a line that nobody has edited: the rule's own, free of our escapes and of what leads up to them."""
    return rule.text if rule.status == "applied" else placement.text


def rule_text_at(rule: Rule, placement: Placement, words: str) -> str:
    """The rule's text if its line had these words: without a lead such as "In `src/**`: ", and with a skill's steps."""
    lead = text_for(replace(rule, text=""), target_of(placement))
    return words.removeprefix(lead) + rule.text[len(opening(rule.text, placement.form)) :]


def placement_of(line: MemoryLine) -> Placement:
    """A line as a placement that knows its copies and lookalikes, so that none is taken for it should it be deleted."""
    placement = Placement(file=line.file, text=line.text, form=line.form, section=line.section)
    outline, key = _outline(placement), comparable(line.text)
    whole, excerpts = outline.by_key.get(key, []), list(outline.excerpts(key))
    inline = bool(excerpts) and (not whole or any(each.start == line.line - 1 for each in excerpts))
    copies = len(excerpts if inline else whole)
    heirs = set() if copies else _in_place_of(line, outline)
    marks = tuple(mark_of(other) for other in lookalikes(key, list(outline.by_key)) if other not in heirs)
    placement = replace(placement, lookalikes=marks, inline=inline)
    return replace(placement, copies=copies, neighbours=line.neighbours) if copies > 1 else placement


def _in_place_of(line: MemoryLine, outline: Outline) -> set[str]:
    """The keys of the items that stand where a line stood when it was read, other than its neighbours themselves."""
    above, below = line.neighbours
    around = neighbours_in(outline)
    near = (item for item in outline.statements if around[item.start][0] == above or around[item.start][1] == below)
    return {item.key for item in near if mark_of(item.key) not in line.neighbours}


def relocated(rule: Rule, line: MemoryLine) -> Rule:
    """The rule as being at this line too, if the line is in a file that the rule does not know.

    Someone has moved it to another file, has put back the hand-written line that it once replaced, or names its copy
    in another checkout.
    """
    present = tuple(filter(is_present, rule.placements))
    if not line.file or not rule.placements or (present and not _is_copy(line, present)):
        return rule
    there = replace(placement_of(line), time=rule.placements[0].time)
    if line.rule:
        there = replace(there, text=rule.placements[0].text)
    if not is_present(there):
        return rule
    if present:
        targets = (*rule.targets, target_of(there)) if rule.targets else ()
        return replace(rule, placements=(*rule.placements, there), targets=targets)
    left = {each.file for each in rule.placements}
    targets = tuple(dict.fromkeys(target_of(there) if each.file in left else each for each in rule.targets))
    return replace(rule, scope=line.scope, placements=(there,), targets=targets)


def _is_copy(line: MemoryLine, placements: Sequence[Placement]) -> bool:
    """Whether the line's file is one of the placements' files in another worktree or clone."""
    files = [Path(each.file) for each in placements]
    if identity(Path(line.file)) in map(identity, files):
        return False
    return _in_repository(Path(line.file)) in map(_in_repository, files)


def _in_repository(file: Path) -> tuple[str, str]:
    """What a file has in common with its copies in other checkouts."""
    checkout = checkout_of(file.parent)
    return repository_of(checkout), os.path.relpath(file, checkout)


def is_present(placement: Placement) -> bool:
    return any(locate(_outline(placement), [placement]))


def with_moved_lines(places: Places, lines: list[MemoryLine], rules: Sequence[Rule]) -> list[MemoryLine]:
    """Give rules the lines that have their very words in other files, where those files stand for their own.

    One is the same file in another checkout. Another, for a rule that has left all its files, is a file that speaks
    for the same folder. Anywhere else, such as in a sibling package, the words may always have been there.
    """
    written = {line.rule for line in lines}
    by_key: dict[str, list[Rule]] = {}
    for rule in rules:
        for key in {key_at(each) for each in rule.placements if each.form not in WHOLE_FILE}:
            by_key.setdefault(key, []).append(rule)
    found = []
    for line in lines:
        candidates = by_key.get(comparable(line.text), ()) if by_key and not line.rule else ()
        owners = (
            rule
            for rule in candidates
            if _is_copy(line, rule.placements) or (rule.id not in written and _has_same_reach(places, rule, line))
        )
        owner = next(owners, None) if line.form not in WHOLE_FILE else None
        if owner:
            written.add(owner.id)
            scope = owner.scope if line.form == "list" else line.scope  # a list has no paths of its own
            found.append(
                replace(line, id=owner.id, rule=owner.id, text=text_at(owner, owner.placements[0]), scope=scope)
            )
        else:
            found.append(line)
    return found


def _has_same_reach(places: Places, rule: Rule, line: MemoryLine) -> bool:
    old, new = Path(rule.placements[0].file), Path(line.file)
    if old == new:
        return False  # `locate` has looked there
    if rule.scope == "user" or not line.project:
        return rule.scope == "user" and not line.project and bool(readers_of(places, old) & readers_of(places, new))
    return _in_repository(working_folder(old) / "_") == _in_repository(working_folder(new) / "_")


def lines_left(rules: Sequence[Rule], lines: Iterable[MemoryLine]) -> dict[str, list[MemoryLine]]:
    """For each retired rule that memory still has, its lines.

    Besides those that wait for `apply`, these are its words wherever it held, as after a checkout. Those do not count
    for a rule that began as a hand-written line, since that may have been retired as the spare copy.
    """
    retired = {rule.id: rule for rule in rules if rule.status == "retired"}
    by_key: dict[str, list[Rule]] = {}
    for rule in (rule for rule in retired.values() if all(version.time for version in rule.versions)):
        for text in {opening(rule.text, "skill"), text_for(rule, Target(file=""))}:
            by_key.setdefault(key_of(text), []).append(rule)
    left: dict[str, list[MemoryLine]] = {}
    for line in lines if retired else ():
        if line.rule in retired:
            left.setdefault(line.rule, []).append(line)
        for rule in () if line.rule else by_key.get(comparable(line.text), ()):
            if same_project(rule.project, line.project) and not line.folder:
                left.setdefault(rule.id, []).append(line)
    return left
