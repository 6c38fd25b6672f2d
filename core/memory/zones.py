"""The stretches of a Markdown file in which a new line would be hidden, or overwritten by another tool."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it.token import Token

NumberedLines = Sequence[tuple[int, str]]

_MARKER = re.compile(r"\s*(?:<!--(.*?)(?:-->.*)?|\[//\]: # (.*)|#+ ((?:BEGIN|END) [A-Z].*|(?:>>>|<<<) .*))$")
_BEGIN = re.compile(r"(?<![a-z])(?:begin|start)s?(?![a-z])|>>>", re.IGNORECASE)
_END = re.compile(r"(?<![a-z])(?:ends?|stop)(?![a-z])|<<<|^/", re.IGNORECASE)
_SURE_BEGIN = re.compile(r"(?<![A-Z])(?:BEGIN|START)(?![A-Z])|[:_-](?:begin|start)$")
_TAG = re.compile(r"\s*<(/?)([A-Za-z][\w:-]*)(?:\s[^<>]*)?>")
_HOLDS_RULES = re.compile("rules|guidelines|instructions|conventions", re.IGNORECASE)
"""A tag of such a name hides nothing: it is how some authors lay out a prompt."""
_RAW_HTML = (
    (r"<!--", "-->"),
    (r"<\?", r"\?>"),
    (r"<!\[CDATA\[", r"\]\]>"),
    (r"<![A-Za-z]", ">"),
    (r"<(?:script|pre|style|textarea)(?:\s|>|$)", "</(?:script|pre|style|textarea)>"),
)


def marked_blocks(prose: NumberedLines, length: int) -> list[range]:
    """From `<!-- BEGIN x -->` to `<!-- END x -->`, in the spellings that tools use. With no end, to the file's."""
    blocks: list[range] = []
    begun: list[tuple[int, str]] = []
    named: dict[str, int] = {}
    for number, line in prose:
        if not (marker := _MARKER.match(line.rstrip())):
            continue
        label = "".join(marker.groups("")).strip()
        begin, end = _BEGIN.search(label), _END.search(label)
        if end and not (begin and begin.start() < end.start() and not re.search(r"\Wend$", label, re.IGNORECASE)):
            name = _first_word(label[end.end() :])
            if name in named and (label.startswith("/") or not begun):
                blocks.append(range(named.pop(name), number + 1))
                begun = [each for each in begun if each[0] < blocks[-1].start]
            elif begun:
                blocks.append(range(begun.pop()[0], number + 1))
            continue
        named[_first_word(label)] = number
        if begin:
            begun.append((number, label))
    return blocks + [range(number, length + 1) for number, label in begun if _SURE_BEGIN.search(label)]


def _first_word(label: str) -> str:
    return "".join(re.findall(r"[\w-]+", label.lower())[:1])


def wrapped_blocks(prose: NumberedLines) -> list[range]:
    """From a tag such as `<details>` to its closing tag. A blank line ends an HTML block, but not the element."""
    blocks = []
    opened: dict[str, list[int]] = {}
    for number, line in prose:
        if (tag := _TAG.match(line)) and not _HOLDS_RULES.search(tag[2]):
            if not tag[1] and f"</{tag[2]}>" not in line:
                opened.setdefault(tag[2], []).append(number)
            elif tag[1] and opened.get(tag[2]):
                blocks.append(range(opened[tag[2]].pop(), number + 1))
    return blocks


def merge_conflicts(prose: NumberedLines) -> list[range]:
    """From `<<<<<<<` to `>>>>>>>`. Whoever resolves the conflict may well drop that side."""
    blocks, start = [], None
    for number, line in prose:
        if line.startswith("<<<<<<< "):
            start = number
        elif line.startswith(">>>>>>> ") and start is not None:
            blocks.append(range(start, number + 1))
            start = None
    return blocks


def unclosed(token: "Token") -> bool:
    """Whether this is a fence or a comment that swallows the rest of the file."""
    if token.type == "fence" and token.map:
        return token.content.count("\n") == token.map[1] - token.map[0] - 1
    return token.type == "html_block" and any(
        re.match(opening, token.content.lstrip(), re.IGNORECASE) and not re.search(end, token.content, re.IGNORECASE)
        for opening, end in _RAW_HTML
    )
