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
    """Each heading with its subsections. Another tool's block at its end is not part of it."""
    headings = [section for section in outline.sections if section.level]
    foreign = _foreign_zones(outline)
    parts = []
    for number, section in enumerate(headings):
        later = (each.start for each in headings[number + 1 :] if each.level <= section.level)
        end = _before_blanks(outline.lines, next(later, len(outline.lines)))
        while zone := next((zone for zone in foreign if section.start < zone.start < end <= zone.stop), None):
            end = _before_blanks(outline.lines, zone.start)
        parts.append(Part(start=section.start, end=end, heading=section.title, level=section.level))
    return parts


def items_in(outline: Outline) -> Iterator[Part]:
    """Each list item with its sub-items, and each other block, with the list, table or code that it introduces."""
    for item in outline.items:
        if item.listed:
            yield Part(start=item.start, end=item.children_end, heading=item.section, ban=item.ban)
    for section in outline.sections:
        for block, following in zip(section.blocks, (*section.blocks[1:], None), strict=False):
            if not block.entries:
                leads = following and ends_in_colon(outline.lines[block.end - 1].strip())
                yield Part(
                    start=block.start, end=(following if following and leads else block).end, heading=section.title
                )


def part_at(outline: Outline, line: int) -> Part | None:
    """The section whose heading is on this line, or else the innermost item that holds the line."""
    heading = next((each for each in outline.sections if each.level and each.start <= line < each.body), None)
    if heading:
        return next(part for part in sections_in(outline) if part.start == heading.start)
    return max(
        (part for part in items_in(outline) if part.start <= line < part.end), key=lambda p: p.start, default=None
    )


def fingerprint(outline: Outline, part: Part) -> str:
    """The same for the same lines, whatever their line ends."""
    return digest(part.ban, *(printable(bare(line)) for line in outline.lines[part.start : part.end]))


def check_movable(outline: Outline, part: Part) -> None:
    """Raise a `WriteError`, whose words go on from the file's name, if taking this out would do harm."""
    where = f"line {part.start + 1}"
    if any(zone.start < part.end and part.start < zone.stop for zone in _foreign_zones(outline)):
        raise WriteError(f"has another tool's block in the part at {where}. Move the parts around that block instead.")
    if not outline.is_open(part.end) and outline.is_open(part.start):
        raise WriteError(f"has a code block or a comment that is never closed in the part at {where}. Close it.")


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


def _foreign_zones(outline: Outline) -> list[range]:
    starts = [item.start for item in outline.items if item.foreign]
    return [zone for zone in outline.protected if any(start in zone for start in starts)]


def _before_blanks(lines: Sequence[str], end: int) -> int:
    while end and is_blank(lines[end - 1]):
        end -= 1
    return end
