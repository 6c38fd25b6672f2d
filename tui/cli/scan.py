"""Keep the store current: `scan`, `watch` and `forget`."""

import math
import os
import signal
import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from saidonce.core.agents import NAMES
from saidonce.core.errors import ConfigError, InputError, SaidonceError

from .output import Json, Yes, confirm, opened, print_json, say, warn

if TYPE_CHECKING:
    from saidonce.core.config import Config
    from saidonce.core.ingest import ScanRequest

commands = typer.Typer()


class DistillerChoice(StrEnum):
    offline = "offline"
    anthropic = "anthropic"
    command = "command"


def _amount(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter(f"{value} is no amount. Give one such as 0.50.")
    return value


Paths = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[PATH]...", help="Logs, critique files or folders, in place of the agents' own folders."),
]
Since = Annotated[
    str,
    typer.Option(
        metavar="DATE|all",
        help="Only turns from this date on, or of a span such as 7d. 30d, or all if paths are given.",
    ),
]
Project = Annotated[str, typer.Option(metavar="TEXT", help="Only projects whose path holds this text.")]
Source = Annotated[str, typer.Option(metavar="AGENT", help=f"Only {', '.join(NAMES)} or critiques.")]
Distiller = Annotated[
    DistillerChoice | None, typer.Option(help="Who reads the turns. Naming a model is consent to send them to it.")
]
Command = Annotated[
    str, typer.Option(metavar="CMD", help="For --distiller command: a program, or claude, codex, gemini or opencode.")
]
Model = Annotated[str, typer.Option(metavar="NAME", help="The model that reads turns and words rules.")]
MaxCost = Annotated[
    float | None, typer.Option(metavar="USD", min=0, callback=_amount, help="A hard stop for this run, in US dollars.")
]
MaxTokens = Annotated[
    int | None, typer.Option(metavar="N", min=0, help="A hard stop for this run on a route that has no price.")
]


def configure(
    distiller: DistillerChoice | None = None,
    command: str = "",
    model: str = "",
    max_cost: float | None = None,
    max_tokens: int | None = None,
) -> "Config":
    """The config, with the flags laid over it."""
    from saidonce.core.config import load_config

    config = load_config()
    if distiller:
        config = replace(config, distiller=distiller.value)
    if command and config.distiller != "command":
        raise ConfigError("--command is used only with `--distiller command`. Add that to agree to send turns to it.")
    old = config.model
    settings = replace(
        old,
        command=command or old.command,
        reader=model or old.reader,
        writer=model or old.writer,
        max_cost=old.max_cost if max_cost is None else max_cost,
        max_tokens=old.max_tokens if max_tokens is None else max_tokens,
    )
    return replace(config, model=settings)


def requested(paths: list[Path] | None, since: str = "", project: str = "", source: str = "") -> "ScanRequest":
    from saidonce.core.ingest import ScanRequest

    return ScanRequest(tuple(paths or ()), since, project, source)


class Included(StrEnum):
    bots = "bots"
    outsiders = "outsiders"
    replies = "replies"


class _ScanCommand(TyperCommand):
    """Lets `--github` stand alone. Typer has no option whose value may be left out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--github" in args:
            from saidonce.core.sources.github import HERE, names_repository

            after = args.index("--github") + 1
            value = "".join(args[after : after + 1])
            is_path = value not in ("", HERE) and not names_repository(value) and os.access(value, os.F_OK)
            if not value or value.startswith("-") or is_path:
                args = [*args[:after], HERE, *args[after:]]
        return super().parse_args(ctx, args)


@commands.command(cls=_ScanCommand)
def scan(
    paths: Paths = None,
    since: Since = "",
    project: Project = "",
    source: Source = "",
    distiller: Distiller = None,
    command: Command = "",
    model: Model = "",
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    github: Annotated[
        str,
        typer.Option(
            metavar="[OWNER/REPO]", help="Also read pull-request review comments, through your gh. Alone: this clone's."
        ),
    ] = "",
    github_include: Annotated[
        list[Included] | None, typer.Option(help="Also the comments that --github leaves out. May be repeated.")
    ] = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="Say what a model would cost. Sends nothing.")] = False,
    show_sent: Annotated[
        bool, typer.Option("--show-sent", help="Print what a model would get. Sends nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Read what is new in logs, and distil it into proposals. The path - reads critiques from standard input."""
    from saidonce.core import ingest

    from . import scan_report

    if github_include and not github:
        raise InputError("--github-include is used only with --github. Add that to read pull requests.")
    include = tuple(each.value for each in github_include or ())
    request = replace(requested(paths, since, project, source), github=github, github_include=include)
    with opened(configure(distiller, command, model, max_cost, max_tokens)) as review:
        if estimate or show_sent:
            with scan_report.progress_line() as progress:
                report, turns = ingest.rehearse(review, request, progress)
            scan_report.print_rehearsal(review.config, report, turns, show_sent=show_sent, as_json=as_json)
        else:
            with scan_report.progress_line() as progress:
                report = ingest.scan(review, request, progress)
            scan_report.print_report(review, report, as_json=as_json)
    if report.failure:
        raise SaidonceError(report.failure)


@commands.command()
def watch(
    paths: Paths = None,
    since: Since = "",
    project: Project = "",
    source: Source = "",
    distiller: Distiller = None,
    command: Command = "",
    model: Model = "",
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
) -> None:
    """Scan, then follow logs as they grow, until Ctrl-C. It can run while the app is open."""
    from saidonce.core.watch import Watcher

    from .scan_report import print_event

    request = requested(paths, since, project, source)
    with opened(configure(distiller, command, model, max_cost, max_tokens)) as review:
        watcher = Watcher.of(review, request, lambda event: print_event(review, event))
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            watcher.run()
        except KeyboardInterrupt:
            say("Stopped.", stream=sys.stderr)  # the ordinary way to end, so not a failure
        finally:
            signal.signal(signal.SIGTERM, previous)


@commands.command()
def forget(
    project: Annotated[str, typer.Option(metavar="PATH|NAME", help="The project to forget.")] = "",
    session: Annotated[str, typer.Option(metavar="ID", help="The session to forget; its start is enough.")] = "",
    listing: Annotated[bool, typer.Option("--list", help="Show the projects and sessions that are stored.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Remove a project's or a session's words from the store for good. Logs and memory files stay as they are."""
    from saidonce.core import ingest
    from saidonce.core.ingest.forgetting import find_forgettable
    from saidonce.core.labels import count

    from .scan_report import print_sessions, progress_line

    with opened() as review:
        if listing:
            if project or session:
                raise InputError("--list shows everything and forgets nothing. Give it alone.")
            print_sessions(review, as_json=as_json)
            return
        project, session = find_forgettable(review, project, session)
        name = review.config.places.shorten(project) if project else f"session {session}"
        if not confirm(f"Forget all that was said in {name}? This cannot be undone.", yes):
            warn("Nothing was forgotten.")
            return
        with progress_line() as progress:
            done = ingest.forget(review, project, session, progress)
    if as_json:
        print_json(done)
        return
    turns, quotes = count(done.turns, "turn"), count(done.quotes, "quote")
    say(f"Forgot {turns}, {quotes} and {count(done.proposals, 'proposal')} of {name}.")
    if done.copies:
        say(f"Deleted {count(done.copies, 'old copy', 'old copies')} of the store that held them.")
    if done.rules:
        say(f"Approved rules keep their text, without these quotes: {', '.join(done.rules)}. See `saidonce retire`.")
    if project:
        say("What is said there from now on is still read. To stop that, add it to `exclude` in the config.")
