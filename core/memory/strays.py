"""Following a rule whose line someone has taken out of its file, and tying a rule to a line where it is now."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..model import MemoryLine, Placement, Rule
from .content import read_text
from .escaping import comparable
from .forms import WHOLE_FILE
from .matching import key_at, locate, lookalikes, mark_of, neighbours_in
from .outline import Outline, parse
from .targets import target_of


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


def with_strays(lines: list[MemoryLine], rules: Sequence[Rule]) -> list[MemoryLine]:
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
        is_stray = key in lost and _may_have_moved(lost[key], line)
        found.append(_claimed(line, lost.pop(key)) if is_stray else line)
    return found


def _may_have_moved(rule: Rule, line: MemoryLine) -> bool:
    is_item = line.form not in WHOLE_FILE and rule.placements[0].form not in WHOLE_FILE
    return is_item and not line.rule and (not line.project or rule.project in ("", line.project))


def _claimed(line: MemoryLine, rule: Rule) -> MemoryLine:
    """A list knows no paths of its own, so there the rule keeps its scope. Elsewhere the file decides."""
    scope = rule.scope if line.form == "list" and line.project == rule.project else line.scope
    return replace(line, id=rule.id, rule=rule.id, text=text_at(rule, rule.placements[0]), scope=scope)
