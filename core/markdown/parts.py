"""Cutting a whole section or item out of a Markdown file, and pasting it into another, line for line."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from textwrap import dedent

from ..errors import WriteError
from ..ids import digest
from .negative_lists import ends_in_colon
from .outline import Item, Outline, Section, parse
from .text import bare, closed_lines, is_blank, join_like, printable, usual_ending


@dataclass(frozen=True, slots=True, kw_only=True)
class Part:
    """A heading with all that is under it, or an item with its sub-items. Lines count from 0, and `end` is past it."""

    start: int
    end: int
    heading: str
    """Its own heading or, for an item, the one above it."""
    level: int = 0
    """Of its own heading; 0 for an item."""
    ban: str = ""
    """For an item in a list of what not to do: the words that it needs in order to keep its meaning elsewhere."""

    def holds(self, other: "Part") -> bool:
        return self.start <= other.start and other.end <= self.end


def sections_in(outline: Outline) -> list[Part]:
    """Each heading with its subsections. It ends inside any tag that holds it, and before another tool's last block."""
    parts, ends = [], dict.fromkeys(range(1, 7), len(outline.lines))
    for start, (level, title) in reversed(outline.headings.items()):
        end = min((span.stop - 1 for span in outline.enclosed if span.start < start < span.stop), default=ends[level])
        end = _before_blanks(outline.lines, min(end, ends[level]))
        while span := next((span for span in outline.enclosed if _is_left_out(outline, span, start, end)), None):
            end = _before_blanks(outline.lines, span.start)
        parts.append(Part(start=start, end=end, heading=title, level=level))
        ends |= dict.fromkeys(range(level, 7), start)
    return parts[::-1]


def _is_left_out(outline: Outline, span: range, start: int, end: int) -> bool:
    """Whether a span opens in these lines and closes after them, or is another tool's and comes last."""
    return start < span.start < end and (
        end < span.stop <= len(outline.lines) or (span in outline.foreign and end <= span.stop)
    )


def items_in(outline: Outline) -> Iterator[Part]:
    """Each list item with its sub-items, and each other block, with the list, table or code that it introduces."""
    for item in outline.items:
        if item.listed:
            yield Part(start=item.start, end=item.children_end, heading=item.section, ban=item.ban)
    heading = ""
    for block, following in zip(outline.blocks, (*outline.blocks[1:], None), strict=False):
        if block.start in outline.headings:
            heading = outline.headings[block.start][1]
        elif not block.entries:
            leads = following and following.kind != "heading" and ends_in_colon(outline.lines[block.end - 1].strip())
            yield Part(start=block.start, end=(following if following and leads else block).end, heading=heading)


def part_at(outline: Outline, line: int) -> Part | None:
    """The section whose heading is on this line, or else the innermost item that holds the line."""
    parts = sections_in(outline) if line in outline.headings else items_in(outline)
    return max((part for part in parts if part.start <= line < part.end), key=lambda part: part.start, default=None)


def fingerprint(outline: Outline, part: Part) -> str:
    """The same for the same lines, whatever their line ends."""
    return digest(part.ban, *(printable(bare(line)) for line in outline.lines[part.start : part.end]))


def check_movable(outline: Outline, part: Part) -> None:
    """Raise a `WriteError`, whose words go on from the file's name, if taking this out would do harm."""
    where = f"line {part.start + 1}"
    lines = range(part.start, part.end)
    if any(span.start < part.end and part.start < span.stop for span in outline.foreign):
        raise WriteError(f"has another tool's block in the part at {where}. Move the parts around that block instead.")
    if any((span.start in lines) != (span.stop - 1 in lines) for span in outline.enclosed):
        raise WriteError(f"has a tag or a code block that does not open and close in the part at {where}.")


def without_lines(outline: Outline, taken: Collection[int]) -> str:
    """The text less these lines. Where that brings two gaps together, one of them goes too."""
    kept: list[str] = []
    after_cut = False
    for number, line in enumerate(outline.lines):
        if number in taken:
            after_cut = True
        elif not (after_cut and is_blank(line) and (not kept or is_blank(kept[-1]))):
            kept.append(line)
            after_cut = False
    return join_like(outline.text, kept[: _before_blanks(kept, len(kept))] if after_cut else kept)


def pasted(text: str, part: Part, lines: Sequence[str]) -> str:
    """The text with a part's lines added: a section at the end, an item under the heading that it had."""
    outline = parse(text)
    end = usual_ending(outline.lines or lines)
    block = [bare(line) + end for line in (lines if part.level else closed_lines(dedent("".join(lines))))]
    at = _before_blanks(outline.lines, len(outline.lines))
    if not part.level and (section := _section_for(outline, part)):
        at = section.blocks[-1].end
        joins = section.blocks[-1].entries and parse("".join(block)).sections[0].blocks[0].entries
        block = block if joins else [end, *block]
    else:
        heading = [f"## {part.heading}{end}", end] if part.heading and not part.level else []
        lead_in = [f"{part.ban}:{end}", end] if part.ban else []
        block = [*[end] * bool(at), *heading, *lead_in, *block]
    if not outline.is_open(at):
        raise WriteError("ends in a block that is never closed. Close it, or choose another file.")
    return join_like(text, [*outline.lines[:at], *block, *outline.lines[at:]])


def _section_for(outline: Outline, part: Part) -> Section | None:
    """The last section with the item's heading, if the item would mean there what it meant before."""
    section = next((each for each in reversed(outline.sections) if each.title == part.heading and each.blocks), None)
    if section is None:
        return None
    last: Item | None = next((item for item in reversed(outline.items) if item.start < section.blocks[-1].end), None)
    return section if (last.ban if last else "") == part.ban else None


def _before_blanks(lines: Sequence[str], end: int) -> int:
    while end and is_blank(lines[end - 1]):
        end -= 1
    return end
