"""The structure of a Markdown file: its sections, its items, and the parts that are not ours to touch."""

import re
import textwrap
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Literal

from . import front_matter
from .escaping import comparable, one_line
from .negative_lists import ban_of, is_lead_in, with_ban
from .sentences import line_breaks, sentence_spans
from .text import bare, closed_lines, is_blank

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token


NumberedLines = Sequence[tuple[int, str]]

_LEAD_IN_WORDS = 4
_MARKER = re.compile(r"\s*(?:<!--(.*?)(?:-->.*)?|\[//\]: # (.*)|#+ ((?:BEGIN|END) [A-Z].*|(?:>>>|<<<) .*))$")
_BEGIN = re.compile(r"(?<![a-z])(?:begin|start)s?(?![a-z])|>>>", re.IGNORECASE)
_END = re.compile(r"(?<![a-z])(?:ends?|stop)(?![a-z])|<<<|^/", re.IGNORECASE)
_SURE_BEGIN = re.compile(r"(?<![A-Z])(?:BEGIN|START)(?![A-Z])|[:_-](?:begin|start)$")
_TAG = re.compile(r"\s*<(/?)([A-Za-z][\w:-]*)(?:\s[^<>]*)?>")
_HOLDS_RULES = re.compile(r"(?:[a-z]+[_-])?(?:rules|guidelines|instructions|conventions)", re.IGNORECASE)
"""A tag of such a name hides nothing: it is how some authors lay out a prompt. A longer name is a tool's."""
_TOOL_TAGS = ("laravel-boost-guidelines", "claude-mem-context", "skills_system")
"""Tags whose content a tool is known to write again."""
_ELEMENT = re.compile(r"\s*<([A-Za-z][\w:-]*)(?:\s[^<>]*)?>(.*)</\1>\s*")
_EXAMPLE = re.compile(r"example|\b(?:bad|wrong|incorrect|before|old|anti.?patterns?|instead of)\b|[❌✗]", re.IGNORECASE)
"""A tag or a column of this name shows words without meaning them."""
_LABEL_WORDS = 3
"""A shorter heading or cell is a name, not a statement."""
_RAW_HTML = (
    (r"<!--", "-->"),
    (r"<\?", r"\?>"),
    (r"<!\[CDATA\[", r"\]\]>"),
    (r"<![A-Za-z]", ">"),
    (r"<(?:script|pre|style|textarea)(?:\s|>|$)", "</(?:script|pre|style|textarea)>"),
)


@dataclass(frozen=True, slots=True)
class Item:
    """The own words of a list item, or a paragraph. Lines count from 0, and an end is one past the last."""

    text: str
    key: str
    """What it says, in the form in which lines are compared."""
    start: int
    end: int
    children_end: int
    prefix: str
    """What stands before the text on its first line: indent, bullet and check box."""
    section: str
    listed: bool
    foreign: bool
    """It lies in another tool's marked block."""
    ban: str = ""
    """In a list of what not to do: the words that it takes from its heading or lead-in, such as "Never"."""
    part: Literal["", "sentence", "cell", "heading"] = ""
    """Set if it shares its lines with other text, and so is edited within them. A one-line element counts as a cell."""
    preceded_by: str = ""
    """For a part: the text before it in those lines."""
    breaks: tuple[int, ...] = ()
    """The offsets in `text` at which a line of the file starts a sentence of its own."""

    @property
    def sentence(self) -> str:
        """Its text, put so that it means the same anywhere."""
        return with_ban(self.ban, self.text)

    def excerpt(self, start: int, end: int) -> "Item":
        """Some whole sentences of it, by their offsets in `text`."""
        text, before = self.text[start:end].strip(), self.preceded_by + self.text[:start]
        if text == self.text:
            return self
        part = self.part or "sentence"
        return replace(
            self, text=text, key=comparable(text), children_end=self.end, part=part, preceded_by=before, breaks=()
        )


@dataclass(frozen=True, slots=True)
class Block:
    """A top-level block, without its trailing blank lines. `kind` is markdown-it's name for it."""

    kind: str
    start: int
    end: int
    entries: tuple[int, ...] = ()
    """For a list, the line on which each item starts."""


