"""The commands `export` and `import`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from saidonce.core.errors import InputError

from .options import working_checkout, working_project
from .output import Json, opened, print_json, say, warn

commands = typer.Typer()


@commands.command()
def export(
    to: Annotated[
        Path | None, typer.Option(help="The folder (./distilled) or the file (standard output).", readable=False)
    ] = None,
    form: Annotated[
        Literal["folder", "markdown", "patch", "json", "pr"] | None,
        typer.Option("--format", help="`pr` describes a pull request. By default the suffix of --to decides."),
    ] = None,
    ready: Annotated[bool, typer.Option("--ready", help="Add unreviewed ready proposals, marked as drafts.")] = False,
    no_quotes: Annotated[
        bool, typer.Option("--no-quotes", help="Leave out all that was said in sessions, and private paths.")
    ] = False,
    quotes: Annotated[bool, typer.Option("--quotes", help="With `--format pr`: add what was said.")] = False,
    project: Annotated[str, typer.Option(help="Only this project's rules: its name or its path.")] = "",
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the export as JSON or, with --to, a report of what was written.")
    ] = False,
) -> None:
    """Export the approved rules. They go to a staging folder, or into Markdown, a patch, JSON or a PR text."""
    from saidonce.core.sharing import export as exporting

    if as_json and not to and form in ("markdown", "patch", "pr"):
        raise InputError(f"--json and --format {form} both want standard output. Add --to FILE, or drop --json.")
    request = exporting.ExportRequest(
        to=to,
        format=form or ("json" if as_json and not to else None),
        ready=ready,
        quotes=not no_quotes and (quotes or form != "pr"),
        project=project,
        root=Path(working_checkout()),
    )
    with opened() as review:
        report = exporting.export(review, request)
    for note in report.notes:
        warn(note)
    if report.content:
        _print_bytes(report.content)
    elif as_json:
        print_json({name: value for name, value in asdict(report).items() if name != "content"})
    else:
        say(report.summary, stream=sys.stdout if report.to else sys.stderr)


@commands.command("import")
def import_rules(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A JSON export, or - for standard input.")],
    project: Annotated[str, typer.Option(help="The project to which their project rules go: a name or a path.")] = "",
    as_json: Json = False,
) -> None:
    """Put a colleague's exported rules in the review queue."""
    from saidonce.core.sharing import importing

    piped = str(file) == "-"
    with sys.stdin.buffer if piped else file.open("rb") as stream:
        content = stream.read(importing.LARGEST + 1)
    with opened() as review:
        name = "standard input" if piped else str(file)
        report = importing.import_rules(review, content, name, working_project(), project)
    for note in report.notes:
        warn(note)
    if as_json:
        print_json(report)
    else:
        say(report.summary + (" `saidonce list` shows the queue." if report.proposals else ""))


def _print_bytes(content: bytes) -> None:
    """A patch must reach a pipe byte for byte, and a terminal safely."""
    if sys.stdout.isatty():
        say(content.decode(errors="replace").rstrip("\n"))
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(content)
    else:
        sys.stdout.write(content.decode(errors="replace"))
