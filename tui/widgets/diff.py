"""Edits to memory files, as rows."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from textual.content import Content

from saidonce.core.config import Places

from .pane import Pane
from .rows import BLANK, NOTHING, Row, excerpt, ink, joined, note

if TYPE_CHECKING:
    from saidonce.core.markdown.diff import DiffLine
    from saidonce.core.memory.plan import FileEdit, Plan

SHORT_PATH = 32
SIGNS = {"added": "+", "removed": "-"}
LONGEST_CONTEXT = 1_000
"""Characters of an unchanged line. A changed one is always shown whole."""


def edit_rows(edits: Sequence["FileEdit"], places: Places, context: int = 3) -> list[Row]:
    """Each file under its name, with word-level changes and what is known about its loading."""
    rows: list[Row] = []
    for edit in edits:
        name = joined([ink(places.shorten(edit.path), "heading"), _fate(edit)])
        rows += [*[BLANK] * bool(rows), Row(name), *file_rows(edit, context)]
    return rows


def plan_rows(plan: "Plan", places: Places) -> list[Row]:
    """What cannot be written, then what will be."""
    remarks = _remarks(plan)
    return [*remarks, *[BLANK] * bool(remarks and plan.edits), *edit_rows(plan.edits, places)]


class DiffPane(Pane):
    """A plan, scrolled to its first change. A single file is named on the border."""

    def show_plan(self, plan: "Plan", places: Places) -> None:
        from saidonce.core.memory.loading import budget_of

        height = self.app.size.height
        context = max(2, height // 10) if self.styles.is_auto_height else height // 3
        title, caption = "Diff", ""
        if len(plan.edits) == 1:
            edit = plan.edits[0]
            rows = list(file_rows(edit, context))
            title = joined(
                [short_path(edit.path, places, plan.rules[0].project if plan.rules else ""), edit.section]
            ).plain
            caption = _fate(edit) or budget_of(edit.path, edit.after).label
        else:
            rows = edit_rows(plan.edits, places, context=1)
            title = f"{len(plan.edits)} files" if plan.edits else title
        rows = [*_remarks(plan), *rows] or [note("No file would change.", "quiet")]
        changed = [number for number, row in enumerate(rows) if row.fill or row.margin.plain in ("! ", "✗ ")]
        reveal = range(changed[0], changed[-1] + 1) if changed else 0
        self.show(rows, title=title, caption=caption, reveal=reveal)


def short_path(path: str, places: Places, project: str = "") -> str:
    """A path for where there is little room: from its repository's name on, or as the auto memory of `project`."""
    shown, file = places.shorten(path), Path(path)
    if len(shown) <= SHORT_PATH:
        return shown
    if file.is_relative_to(logs := places.claude / "projects") and len(file.relative_to(logs).parts) > 2:
        folder, _, *rest = file.relative_to(logs).parts  # the folder is the project's path, with dashes
        return f"{Path(project).name or '…' + folder[-16:]} auto memory/{'/'.join(rest)}"
    roots = (each for each in file.parents if each != places.home and os.path.lexists(each / ".git"))
    if root := next(roots, None):
        return str(file.relative_to(root.parent))
    parts = shown.split("/")
    return shown if len(parts) <= 4 else "/".join([*parts[:2], "…", *parts[-2:]])


def _remarks(plan: "Plan") -> list[Row]:
    blocked = dict.fromkeys(each.reason for each in plan.blocked)
    return [*(note(reason, "bad", "✗") for reason in blocked), *(note(text, "warning", "!") for text in plan.notes)]


def _fate(edit: "FileEdit") -> str:
    if edit.before == edit.after:
        return "unchanged"
    return "new file" if edit.before is None else "file removed" if edit.after is None else ""


def file_rows(edit: "FileEdit", context: int) -> Iterator[Row]:
    """One file's changes, without its name."""
    from saidonce.core.markdown.diff import diff_lines

    lines = diff_lines(edit, context)
    digits = len(str(max((line.new or line.old or 0 for line in lines), default=0)))
    last_change = max((number for number, line in enumerate(lines) if line.kind in SIGNS), default=-1)
    yield from (_line(line, digits) for line in lines[: last_change + 1])
    yield from (note(text, "warning", "!") for text in edit.notes)  # beside the change, where the eye is
    yield from (_line(line, digits) for line in lines[last_change + 1 :])


def _line(line: "DiffLine", digits: int) -> Row:
    if line.kind == "gap":
        return Row(NOTHING, ink("⋮".rjust(digits), "faint"))
    number = f"{line.new or line.old:>{digits}}"
    if line.kind == "context":
        return Row(ink(excerpt(line.text, LONGEST_CONTEXT), "quiet"), ink(f"{number}   ", "faint"))
    sign = f" {SIGNS[line.kind]} "
    return Row(_words(line), ink(number + sign), ink(" " * digits + sign), line.kind)


def _words(line: "DiffLine") -> Content:
    """Inked piece by piece, since spelling out a hidden character moves the offsets after it."""
    pieces, at = [], 0
    for start, end in line.spans:
        pieces += [ink(line.text[at:start]), ink(line.text[start:end], f"{line.kind}-word")]
        at = end
    return NOTHING.join([*pieces, ink(line.text[at:])])
