"""Memory as a list of files, sections and rules, and the story of one rule."""

from collections.abc import Iterable, Iterator, Sequence

from textual.content import Content

from saidonce.core.provenance.listing import Group
from saidonce.core.provenance.listing import Row as Listed
from saidonce.core.provenance.trace import Chapter

from ...actions import Keymap
from ...widgets.rows import BLANK, CONTEXT, NOTHING, Row, excerpt, ink, joined, note, spread

Item = Group | str | Listed
"""A file, a heading in it (or a blank line), or a rule."""

MARKS = {
    "applied": ("✓", "good"),
    "approved": ("+", "warning"),
    "retired": ("-", "faint"),
    "missing": ("?", "bad"),
    "by-hand": ("·", "faint"),
}
LEGEND = "✓ applied  + to write  - retired  · by hand"


def items_of(groups: Iterable[Group]) -> list[Item]:
    items: list[Item] = []
    for group in groups:
        items += [*[""] * bool(items), group]
        for title, rules in group.sections:
            items += [*[title] * bool(title), *rules]
    return items


def item_lines(item: Item, width: int) -> Sequence[Content]:
    if isinstance(item, str):
        return [ink(f"# {item}", "agent", one_line=True) if item else NOTHING]
    if isinstance(item, Group):
        budget = ink(f" {'! ' * item.over_budget}{item.budget}", "warning" if item.over_budget else "faint")
        room = max(width - budget.cell_length, 2)
        place = item.place if len(item.place) <= room else "…" + item.place[1 - room :]  # the end tells files apart
        return [spread(ink(place, "heading", one_line=True), budget, width)]
    mark, role = MARKS[item.status]
    text = ink(item.text[: 2 * width], "faint" if item.status == "retired" else "", one_line=True)
    relapses = ink(f"relapsed ×{item.relapses}", "bad") if item.relapses else ""
    leaving = ink("to remove", "warning") if item.unwritten and item.status == "retired" else ""
    facts = joined([leaving, relapses, f"recalled ×{item.recalls}" * bool(item.recalls)], "faint")
    return [spread(ink(f"  {mark} ", role) + text, " " + facts, width)]


def story_rows(chapters: Sequence[Chapter]) -> Iterator[Row]:
    """The rule and whether it worked come first, because a small pane shows little more."""
    first, *others = chapters
    yield note(excerpt(first.lines[0], CONTEXT), "strong")
    yield from (note(line, "quiet") for line in first.lines[1:])
    for chapter in (others[-1], *others[:-1]):
        yield from (BLANK, note(chapter.title, "heading"))
        nested = any(line.startswith(" ") for line in chapter.lines)
        for line in (excerpt(line, CONTEXT) for line in chapter.lines):
            yield Row(ink(line.strip()), ink("  ")) if line.startswith(" ") else note(line, "faint" * nested)


def empty_rows(query: str, keymap: Keymap) -> list[Row]:
    if query:
        return [note(f"No rule holds “{query}”.", "heading"), BLANK, note("Esc clears the search.")]
    looked = (
        "Looked for CLAUDE.md, AGENTS.md, GEMINI.md, rule folders, skills and auto memory, "
        "in your home folder and in every project that a scan has seen."
    )
    return [
        note("Memory is empty.", "heading"),
        BLANK,
        note(looked, "quiet"),
        BLANK,
        note(keymap.press(show_review="review proposals", add="add a rule of your own")),
    ]
