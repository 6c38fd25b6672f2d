"""What a Markdown file points at: its `@imports`, its links, and the words that have the shape of a path."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal
from urllib.parse import unquote, urlsplit

from . import front_matter
from .sentences import sentence_spans
from .text import bare, closed_lines

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_LONGEST = 1000
"""Characters: of a path, and of the words that are kept with it."""
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[\w.~/-])+)(?=[,;:)]*(?:\s|$))")
_PATH = re.compile(r"(?<![^\s(\"'])(?:@(?=\S+\.\w+$))?((?:[\w.-]+/)+[\w.-]*)(?=[)\"'#]|[:,;]?(?:\s|$)|:\d|::)")


@dataclass(frozen=True, slots=True)
class Reference:
    kind: Literal["import", "link", "code", "argument", "prose"]
    """A path is `code` if it is a whole code span, an `argument` if the span holds more, and else `prose`."""
    target: str
    line: int
    """From 0: where its paragraph, item or table row starts."""
    sentence: str
    """The words round it. Those of a table cell are its whole row."""
    lead: str
    """What introduces it: the heading, and the lead-in of its list, its parent item or the header of its table."""
    command: str = ""
    """For an `argument`, what stands before it in its code span."""


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import

    return MarkdownIt("commonmark", {"maxNesting": 100, "html": True}).enable("table")


def references(text: str) -> Iterator[Reference]:
    """In the order of the file. Code blocks and HTML comments have none."""
    lines = closed_lines(text)
    top = front_matter.length(lines)
    if not any(sign in text for sign in ("/", "@", "](", "]:")):
        return
    tokens = _parser().parse("\n" * top + "".join(bare(line) + "\n" for line in lines[top:]))
    heading, leads, in_row = "", dict[int, str](), False
    for at, token in enumerate(tokens):
        if token.type in ("tr_open", "tr_close"):
            in_row = token.type == "tr_open"
        if token.type.endswith(("_list_open", "table_open")):
            leads[token.level] = tokens[at - 2].content if at and tokens[at - 1].type == "paragraph_close" else ""
            if token.type == "table_open" and token.map:
                leads[token.level] += f" {lines[token.map[0]]}"
        elif token.type.endswith(("_list_close", "table_close")):
            del leads[token.level]
        elif token.type == "inline" and token.map:
            heading = token.content if tokens[at - 1].type == "heading_open" else heading
            lead, source = " ".join((heading, *leads.values())), lines[token.map[0]] if in_row else token.content
            source = " ".join(source.split())
            sentences = [source] if in_row else [source[start:end] for start, end in sentence_spans(source)]
            for kind, target, command in _targets(token):
                if len(target) <= _LONGEST:
                    sentence = next((each for each in sentences if target in each), source)
                    yield Reference(kind, target, token.map[0], sentence[:_LONGEST], lead[-_LONGEST:], command)


def _targets(inline: "Token") -> Iterator[tuple[Literal["import", "link", "code", "argument", "prose"], str, str]]:
    in_link = False
    for child in inline.children or ():
        if child.type in ("link_open", "link_close", "image"):
            in_link = child.type == "link_open"
            if target := _local(str(child.attrs.get("href") or child.attrs.get("src") or "")):
                yield "link", target, ""
        elif in_link:
            continue  # its text only names what the link points at
        elif child.type == "code_inline":
            for path in _PATH.finditer(child.content):
                kind: Literal["code", "argument"] = "argument" if " " in child.content else "code"
                yield kind, path[1].rstrip("."), child.content[: path.start()].strip()
        elif child.type == "text":
            yield from (("import", name.replace("\\ ", " ").rstrip("."), "") for name in _IMPORT.findall(child.content))
            yield from (("prose", path.rstrip("."), "") for path in _PATH.findall(_IMPORT.sub("", child.content)))


def _local(address: str) -> str:
    """The file that a link names, or "" for a web address or a place in the same page. `mdc:` is Cursor's prefix."""
    try:
        parts = urlsplit(address.removeprefix("mdc:"))
    except ValueError:
        return ""
    return "" if parts.scheme or parts.netloc else unquote(parts.path)