@dataclass(frozen=True, slots=True)
class Section:
    """A heading and its own blocks, up to the next heading or protected range. Level 0 precedes all headings."""

    title: str
    level: int
    start: int
    body: int
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Outline:
    """A parsed file. `lines` all have a line end, even if the last one of `text` has none."""

    text: str
    lines: tuple[str, ...]
    items: tuple[Item, ...]
    """List items and top-level paragraphs."""
    asides: tuple[Item, ...]
    """The same in quotes and in tags, and the later paragraphs of list items."""
    labels: tuple[Item, ...]
    """Headings and table cells that are long enough to say something."""
    sections: tuple[Section, ...]
    protected: tuple[range, ...]
    """Where a new line would be hidden, or overwritten by another tool. An open one runs past the file's end."""
    blocks: tuple[Block, ...]
    """Every top-level block, also those that `sections` leaves out because they are protected."""
    headings: dict[int, tuple[int, str]]
    """The same for headings: the level and title of each, by its first line."""
    enclosed: tuple[range, ...]
    """What has an opening and a closing line, which must stay in one file: tags, marked blocks and conflicts."""
    foreign: tuple[range, ...]
    """The blocks that another tool writes."""

    @cached_property
    def statements(self) -> list[Item]:
        """Items and asides, in the file's order."""
        return sorted((*self.items, *self.asides), key=lambda item: item.start)

    @cached_property
    def by_key(self) -> dict[str, list[Item]]:
        """Statements and labels."""
        found: dict[str, list[Item]] = {}
        for item in (*self.statements, *self.labels):
            found.setdefault(item.key, []).append(item)
        return found

    def excerpts(self, key: str) -> Iterator[Item]:
        """The runs of sentences, within longer items, that say just this."""
        for item in (item for other, items in self.by_key.items() if key in other != key for item in items):
            spans = [] if item.ban else sentence_spans(item.text, item.breaks)
            for number, (start, _) in enumerate(spans):
                for _, end in spans[number:]:
                    if (excerpt := item.excerpt(start, end)).key == key:
                        yield excerpt
                    if not key.startswith(excerpt.key):
                        break

    @cached_property
    def bans(self) -> dict[int, str]:
        """By the line on which it starts, the ban of each item that has one."""
        return {item.start: item.ban for item in self.items if item.ban}

    def is_open(self, line: int) -> bool:
        """Whether something may be inserted before this line."""
        return not any(span.start < line < span.stop for span in self.protected)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import, and most commands parse nothing

    return MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(["inline", "text_join"])


@lru_cache(maxsize=128)
def parse(text: str) -> Outline:
    lines = closed_lines(text)
    top = front_matter.length(lines)
    tokens = _parser().parse("\n" * top + "".join(_as_parsed(line) + "\n" for line in lines[top:]))
    code = {number for token in tokens if token.type in ("fence", "code_block") for number in _span(token)}
    prose = [(number, line) for number, line in enumerate(lines) if number >= top and number not in code]
    tagged = _wrapped_blocks(prose)
    wrapped = [span for span, name in tagged.items() if not _HOLDS_RULES.fullmatch(name)]
    marked = _marked_blocks(prose, len(lines))
    marked += (span for span in wrapped if lines[span.start].lstrip(" <").startswith(_TOOL_TAGS))
    protected = [*marked, *wrapped, *_merge_conflicts(prose)]
    protected += [
        range(_span(token).start, len(lines) + 1) for token in tokens if not token.level and _is_unclosed(token)
    ]
    found = list(_items(tokens, lines, marked))
    asides = [
        *(item for item, is_aside in found if is_aside),
        *_in_tags(tokens, lines, marked),
        *_one_line_elements(tokens),
    ]
    blocks = tuple(_blocks(tokens, lines))
    headings = {
        _span(token).start: (int(token.tag[1]), one_line(tokens[at + 1].content))
        for at, token in enumerate(tokens)
        if _is_title(token)
    }
    starts, sections = list(headings), ["", *(title for _, title in headings.values())]

    def placed(item: Item) -> Item:
        foreign = any(item.start in block for block in marked)
        return replace(item, section=sections[bisect(starts, item.start)], foreign=foreign)

    return Outline(
        text=text,
        lines=tuple(lines),
        items=tuple(item for item, is_aside in found if not is_aside),
        asides=tuple(map(placed, asides)),
        labels=tuple(map(placed, _labels(tokens))),
        sections=tuple(_sections(blocks, headings, top, protected)),
        protected=tuple(protected),
        blocks=blocks,
        headings=headings,
        enclosed=(*protected, *tagged),
        foreign=tuple(marked),
    )


def _as_parsed(line: str) -> str:
    """As its author meant it: a tag's name may hold an underscore, and a pasted bullet a no-break space."""
    if "<" in line and _TAG.fullmatch(line.rstrip()):
        return bare(line).replace("_", "-")
    return re.sub(r"^( *(?:[-+*]|\d+[.)]))\xa0", r"\1 ", bare(line)) if "\xa0" in line else bare(line)


def _is_title(token: "Token") -> bool:
    return token.type == "heading_open" and not token.level


