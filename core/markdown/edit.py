"""Adding, replacing and removing items, in the file's own style. Every other line keeps its bytes."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..errors import WriteError
from ..text.polarity import announces_bans, opens_with_ban
from .escaping import escape, markup_in
from .headings import HeadingChooser
from .negative_lists import ban_of, is_lead_in, without_ban
from .outline import Block, Item, Outline, Section, parse
from .sentences import sentence_spans
from .text import bare, ending, indent, is_blank, join_like, usual_ending

_BULLET = re.compile(r"( *)(?:([-+*])|(\d+)([.)]))([ \t]{1,4}(?=\S))?")
_NO_RULE = re.compile(r"\s*\S+\s+(?:\[[ xX]\] |\[[^\]]*\]\(#)")
_OPENS_RULES = re.compile(r"rule|guideline|convention|principle|practice|preference|instruction|important|always", re.I)
_PROCEDURE = re.compile(r"step|workflow|process|procedure|set ?up|install|how to|order|start", re.I)


def reworded(item: Item, sentence: str) -> str | None:
    """The Markdown with which an item says this, or None if its list of what not to do has no place for it."""
    if not item.ban or (item.sentence == item.text and opens_with_ban(sentence)):
        return sentence
    rest = without_ban(item.ban, sentence, like=item.text)
    return rest and escape(rest, markup_in(sentence))


def change_items(outline: Outline, changes: Mapping[Item, str | None], uproot: Collection[Item] = ()) -> str:
    """Give each item new Markdown, or remove it for None.

    The children of a removed item move up a level, unless it is in `uproot`: then they go with it.
    """
    lines = list(outline.lines)
    for item in sorted(changes, key=lambda item: (item.start, len(item.preceded_by)), reverse=True):
        markdown = changes[item]
        if item.part:
            _change_part(lines, item, markdown)
            continue
        last, end = lines[item.end - 1], item.children_end if item in uproot else item.end
        lines[item.start : end] = [""] * (end - item.start)
        if markdown is not None:
            lines[item.start] = item.prefix + markdown + ending(last)
        elif outer := re.match(r"\s*(?:[-+*]|\d+[.)])(?=\s+(?:[-+*]|\d+[.)])\s)", item.prefix):
            lines[item.start] = outer[0] + ending(last)  # the line also opens the item around this one
        elif item.children_end > end:
            _promote(lines, item)
        else:
            _close_gap(lines, item.start, end)
    return join_like(outline.text, lines)


def _change_part(lines: list[str], item: Item, markdown: str | None) -> None:
    """Replace some words within their lines, wherever those are wrapped."""
    source = "".join(lines[item.start : item.end])
    words = r"[\s>]+".join(re.escape(word).replace(r"\|", r"\\?\|") for word in item.text.split())
    found = list(re.finditer(words, source))
    if not found:
        raise WriteError("has these words in a shape that saidonce cannot edit. Change them by hand.")
    start, end = found[min(item.preceded_by.count(item.text), len(found) - 1)].span()
    head, tail = source[:start], source[end:]
    if markdown is None:
        is_last = item.part == "sentence" and not tail.strip()
        head, tail = (re.sub(r"(?<=[^\s>])[\s>]+$", "", head), tail) if is_last and item.preceded_by else (head, tail)
        tail = tail if is_last or item.part == "cell" else tail.lstrip(" \t\r\n>")
        source = "" if is_last and head.strip() == item.prefix.strip() else head + tail
    else:
        if item.part == "cell" and not source.lstrip().startswith("<"):
            markdown = re.sub(r"(?<!\\)\|", r"\\|", markdown)
        needs_stop = item.part == "sentence" and len(sentence_spans(f"{markdown} Next")) == len(
            sentence_spans(markdown)
        )
        source = head + markdown + "." * needs_stop + tail
    lines[item.start : item.end] = [source, *[""] * (item.end - item.start - 1)]


def lines_under(outline: Outline, item: Item) -> tuple[str, ...]:
    """All that is nested under an item, without line ends, as if the item's text began in the first column."""
    lines = [bare(line) for line in outline.lines[item.end : item.children_end]]
    depth = min([_text_column(item), *(len(indent(line).expandtabs(4)) for line in lines if not is_blank(line))])

    def shifted(line: str) -> str:
        cut = next(at for at in range(len(line) + 1) if len(line[:at].expandtabs(4)) >= depth)
        return " " * (len(line[:cut].expandtabs(4)) - depth) + line[cut:]

    return tuple("" if is_blank(line) else shifted(line) for line in lines)


