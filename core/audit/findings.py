"""What an audit looks at, and what it finds."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..ids import digest
from ..markdown.escaping import comparable
from ..markdown.negative_lists import is_lead_in
from ..markdown.outline import Item, Section, parse
from ..markdown_files import read_text
from ..model import Action, Choice, MemoryLine, Proposal, Wordings

Problem = Literal["contradiction", "duplicate", "vanished-path", "stale", "over-budget"]

_INNER_TITLE = re.compile(r" +#{2,6} |\s*<[A-Za-z][^<>]*>\s*$")
"""A heading inside a list item, or an opening tag. Neither starts a section, and each says what follows is about."""
_BELIEF: dict[Problem, float] = {
    "contradiction": 0.6, "duplicate": 0.45, "vanished-path": 0.45, "over-budget": 0.3, "stale": 0.25,
}  # fmt: skip
"""Low, so that upkeep queues behind what the user has had to say again and again."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    problem: Problem
    message: str
    file: str
    """Empty for a rule that is not written yet."""
    line: int
    remedy: Proposal | None
    """None where no line can be singled out."""


@dataclass(frozen=True, slots=True)
class Statement:
    """A line of memory with its place in its file's structure."""

    line: MemoryLine
    item: Item | None
    headings: tuple[str, ...] = ()
    """Those that it stands under, outermost first, without the title of an agent's main file."""
    section: int = 0
    """The line of the nearest heading, which tells two sections of one name apart."""
    lead: str = ""
    """The item that it is nested in, or else the paragraph before its list."""
    is_aside: bool = False
    """It is in a quotation or a tag, or is a later paragraph of an item, so its place may change its meaning."""

    @property
    def has_lead_in(self) -> bool:
        """Whether its lead is put as one, and is not just the prose that comes before."""
        return bool(self.item and self.item.prefix[:1].isspace()) or is_lead_in(self.lead)

    @property
    def can_be_merged(self) -> bool:
        """Whether it could go without leaving a gap in a sequence of steps, or the lines under it with no head."""
        item = self.item
        if item is None or self.is_aside:
            return not self.line.file or self.line.form in ("auto-memory", "note")
        is_step = item.prefix.strip()[:1].isdigit() or item.text.startswith(("Then ", "Next, ", "Finally, "))
        return not (
            is_step or item.children_end > item.end + 1 or (is_lead_in(item.text) and not item.text.endswith(".**"))
        )

    @property
    def stands_alone(self) -> bool:
        """Whether it makes sense without the lines around it, and they without it."""
        return self.can_be_merged and not (self.item and self.item.prefix[:1].isspace())


def statements(lines: Sequence[MemoryLine]) -> list[Statement]:
    """The lines that are ours to mend: not those in another tool's marked block, which it would write again."""
    placed = {file: dict(_places(Path(file))) for file in {line.file for line in lines if line.file}}
    found = (Statement(line, *placed.get(line.file, {}).get(line.line, (None,))) for line in lines)
    return [each for each in found if not (each.item and each.item.foreign)]


def _places(file: Path) -> Iterator[tuple[int, tuple[Item, tuple[str, ...], int, str, bool]]]:
    """By its line from 1, each item of a file with the fields of a `Statement` that say where it stands."""
    outline = parse(read_text(file))
    sections = [each for each in outline.sections if each.level]
    if file.stem.partition(".")[0].isupper() and sum(each.level == 1 for each in sections) == 1:
        sections = [each for each in sections if each.level > 1]  # the title of CLAUDE.md only names the project
    asides = set(outline.asides)
    inner_titles = [(at, line.strip()) for at, line in enumerate(outline.lines) if _INNER_TITLE.match(line)]
    above: list[Section] = []
    parents: list[Item] = []
    paragraph = ""
    parts: list[Section | Item] = [*sections, *outline.statements]
    for each in sorted(parts, key=lambda part: part.start):
        if isinstance(each, Section):
            above, paragraph = [*(section for section in above if section.level < each.level), each], ""
            continue
        parents = [item for item in parents if item.children_end > each.start]
        # With no blank line above it, a lead-in is parsed as the end of the item before, and is in no item.
        if each.listed and not parents and is_lead_in(previous := outline.lines[each.start - 1].strip()) and each.start:
            paragraph = previous
        over = paragraph if each.listed or is_lead_in(paragraph) else ""
        lead = " ".join([over, *(item.text for item in parents)]).strip()
        section = above[-1].start if above else 0
        inner = [text for start, text in inner_titles[: bisect(inner_titles, (each.start, ""))][-1:] if start > section]
        titles = (*(heading.title for heading in above), *inner)
        yield each.start + 1, (each, titles, section, lead, each in asides)
        if each.listed:
            parents.append(each)
        else:
            paragraph = each.text


def finding(
    problem: Problem,
    message: str,
    action: Action,
    subjects: Sequence[MemoryLine],
    wordings: Iterable[str] = (),
    suggested: Choice = "a",
) -> Finding:
    """A finding about these lines. Its remedy keeps its id until one of them is reworded."""
    first = subjects[0]
    named = sorted(f"{line.id} {comparable(line.text)}" for line in subjects)
    remedy = Proposal(
        id=digest("audit", problem, *named, length=8),
        wordings=Wordings(*(wordings or [f"Retire: {' / '.join(line.text for line in subjects)}"] * 3)),
        action=action,
        origin="audit",
        distiller="audit",
        suggested=suggested,
        why=message,
        scope=first.scope,
        project=first.project,
        relation="conflicts" if problem == "contradiction" else "new",
        subjects=tuple(subjects),
        belief=_BELIEF[problem],
    )
    return Finding(problem=problem, message=message, file=first.file, line=first.line, remedy=remedy)