def _span(token: "Token") -> range:
    return range(*token.map) if token.map else range(0)


def _end(token: "Token", lines: Sequence[str]) -> int:
    span = _span(token)
    end = min(span.stop, len(lines))
    while end > span.start + 1 and is_blank(lines[end - 1]):
        end -= 1
    return end


def _items(tokens: Sequence["Token"], lines: Sequence[str], marked: Sequence[range]) -> Iterator[tuple[Item, bool]]:
    """Every paragraph, with whether it is an aside."""
    section = ""
    bans: dict[int, str] = {}  # what holds at each depth of list
    for index, token in enumerate(tokens):
        if _is_title(token):
            section = one_line(tokens[index + 1].content)
        if token.type.endswith("_list_open"):
            bans[token.level] = _ban_over(tokens, index)
        if token.type != "paragraph_open":
            continue
        listed = index > 0 and tokens[index - 1].type == "list_item_open"
        span = _span(token)
        source = re.sub(r"^\[[ xX]\] +(?=\S)", "", tokens[index + 1].content)
        if token.level and (alert := re.match(r"\[![A-Za-z]+\] *\n", source)):
            span, source = span[1:], source[alert.end() :]
        while "\n" in source and _TAG.fullmatch(source.rpartition("\n")[2]):  # Markdown takes it for more words
            span, source = span[:-1], source.rpartition("\n")[0]
        if not listed and all(map(_ELEMENT.fullmatch, source.split("\n"))):
            continue
        first, end = lines[span.start], span.stop
        children_end = _end(tokens[index - 1], lines) if listed else end
        while (
            children_end > end
            and _TAG.fullmatch(lines[children_end - 1].rstrip())
            and lines[children_end - 1][0] == "<"
        ):
            children_end -= 1
        children_end = end if children_end == _span(token).stop else children_end
        ban = bans[token.level - 2] if listed else ""
        if listed and len(span) > 1 and children_end == end and _is_stray_lead_in(lines[end - 1]):
            source, _, lead = source.rpartition("\n")
            bans |= dict.fromkeys(bans, ban_of(one_line(lead)))
            end = children_end = end - 1
        if text := " ".join(source.split()):
            item = Item(
                text=text,
                key=comparable(with_ban(ban, text)),
                start=span.start,
                end=end,
                children_end=children_end,
                prefix=first[: max(0, first.rfind(source.partition("\n")[0].strip()))],
                section=section,
                listed=listed,
                foreign=any(span.start in block for block in marked),
                ban=ban,
                breaks=tuple(line_breaks(source)),
            )
            yield item, bool(token.level) and not listed


def _is_element(token: "Token") -> bool:
    """Whether this is a block of tags whose text an agent reads, as it does not a comment's."""
    content = token.content.lstrip()
    is_block = token.type == "html_block" and not token.level
    return is_block and not any(re.match(opening, content, re.IGNORECASE) for opening, _ in _RAW_HTML)


def _in_tags(tokens: Sequence["Token"], lines: Sequence[str], marked: Sequence[range]) -> Iterator[Item]:
    """Markdown takes all that follows a tag for HTML. So parse that again, with each tag as a heading."""
    inner: list[str] = []
    for span in map(_span, filter(_is_element, tokens)):
        inner += [""] * (span.start - len(inner))
        for is_tag, group in groupby(map(bare, lines[span.start : span.stop]), lambda line: bool(_TAG.match(line))):
            inner += (_as_headings if is_tag else _dedented)(group)
    found = _items(_parser().parse("\n".join(inner)), lines, marked) if inner else ()
    return (item for item, _ in found if not _EXAMPLE.search(item.section))


def _as_headings(tags: Iterable[str]) -> list[str]:
    return ["# " + "".join(re.findall(r"^\s*<([\w:-]+)[^<>]*>\s*$", line)).replace("_", " ") for line in tags]


def _dedented(lines: Iterable[str]) -> list[str]:
    return textwrap.dedent("\n".join(lines)).split("\n")


def _labels(tokens: Sequence["Token"]) -> Iterator[Item]:
    header: list[str] = []
    row: list[str] = []
    for token, following in pairwise([*tokens, *tokens[:1]]):
        if token.type == "heading_open":
            yield from _label(following.content, _span(token), "heading")
        elif token.type == "tr_open":
            row, header = [], [] if following.type == "th_open" else header
        elif token.type == "th_open":
            header.append(following.content)
        elif token.type == "td_open":
            column = header[len(row)]
            if not _EXAMPLE.search(column):
                ban = ban_of(column) or ban_of("".join(row[-1:]))
                yield from _label(following.content, _span(following), "cell", " | ".join(row), ban)
            row.append(following.content)


