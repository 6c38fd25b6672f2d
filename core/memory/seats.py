"""Putting a line that was taken out back where and as it stood."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..errors import WriteError
from ..model import Placement, Seat
from .content import bare, decode, ending, is_blank, join_like, printable, split_lines, usual_ending
from .forms import WHOLE_FILE
from .matching import locate, mark_of
from .outline import Outline, parse
from .whole_files import fingerprint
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
    elif item:
        above, below = outline.lines[: item.start], outline.lines[item.end :]
        seat = Seat(
            text=placement.text,
            source="".join(outline.lines[item.start : item.end]),
            section=printable(item.section),
            between=(_first_mark(above[::-1]), _first_mark(below)),
            spaced=(any(map(is_blank, above[-1:])), any(map(is_blank, below[:1]))),
        )
    else:
        return None
    return seat if printable(seat.source) == seat.source else None


def put_back(text: str, seat: Seat, key: str) -> str | None:
    """The text with the item in its seat. None if the seat is gone, or it would change what any line says."""
    outline = parse(text)
    expected = Counter(item.key for item in outline.items) + Counter([key])
    for line in filter(outline.is_open, _places(outline, seat)):
        seated = parse(_inserted(outline, line, seat))
        if Counter(item.key for item in seated.items) == expected:
            item = seated.by_key[key][0]
            if item.section == seat.section and not item.foreign:
                return seated.text
    return None


def _first_mark(lines: Sequence[str]) -> str:
    return next((_mark(line) for line in lines if not is_blank(line)), "")


def _mark(line: str) -> str:
    return mark_of(printable(bare(line)))


def _places(outline: Outline, seat: Seat) -> Iterator[int]:
    """The lines before which it could go: after what stood above it, then before what stood below."""
    lines, (above, below) = outline.lines, seat.between
    marks = [_mark(line) for line in lines]
    for line in (number + 1 for number, mark in enumerate(marks) if mark == above):
        while line < len(lines) and not is_blank(lines[line]) and _depth(lines[line]) > _depth(seat.source):
            line += 1  # the line above has gained children, which stay its own
        yield line + (seat.spaced[0] and line < len(lines) and is_blank(lines[line]))
    yield from (number for number, mark in enumerate(marks) if mark == below)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _inserted(outline: Outline, line: int, seat: Seat) -> str:
    end = usual_ending(split_lines(outline.text) + split_lines(seat.source))
    lines = [each if ending(each) else each + end for each in split_lines(outline.text)]
    above, below = lines[:line], lines[line:]
    opening = [""] if seat.spaced[0] and above and not is_blank(above[-1]) else []
    closing = [""] if seat.spaced[1] and below and not is_blank(below[0]) else []
    own = [each + end for each in (*opening, *map(bare, split_lines(seat.source)), *closing)]
    return join_like(outline.text, [*above, *own, *below])