def nest_under(outline: Outline, item: Item, nested: Sequence[str]) -> str:
    """The text with lines from `lines_under` put under this item."""
    lines, end = list(outline.lines), ending(outline.lines[item.end - 1])
    lines[item.end : item.end] = [(line and " " * _text_column(item) + line) + end for line in nested]
    return join_like(outline.text, lines)


def _text_column(item: Item) -> int:
    return len(re.sub(r"\[[ xX]\] +$", "", item.prefix).expandtabs(4))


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


@dataclass(frozen=True, slots=True)
class Inserted:
    """The heading under which an item went, and whether it was added for it."""

    section: str
    created: bool


@dataclass
class _Insertion:
    """New items that go in together before one line."""

    line: int
    joins: Block | None = None
    heading: str = ""
    items: list[str] = field(default_factory=list)


def insert_items(
    outline: Outline, wanted: Sequence[tuple[str, str]], *, headings: bool = True
) -> tuple[str, list[Inserted]]:
    """Insert (Markdown, section) pairs; an empty section stands for the one that fits.

    Without `headings`, a heading is added only where it is named.
    """
    spots = {section.body: run for section in outline.sections if (run := _spot(outline, section))}
    usable = [section for section in outline.sections if section.body in spots]
    chooser = HeadingChooser(outline, usable, headings)
    runs: dict[int | str, _Insertion] = {}
    inserted = []
    for markdown, named in wanted:
        choice = chooser.choose(markdown, named)
        if isinstance(choice, str):
            run = runs.get(choice) or runs.setdefault(choice, _Insertion(_end_of_sections(outline), heading=choice))
            inserted.append(Inserted(choice, bool(choice)))
        else:
            run = runs.setdefault(choice.body, spots[choice.body])
            inserted.append(Inserted(choice.title, False))
        run.items.append(markdown)
    lines = list(outline.lines)
    for run in sorted(runs.values(), key=lambda run: (run.line, bool(run.heading)))[::-1]:
        end = ending(lines[run.line - 1]) if run.line else usual_ending(lines)
        lines[run.line : run.line] = [line + end for line in _render(outline, run, lines)]
    return join_like(outline.text, lines), inserted


def _spot(outline: Outline, section: Section) -> _Insertion | None:
    return next((run for run in _spots(outline, section) if outline.is_open(run.line)), None)


def _spots(outline: Outline, section: Section) -> Iterator[_Insertion]:
    """Best first: a list of rules to join, the end of the section, the top of it."""
    blocks = section.blocks
    joinable = [
        block
        for before, block in zip((None, *blocks), blocks, strict=False)
        if block.entries and _holds_rules(outline, section, before, block)
    ]
    for block in sorted(joinable, key=lambda block: (block.kind == "ordered_list", -block.start)):
        yield _Insertion(block.end, block)
    last = next((block for block in reversed(blocks) if not _is_trailer(outline, block)), None)
    ends = [last.end] if last and last.kind != "bullet_list" and not ban_of(outline.lines[last.end - 1].strip()) else []
    for line in (*ends, section.body):
        if _indent_below(outline.lines, line) < 2:
            yield _Insertion(line)


def _indent_below(lines: Sequence[str], start: int) -> int:
    line = next((lines[at] for at in range(start, len(lines)) if not is_blank(lines[at])), "").expandtabs(4)
    return len(line) - len(line.lstrip(" "))


