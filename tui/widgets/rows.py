"""Styled text and rows of it. Outside text enters through `ink`, so it is always visible and never markup."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from textual.content import Content

from saidonce.core import clock
from saidonce.core.labels import count

from ..text import visible

NOTHING = Content("")
CONTEXT = 4_000
"""Characters of a text that only gives context. A pasted log of a megabyte helps nobody decide."""
WRAPPED_AT_ONCE = 2_000


def ink(text: str, role: str = "", *, one_line: bool = False) -> Content:
    """Text in one of the theme's inks, such as `quiet`, `key` or `warning`."""
    content = Content(visible(text, one_line=one_line))
    return content.stylize(role) if role else content


def joined(parts: Iterable[Content | str], role: str = "quiet") -> Content:
    """The parts that are not empty, with dots between them. Plain strings are drawn in `role`."""
    inked = [ink(part, role, one_line=True) if isinstance(part, str) else part for part in parts if part]
    return ink(" · ", "faint").join(inked)


def excerpt(text: str, limit: int, *, end: bool = False) -> str:
    """The start or the end of a text that only gives context. Never for what the reviewer approves."""
    if len(text) <= limit:
        return text
    if end:
        return "…" + text[-limit:].split(" ", 1)[-1]
    return f"{text[:limit]}… ({count(len(text) - limit, 'more character')})"


def day(time: str) -> str:
    """`12 Mar`, in local time, with the year if it is not this one."""
    if not time:
        return ""
    moment = clock.parse(time).astimezone()
    return f"{moment.day} {moment:%b}" + ("" if moment.year == clock.parse(clock.now()).year else f" {moment.year}")


@dataclass(frozen=True, slots=True)
class Row:
    """A paragraph that wraps at words beside a margin."""

    body: Content = NOTHING
    margin: Content = NOTHING
    hanging: Content | None = None
    """The margin of the lines after the first; blank unless given."""
    fill: str = ""
    """An ink for the whole width."""
    _wrapped: dict[int, list[Content]] = field(default_factory=dict, init=False, compare=False, repr=False)

    def lines(self, width: int) -> list[Content]:
        if width not in self._wrapped:
            self._wrapped.clear()
            self._wrapped[width] = list(self._wrap(width))
        return self._wrapped[width]

    def _wrap(self, width: int) -> Iterator[Content]:
        indent = self.margin.cell_length
        room = max(width - indent, 2)
        fits = self.body.cell_length <= room and "\n" not in self.body.plain
        for number, line in enumerate([self.body] if fits else _wrapped(self.body, room)):
            margin = self.margin if number == 0 else self.hanging or Content(" " * indent)
            yield (margin + line).truncate(width, pad=True).stylize_before(self.fill) if self.fill else margin + line


def _wrapped(text: Content, width: int) -> Iterator[Content]:
    """Piece by piece, since the time that Textual takes grows with the square of a line's length."""
    for paragraph in text.split(allow_blank=True):
        start = 0
        while len(paragraph) - start > WRAPPED_AT_ONCE:
            end = start + WRAPPED_AT_ONCE
            *lines, last = paragraph[start:end].wrap(width)
            yield from lines or [last]
            start = paragraph.plain.rindex(last.plain, start, end) if lines and last.plain.strip() else end
        yield from paragraph[start:].wrap(width)


BLANK = Row()


def note(text: str, role: str = "", mark: str = "") -> Row:
    """A paragraph in one ink, after a mark such as `!`."""
    return Row(ink(text, role), ink(f"{mark} ", role) if mark else NOTHING)


def labelled(label: str, body: Content | str, width: int, role: str = "quiet") -> Row:
    """A paragraph beside a label in a column of this width."""
    return Row(ink(body) if isinstance(body, str) else body, ink(label, role).truncate(width, pad=True))


def spread(left: Content, right: Content, width: int) -> Content:
    """One line with a part at each edge. The left part gives way."""
    return left.truncate(max(width - right.cell_length, 0), ellipsis=True, pad=True) + right
