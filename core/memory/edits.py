"""Replacing and removing items. Every line that an edit does not concern keeps its bytes."""

import re
from collections.abc import Collection, Mapping

from .bans import denies, without_ban
from .content import ending, indent, is_blank, join_like
from .escaping import escape, markup_in
from .outline import Item, Outline, parse


def reworded(item: Item, sentence: str) -> str | None:
    """The Markdown with which an item says this, or None if its list of what not to do has no place for it."""
    if not item.ban or (item.sentence == item.text and denies(sentence)):
        return sentence
    rest = without_ban(item.ban, sentence, like=item.text)
    return rest and escape(rest, markup_in(sentence))


def change_items(outline: Outline, changes: Mapping[Item, str | None]) -> str:
    """Give each item new Markdown, or remove it for None. The children of a removed item move up a level."""
    lines = list(outline.lines)
    for item in sorted(changes, key=lambda item: -item.start):
        markdown = changes[item]
        last = lines[item.end - 1]
        lines[item.start : item.end] = [""] * (item.end - item.start)
        if markdown is not None:
            lines[item.start] = item.prefix + markdown + ending(last)
            continue
        if outer := re.match(r"\s*(?:[-+*]|\d+[.)])(?=\s+(?:[-+*]|\d+[.)])\s)", item.prefix):
            lines[item.start] = outer[0] + ending(last)  # the line also opens the item around this one
        elif item.children_end > item.end:
            _promote(lines, item)
        else:
            _close_gap(lines, item.start, item.end)
    return join_like(outline.text, lines)


def drop_empty_sections(text: str, titles: Collection[str]) -> str:
    """Remove those of these headings under which nothing is left."""
    outline = parse(text)
    lines = list(outline.lines)
    levels = {section.start: section.level for section in outline.sections if section.level}
    for section in reversed(outline.sections):
        if section.level and section.title in titles:
            following = next(
                (number for number in range(section.body, len(lines)) if not is_blank(lines[number])), None
            )
            if following is None or levels.get(following, 7) <= section.level:
                lines[section.start : section.body] = [""] * (section.body - section.start)
                _close_gap(lines, section.start, section.body)
    return join_like(text, lines)


def _promote(lines: list[str], item: Item) -> None:
    children = [number for number in range(item.end, item.children_end) if not is_blank(lines[number])]
    if not children:
        _close_gap(lines, item.start, item.children_end)
        return
    deep = min((indent(lines[number]) for number in children if indent(lines[number])), key=len, default="")
    for number in children:
        if deep and lines[number].startswith(deep):
            lines[number] = indent(item.prefix) + lines[number][len(deep) :]


def _close_gap(lines: list[str], start: int, end: int) -> None:
    """Take one blank line along with a block that stood between two. A line that is removed already is ""."""
    above = next((number for number in range(start - 1, -1, -1) if lines[number]), None)
    below = next((number for number in range(end, len(lines)) if lines[number]), None)
    if below is not None and not is_blank(lines[below]):
        return
    if above is not None and is_blank(lines[above]):
        lines[above] = ""
    elif above is None and below is not None:
        lines[below] = ""
