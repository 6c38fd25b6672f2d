"""What commands print and ask. Everything for people passes through `visible`."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import msgspec
import typer

from saidonce.core.errors import InputError

from ..text import visible

if TYPE_CHECKING:
    from saidonce.core.config import Config, Places
    from saidonce.core.memory.plan import FileEdit, Plan
    from saidonce.core.review import Review


Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


def say(text: str = "", *, colour: str | None = None, bold: bool = False, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    shown = visible(text)
    if (colour or bold) and stream.isatty() and not os.environ.get("NO_COLOR"):
        shown = typer.style(shown, fg=colour, bold=bold or None)
    print(shown, file=stream)


def warn(text: str) -> None:
    say(text, colour="yellow", stream=sys.stderr)


def print_json(document: Any) -> None:
    """Dataclasses become objects. The output is ASCII, so it is safe on any terminal and in any locale."""
    print(json.dumps(document, default=msgspec.to_builtins, check_circular=False))


def confirm(question: str, yes: bool) -> bool:
    """Ask on stderr, so that stdout stays the command's result."""
    if yes:
        return True
    print(f"{visible(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not answer:
        print(file=sys.stderr)
        raise InputError("There is no terminal to answer from, so nothing was done. Pass --yes to go ahead.")
    return answer.strip().lower() in ("y", "yes")


# Edits to memory files, printed.

_STYLES = {"added": ("+", "green"), "removed": ("-", "red"), "context": (" ", None), "gap": ("…", None)}


def print_edits(edits: "Sequence[FileEdit]", places: "Places", mask: Callable[[str], str] = str) -> None:
    from saidonce.core.markdown.diff import diff_lines

    for edit in edits:
        fate = " (new file)" if edit.before is None else " (removed)" if edit.after is None else ""
        say(places.shorten(edit.path) + (fate if edit.changes else ""), bold=True)
        for note in edit.notes:
            say(f"  ! {note}", colour="yellow")
        for line in diff_lines(edit):
            mark, colour = _STYLES[line.kind]
            say(f"{line.new or line.old or '':>5} {mark} {mask(line.text)}".rstrip(), colour=colour)
        say()


def print_plan(plan: "Plan", places: "Places") -> None:
    for reason in dict.fromkeys(blocked.reason for blocked in plan.blocked):
        warn(f"Left out: {reason}")
    for note in plan.notes:
        say(note)
    print_edits(plan.edits, places)


# What a command opens, and word of any repair that opening took.


@contextmanager
def opened(config: "Config | None" = None) -> Iterator["Review"]:
    from saidonce.core.review import Review
    from saidonce.core.store import FORGETTING

    review = Review.open(config)
    try:
        if os.access(review.config.places.state / FORGETTING, os.F_OK):
            from saidonce.core.ingest.forgetting import resume

            resume(review)
        yield review
    finally:
        for warning in review.take_warnings():
            warn(warning)
