"""Edits to memory files, printed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .output import say, warn

if TYPE_CHECKING:
    from saidonce.core.config import Places
    from saidonce.core.memory.plan import FileEdit, Plan

_STYLES = {"added": ("+", "green"), "removed": ("-", "red"), "context": (" ", None), "gap": ("…", None)}


def print_edits(edits: "Sequence[FileEdit]", places: "Places") -> None:
    from saidonce.core.memory.diff import diff_lines

    for edit in edits:
        fate = " (new file)" if edit.before is None else " (removed)" if edit.after is None else ""
        say(places.shorten(edit.path) + (fate if edit.changes else ""), bold=True)
        for line in diff_lines(edit):
            mark, colour = _STYLES[line.kind]
            say(f"{line.new or line.old or '':>5} {mark} {line.text}".rstrip(), colour=colour)
        for note in edit.notes:
            say(f"  ! {note}", colour="yellow")
        say()


def print_plan(plan: "Plan", places: "Places") -> None:
    for reason in dict.fromkeys(blocked.reason for blocked in plan.blocked):
        warn(f"Left out: {reason}")
    for note in plan.notes:
        say(note)
    print_edits(plan.edits, places)
