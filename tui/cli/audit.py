"""The command `audit`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..text import visible
from .options import working_checkout
from .output import Json, opened, print_json, say, warn

if TYPE_CHECKING:
    from saidonce.core.audit import Finding

commands = typer.Typer()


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
        report = auditing.check(config, working_checkout())
    else:
        with opened(config) as review:
            report = auditing.audit(review, [working_checkout()])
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


def _finding_document(finding: "Finding", stored: bool) -> dict[str, Any]:
    remedy = finding.remedy
    return {name: getattr(finding, name) for name in ("problem", "message", "file", "line")} | {
        "action": remedy.action if remedy else None,
        "proposal": remedy.id if remedy and stored else None,
        "subjects": remedy.subjects if remedy else (),
    }
