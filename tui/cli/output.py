"""What commands print and ask. Everything for people passes through `visible`."""

import json
import os
import sys
from typing import Annotated, Any, TextIO

import msgspec
import typer

from saidonce.core.errors import InputError

from ..text import visible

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
    print(json.dumps(document, default=msgspec.to_builtins))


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
