"""The command `turns`, which prints what humans typed in logs."""

from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import Annotated

import typer

from saidonce.core.model import Turn

from .output import Json, print_json, say, warn

commands = typer.Typer()

_KEYS = ("file", "agent", "project", "session", "record", "time", "channel", "text")


@commands.command()
def turns(
    paths: Annotated[list[Path], typer.Argument(help="Logs, critique files or folders; - is standard input.")],
    since: Annotated[str, typer.Option(metavar="DATE|all", help="Only turns from this date on.")] = "all",
    project: Annotated[str, typer.Option(metavar="TEXT", help="Only projects whose path holds this text.")] = "",
    source: Annotated[str, typer.Option(metavar="AGENT", help="Only this one, such as claude-code or codex.")] = "",
    as_json: Json = False,
) -> None:
    """Print what humans typed in logs, with secrets redacted. Nothing is stored."""
    from saidonce.core.distill.signals import signals_of
    from saidonce.core.labels import count
    from saidonce.core.sources import Selection, distinct, find_logs, read_logs

    selection = Selection.parse(since, project, source)
    files = find_logs(paths)
    signals = {}

    def admitted() -> Iterator[Turn]:
        for reading in read_logs(files, with_before=False):
            for turn in filter(selection.admits, reading.turns):
                signals[turn.id] = signals_of(turn.text)  # here, while other processes read on
                yield turn
            for problem in reading.problems:
                warn(str(problem))

    found = distinct(admitted())
    if as_json:
        values = attrgetter(*_KEYS)
        print_json([dict(zip(_KEYS, values(turn), strict=True), signals=signals[turn.id]) for turn in found])
        return
    for turn in found:
        facts = (turn.time[:16].replace("T", " "), turn.agent, turn.project, turn.channel, *signals[turn.id])
        say(" | ".join(filter(None, facts)), bold=True)
        say("".join(f"  {line}\n" for line in turn.text.split("\n")))
    say(f"{count(len(found), 'turn')} in {count(len(files), 'file')}.")
