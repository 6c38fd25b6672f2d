"""Provenance, health, rates and sharing."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from saidonce.core.errors import InputError

from ..text import visible
from .options import current_folder, working_project
from .output import Json, opened, print_json, say, warn

if TYPE_CHECKING:
    from saidonce.core.audit import Finding

commands = typer.Typer()


@commands.command()
def export(
    to: Annotated[
        Path | None, typer.Option(help="The folder (./distilled) or the file (standard output).", readable=False)
    ] = None,
    form: Annotated[
        Literal["folder", "markdown", "patch", "json"] | None,
        typer.Option("--format", help="By default the suffix of --to decides; with none, it is the folder."),
    ] = None,
    ready: Annotated[bool, typer.Option("--ready", help="Add unreviewed ready proposals, marked as drafts.")] = False,
    no_quotes: Annotated[
        bool, typer.Option("--no-quotes", help="Leave out all that was said in sessions, and private paths.")
    ] = False,
    project: Annotated[str, typer.Option(help="Only this project's rules: its name or its path.")] = "",
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the export as JSON or, with --to, a report of what was written.")
    ] = False,
) -> None:
    """Export the approved rules. They go to a staging folder, or into Markdown, a patch or JSON."""
    from saidonce.core.sharing import export as exporting

    if as_json and not to and form in ("markdown", "patch"):
        raise InputError(f"--json and --format {form} both want standard output. Add --to FILE, or drop --json.")
    request = exporting.ExportRequest(
        to=to,
        format=form or ("json" if as_json and not to else None),
        ready=ready,
        quotes=not no_quotes,
        project=project,
        root=_checkout(),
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
    from saidonce.core.sharing import document as exchange
    from saidonce.core.sharing import importing

    piped = str(file) == "-"
    with sys.stdin.buffer if piped else file.open("rb") as stream:
        content = stream.read(exchange.LARGEST + 1)
    with opened() as review:
        name = "standard input" if piped else str(file)
        report = importing.import_rules(review, content, name, working_project(), project)
    for note in report.notes:
        warn(note)
    if as_json:
        print_json(report)
    else:
        say(report.summary + (" `saidonce list` shows the queue." if report.proposals else ""))


@commands.command()
def why(
    name: Annotated[str, typer.Argument(metavar="ID|FILE:LINE", help="A rule's id, or a line of a memory file.")],
    as_json: Json = False,
) -> None:
    """Show where a rule came from, and whether it works."""
    from saidonce.core.provenance import trace as provenance
    from saidonce.core.provenance.trace import story

    with opened() as review:
        found = provenance.why(review, name, [working_project()])
    if as_json:
        print_json(found)
        return
    for number, chapter in enumerate(story(found, review.config.places)):
        say(f"\n{chapter.title}" if number else chapter.title, bold=True)
        for line in chapter.lines:
            say("  " + line.replace("\n", " "))


@commands.command()
def audit(
    check: Annotated[
        bool, typer.Option("--check", help="For CI: only this project's files; store nothing; exit 1 on a finding.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Find faults in memory, and queue a remedy for each. It looks for duplicates, contradictions, vanished paths,
    stale rules and long files.
    """
    from saidonce.core import audit as auditing
    from saidonce.core.config import load_config

    config = load_config()
    if check:
        report = auditing.check(config, str(_checkout()))
    else:
        with opened(config) as review:
            report = auditing.audit(review, [working_project()])
    for reason in report.unread:
        warn(f"Left out: {reason}")
    if as_json:
        print_json(asdict(report) | {"findings": [_finding_document(each, not check) for each in report.findings]})
    else:
        for finding in report.findings:
            file = Path(finding.file)
            name = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else config.places.shorten(file)
            place = f"{name}:{finding.line}: " if finding.file else ""
            remedy = f" [{finding.remedy.id}]" if finding.remedy and not check else ""
            say(visible(f"{place}{finding.problem}: {finding.message}{remedy}", one_line=True))
        say(report.summary + (" Next: saidonce show ID" if report.queued else ""), bold=True)
    if check and report.findings:
        raise typer.Exit(1)


@commands.command()
def stats(as_json: Json = False) -> None:
    """Show acceptance rates, the funnel, relapses and spending."""
    from saidonce.core.stats import gather

    with opened() as review:
        found = gather(review)
    if as_json:
        print_json(found)
        return
    say(f"Accepted {found.acceptance.label}; {found.pending:,} pending", bold=True)
    tables = {
        title: {name: share.label for name, share in shares.items() if share.total}
        for title, shares in found.tables().items()
    }
    judged = [point for point in found.over_time if point.acceptance.total]
    tables[f"Accepted, by {found.step}"] = {point.start: point.acceptance.label for point in judged[-12:]}
    tables["Funnel"] = {stage: f"{total:,}" for stage, total in found.funnel.items()}
    tables["Relapses"] = {"turns": f"{found.relapses.turns:,}", "applied rules": found.relapses.rules.label}
    tables["Most relapsed"] = {each.id: f"x{each.relapses} {each.text}" for each in found.relapses.worst}
    tables["Spending"] = {model: spent.label for model, spent in found.spending_by_model.items()}
    tables["Spending"]["in all"] = found.spending.label
    for title, rows in tables.items():
        if rows:
            say(f"\n{title}", bold=True)
        for name, value in rows.items():
            say(f"  {visible(name, one_line=True):<18} {visible(value, one_line=True)}")


def _checkout() -> Path:
    """The top of the working tree. For a worktree that is not the project, whose files are on another branch."""
    here = current_folder()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def _print_bytes(content: bytes) -> None:
    """A patch must reach a pipe byte for byte, and a terminal safely."""
    if sys.stdout.isatty():
        say(content.decode(errors="replace").rstrip("\n"))
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(content)
    else:
        sys.stdout.write(content.decode(errors="replace"))


def _finding_document(finding: "Finding", stored: bool) -> dict[str, Any]:
    remedy = finding.remedy
    return {name: getattr(finding, name) for name in ("problem", "message", "file", "line")} | {
        "action": remedy.action if remedy else None,
        "proposal": remedy.id if remedy and stored else None,
        "subjects": remedy.subjects if remedy else (),
    }
