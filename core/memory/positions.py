"""Recording a removed line's original position, a `Seat`, and putting the line back there."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from ..errors import WriteError
from ..markdown.outline import Outline, parse
from ..markdown.text import bare, decode, ending, indent, is_blank, join_like, printable, split_lines, usual_ending
from ..model import Placement, Seat
from .formats import WHOLE_FILE
from .locate import locate, mark_of
from .single_rule_files import fingerprint
from .workspace import FileEdit


def seat_of(placement: Placement, removal: FileEdit) -> Seat | None:
    """How a line stood before the edit that took it out. None if it was gone already, or is not all text."""
    try:
        before, after = decode(removal.before).text, decode(removal.after).text
    except WriteError:
        return None
    outline = parse(before)
    (item,) = locate(outline, [placement])
    if placement.form in WHOLE_FILE and before:
        seat = Seat(text=placement.text, source=before, remainder=fingerprint(after))
    elif item and not item.part:
        above, below = outline.lines[: item.start], outline.lines[item.end :]
        seat = Seat(
            text=placement.text,
            source="".join(outline.lines[item.start : item.end]),
            children="".join(outline.lines[item.end : item.children_end]),
            section=printable(item.section),
            between=(_first_mark(above[::-1]), _first_mark(below)),
            gaps=(_gap(above[::-1]), _gap(below)),
        )
    else:
        return None
    return seat if all(printable(text) == text for text in (seat.source, seat.children)) else None


def put_back(text: str, seat: Seat, key: str) -> str | None:
    """The text with the item in its seat. None if the seat is gone, or it would change what any line says."""
    outline = parse(text)
    for line in _places(outline, seat):
        children = _children_at(outline, line, seat)
        others = (item.key for item in outline.statements if not line <= item.start < line + len(children))
        restored = parse(_inserted(outline, line, seat, children))
        if Counter([key, *others]) <= Counter(item.key for item in restored.statements):
            item = restored.by_key[key][0]
            if item.section == seat.section and not item.foreign:
                return restored.text
    return None


def _children_at(outline: Outline, line: int, seat: Seat) -> list[str]:
    """Its old children as they were indented, if they stand here unchanged."""
    children = split_lines(seat.children)
    standing = outline.lines[line : line + len(children)]
    return children if [each.strip() for each in standing] == [each.strip() for each in children] else []


def _first_mark(lines: Sequence[str]) -> str:
    return next((_mark(line) for line in lines if not is_blank(line)), "")


def _mark(line: str) -> str:
    return mark_of(printable(bare(line)))


def _gap(lines: Sequence[str]) -> int:
    return len(list(takewhile(is_blank, lines)))


def _places(outline: Outline, seat: Seat) -> Iterator[int]:
    """The lines before which it could go: between its old neighbours, after the upper one, or before the lower."""
    lines, (above, below) = outline.lines, seat.between
    marks, depth = [_mark(line) for line in lines], len(indent(seat.source))
    after = [number + 1 for number, mark in enumerate(marks) if mark == above]
    for line in sorted(after, key=lambda line: _first_mark(lines[line:]) != below):
        while line < len(lines) and not is_blank(lines[line]) and len(indent(lines[line])) > depth:
            line += 1  # the line above has gained children, which stay its own
        yield line + min(seat.gaps[0], _gap(lines[line:]))
    yield from (number for number, mark in enumerate([*marks, ""]) if mark == below)


def _inserted(outline: Outline, line: int, seat: Seat, children: Sequence[str]) -> str:
    """Its lines keep their own ends, unless the file has since been given others."""
    present, own = split_lines(outline.text), [*split_lines(seat.source), *children]
    ends = set(map(ending, present)) - {""}
    if ends and not ends & set(map(ending, own)):
        own = [bare(each) + usual_ending(present) for each in own]
    blank = ending(own[0])
    lines = [each if ending(each) else each + blank for each in present]
    above, below = lines[:line], lines[line + len(children) :]
    opening = [blank] * (seat.gaps[0] - _gap(above[::-1])) if above else []
    closing = [blank] * (seat.gaps[1] - _gap(below)) if below and not children else []
    return join_like(outline.text, [*above, *opening, *own, *closing, *below])
