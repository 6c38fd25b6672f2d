"""The command `audit`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from saidonce.core.errors import InputError

from ..text import visible
from .options import working_checkout
from .output import Json, opened, print_json, say, warn
from .scan import Command, DistillerChoice, MaxCost, MaxTokens, configure

if TYPE_CHECKING:
    from saidonce.core.audit.findings import Finding

commands = typer.Typer()


@commands.command()
def audit(
    check: Annotated[
        bool, typer.Option("--check", help="For CI: only this project's files; store nothing; exit 1 on a finding.")
    ] = False,
    distiller: Annotated[
        DistillerChoice | None, typer.Option(help="Who judges related lines. Naming a model is consent to send them.")
    ] = None,
    command: Command = "",
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    as_json: Json = False,
) -> None:
    """Find faults in memory, and queue a remedy for each. It looks for duplicates, contradictions, dead paths,
    stale rules and long files.
    """
    from saidonce.core.audit import run as auditing

    if check and distiller not in (None, DistillerChoice.offline):
        raise InputError("--check never asks a model, so that every run gives the same answer. Drop one of the flags.")
    config = configure(distiller, command, "", max_cost, max_tokens)
    if check:
        report = auditing.check(config, working_checkout())
    else:
        with opened(config) as review:
            report = auditing.audit(review, [working_checkout()])
    for reason in report.unread:
        warn(f"Left out: {reason}")
    if report.shortfall:
        warn(report.shortfall)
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


def _finding_document(finding: "Finding", stored: bool) -> dict[str, Any]:
    remedy = finding.remedy
    return {name: getattr(finding, name) for name in ("problem", "message", "file", "line")} | {
        "action": remedy.action if remedy else None,
        "proposal": remedy.id if remedy and stored else None,
        "subjects": remedy.subjects if remedy else (),
    }