def _one_line_elements(tokens: Sequence["Token"]) -> Iterator[Item]:
    for opening, token in pairwise([*tokens[:1], *tokens]):
        is_paragraph = opening.type == "paragraph_open" and not opening.level and token.type == "inline"
        if _is_element(token) or (is_paragraph and all(map(_ELEMENT.fullmatch, token.content.split("\n")))):
            for number, line in zip(_span(token), token.content.split("\n"), strict=False):
                if (
                    (element := _ELEMENT.fullmatch(line))
                    and not _EXAMPLE.search(element[1])
                    and element[1] != "summary"
                ):
                    before = line[: element.start(2)]
                    yield from _label(element[2], range(number, number + 1), "cell", before, ban_of(element[1]))


def _label(source: str, span: range, part: Literal["cell", "heading"], before: str = "", ban: str = "") -> list[Item]:
    text = " ".join(source.split())
    if text.count(" ") + 1 + bool(ban) + len(re.findall("[\u3040-\u9fff]{3}", text)) < _LABEL_WORDS:
        return []
    key = comparable(with_ban(ban, text))
    return [Item(text, key, span.start, span.stop, span.stop, "", "", False, False, ban, part, before)]


def _is_stray_lead_in(line: str) -> bool:
    """Whether an item's last line, such as "Never:", really introduces the next list. Markdown joins the two."""
    return not line[0].isspace() and len(line.split()) <= _LEAD_IN_WORDS and is_lead_in(line.strip())


def _ban_over(tokens: Sequence["Token"], index: int) -> str:
    """The forbidding words over the list that opens here: in its lead-in or parent item, else in its heading."""
    if index and tokens[index - 1].type == "paragraph_close":
        lead = one_line(tokens[index - 2].content.rpartition("\n")[2])
        if ban_of(lead) or not lead.endswith("."):
            return ban_of(lead)
        index -= 3
    return ban_of(one_line(tokens[index - 2].content)) if index and tokens[index - 1].type == "heading_close" else ""


def _blocks(tokens: Sequence["Token"], lines: Sequence[str]) -> Iterator[Block]:
    starts = [index for index, token in enumerate(tokens) if not token.level and token.map]
    for index, stop in zip(starts, [*starts[1:], len(tokens)], strict=False):
        token = tokens[index]
        entries = (
            _span(each).start for each in tokens[index:stop] if each.type == "list_item_open" and each.level == 1
        )
        yield Block(token.type.removesuffix("_open"), _span(token).start, _end(token, lines), tuple(entries))


def _sections(
    blocks: Sequence[Block], headings: dict[int, tuple[int, str]], top: int, protected: Sequence[range]
) -> Iterator[Section]:
    heading: tuple[str, int, int, int] | None = ("", 0, top, top)
    own: list[Block] = []
    for block in blocks:
        closed = any(block.start in span for span in protected)
        if closed or block.kind == "heading":
            if heading:
                yield Section(*heading, tuple(own))
            level, title = headings.get(block.start, (0, ""))
            heading, own = None if closed else (title, level, block.start, block.end), []
        else:
            own.append(block)
    if heading:
        yield Section(*heading, tuple(own))


def _marked_blocks(prose: NumberedLines, length: int) -> list[range]:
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


def _wrapped_blocks(prose: NumberedLines) -> dict[range, str]:
    """From a tag such as `<details>` to its closing tag. A blank line ends an HTML block, but not the element."""
    blocks = {}
    opened: dict[str, list[int]] = {}
    for number, line in prose:
        if tag := _TAG.match(line):
            if not tag[1] and f"</{tag[2]}>" not in line:
                opened.setdefault(tag[2], []).append(number)
            elif tag[1] and opened.get(tag[2]):
                blocks[range(opened[tag[2]].pop(), number + 1)] = tag[2]
    return blocks


def _merge_conflicts(prose: NumberedLines) -> list[range]:
    """From `<<<<<<<` to `>>>>>>>`. Whoever resolves the conflict may well drop that side."""
    blocks, start = [], None
    for number, line in prose:
        if line.startswith("<<<<<<< "):
            start = number
        elif line.startswith(">>>>>>> ") and start is not None:
            blocks.append(range(start, number + 1))
            start = None
    return blocks


def _is_unclosed(token: "Token") -> bool:
    """Whether this is a fence or a comment that swallows the rest of the file."""
    if token.type == "fence" and token.map:
        return token.content.count("\n") == token.map[1] - token.map[0] - 1
    return token.type == "html_block" and any(
        re.match(opening, token.content.lstrip(), re.IGNORECASE) and not re.search(end, token.content, re.IGNORECASE)
        for opening, end in _RAW_HTML
    )
