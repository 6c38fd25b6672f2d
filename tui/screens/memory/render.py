"""Drawing memory as a tree of files, sections and rules, and what there is to say of each."""

from collections.abc import Iterator, Sequence

from textual.content import Content

from saidonce.core.config import Places
from saidonce.core.provenance.trace import Chapter
from saidonce.core.provenance.tree import Node, Start

from ...actions import Keymap
from ...widgets.diff import short_path
from ...widgets.rows import BLANK, CONTEXT, Row, excerpt, ink, joined, note, spread
from .folding import Folding

MARKS = {
    "applied": ("✓", "good"),
    "approved": ("+", "warning"),
    "retiring": ("-", "warning"),
    "retired": ("-", "faint"),
    "missing": ("?", "bad"),
    "by-hand": ("·", "faint"),
}
LEGEND = "✓ applied  + to write  - retired  · by hand"


def node_line(node: Node, folding: Folding, width: int) -> Content:
    margin = (
        ink("● " if folding.is_chosen(node) else "  ", "key") + " " * max(node.depth - 1, 0) if node.above else ink("")
    )
    going = ink("to move" if node.move.to else "to remove", "warning") if node.move else ""
    if row := node.row:
        mark, role = MARKS[row.status]
        text = ink(row.text[: 2 * width], "faint" if row.status == "retired" else "", one_line=True)
        relapses = ink(f"relapsed ×{row.relapses}", "bad") if row.relapses else ""
        is_checked = bool(row.rule and row.rule.check and row.rule.status != "retired")
        leaving = ink("to remove", "warning") if row.status == "retiring" else going
        facts = joined(
            [leaving, relapses, "checked" * is_checked, f"recalled ×{row.recalls}" * bool(row.recalls)],
            "faint",
        )
        return spread(margin + ink(f"{mark} ", role) + text, " " + facts, width)
    margin += ink("⊞ " if node.key in folding.folded else "⊟ ", "faint")
    size = ink(f"{'! ' * node.over_budget}{node.size}" * bool(node.file), "warning" if node.over_budget else "faint")
    facts = " " + joined([going, size])
    room = max(width - margin.cell_length - facts.cell_length, 2)
    title = (
        node.title if node.line or len(node.title) <= room else "…" + node.title[1 - room :]
    )  # ends tell files apart
    return spread(margin + ink(title, "agent" if node.line else "heading", one_line=True), facts, width)


def file_rows(node: Node, start: Sequence[Start], places: Places, keymap: Keymap) -> Iterator[Row]:
    """What a file costs, and what each agent reads at the start of every session."""
    if node.over_budget:
        yield from (note(f"It is over its budget. {keymap.press(slim='see what to move out')}", "warning", "!"), BLANK)
    if node.file and start and not any(node.file in each.files for each in start):
        yield from (note("No agent loads this file at the start of a session here.", "quiet"), BLANK)
    if start:
        yield note("At the start of every session", "heading")
    alike: dict[tuple[str, ...], list[Start]] = {}
    for each in start:
        alike.setdefault(each.files, []).append(each)
    for files, agents in alike.items():
        yield note(f"{', '.join(each.title for each in agents)}: {agents[0].size}")
        yield from (Row(ink(short_path(file, places), "quiet"), ink("  ")) for file in files)


def text_rows(text: str) -> Iterator[Row]:
    """Lines of a file, whole."""
    return (note(line.rstrip("\r")) for line in text.rstrip().split("\n"))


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