def _holds_rules(outline: Outline, section: Section, before: Block | None, block: Block) -> bool:
    """Not a check list, a table of contents, a procedure, or a list that finishes a sentence such as "Never:"."""
    last = outline.lines[block.end - 1]
    if _NO_RULE.match(outline.lines[block.entries[-1]]) or (block.end - 1 > block.entries[-1] and ban_of(last.strip())):
        return False
    lead = outline.lines[before.end - 1].strip() if before and before.kind == "paragraph" else ""
    if outline.bans.get(block.entries[-1]) and ban_of(section.title) != outline.bans[block.entries[-1]]:
        return False  # under a heading that forbids, the heading was asked for
    if block.kind == "ordered_list" and _PROCEDURE.search(f"{section.title} {lead}"):
        return False
    if not is_lead_in(lead):
        return True
    return bool(_OPENS_RULES.search(lead)) and not announces_bans(lead)


def _is_trailer(outline: Outline, block: Block) -> bool:
    return block.kind == "hr" or outline.lines[block.start].lstrip().startswith("<!--")


def _level(outline: Outline) -> int:
    """The level of the file's main sections, which is below that of a lone title."""
    levels = sorted(section.level for section in outline.sections if section.level)
    if levels[:1] == [1] and levels.count(1) == 1:
        del levels[0]
    return levels[0] if levels else 2


def _end_of_sections(outline: Outline) -> int:
    """Where a new section goes: at the end, or else above the last heading that is still in the open."""
    end, top = len(outline.lines), outline.sections[0].body
    if not outline.is_open(end):
        level = _level(outline)
        starts = [section.start for section in outline.sections if section.level == level]
        ends = [part for each in outline.sections for part in (each.body, *(block.end for block in each.blocks))]
        end = max(filter(outline.is_open, starts or ends), default=top)
    while end > top and is_blank(outline.lines[end - 1]):
        end -= 1
    return end


def _render(outline: Outline, run: _Insertion, lines: Sequence[str]) -> list[str]:
    following = bare(lines[run.line]) if run.line < len(lines) and not is_blank(lines[run.line]) else ""
    if run.joins:
        closing = [""] if following and not re.match(r"#{1,6} |<!--", following) else []
        return [*_continue_list(outline, run.joins, run.items), *closing]
    opening = [""] if run.line and not is_blank(lines[run.line - 1]) else []
    heading = [*_heading(outline, run.heading), ""] if run.heading else []
    bullet = _usual_bullet(outline).ljust(min(5, _indent_below(lines, run.line) + 1))  # or it would adopt that block
    return [*opening, *heading, *(bullet + item for item in run.items), *([""] if following else [])]


def _continue_list(outline: Outline, block: Block, items: Sequence[str]) -> Iterator[str]:
    bullets = [match for line in block.entries[-2:] if (match := _BULLET.match(outline.lines[line]))]
    indent, sign, number, delimiter, gap = bullets[-1].groups("")
    step = 0 if len(bullets) == 2 and bullets[0][3] == number else 1
    loose = len(block.entries) > 1 and is_blank(outline.lines[block.entries[-1] - 1])
    for count, item in enumerate(items, 1):
        if loose:
            yield ""
        yield f"{indent}{sign or str(int(number) + step * count) + delimiter}{gap or ' '}{item}"


def _usual_bullet(outline: Outline) -> str:
    bullets = Counter(item.prefix.lstrip() for item in outline.items if re.fullmatch(r" ?[-+*] {1,4}", item.prefix))
    return bullets.most_common(1)[0][0] if bullets else "- "


def _heading(outline: Outline, title: str) -> list[str]:
    level, title = _level(outline), re.sub(r" (#+)$", r" \\\1", escape(title))
    peer = next((section for section in outline.sections if section.level == level), None)
    if peer and peer.body - peer.start > 1:
        return [title, bare(outline.lines[peer.body - 1]).strip()[0] * max(len(title), 4)]
    return [f"{'#' * level} {title}"]
