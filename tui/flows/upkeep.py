"""Exporting, importing and auditing."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..dialogs.base import Reader
from ..dialogs.prompt import Option, Picker, Prompt
from ..shell.app import Shell
from ..widgets.rows import BLANK, note


async def export(shell: Shell) -> None:
    from saidonce.core.sharing import export as exporting

    request = exporting.ExportRequest
    options = [
        Option(request(to=Path("distilled"), format="folder"), "A staging folder, with an index"),
        Option(request(to=Path("distilled"), format="folder", ready=True), "The same, with ready proposals as drafts"),
        Option(request(to=Path("rules.md"), format="markdown"), "One Markdown document"),
        Option(request(to=Path("rules.md"), format="markdown", quotes=False), "Markdown without my words, to share"),
        Option(request(to=Path("rules.json"), format="json"), "JSON with full provenance"),
        Option(request(to=Path("rules.json"), format="json", quotes=False), "JSON without my words, for a colleague"),
        Option(request(to=Path("rules.patch"), format="patch"), "A patch of this project's unwritten rules"),
        Option(request(to=Path("pull-request.md"), format="pr", quotes=False), "A pull request's description"),
        Option(request(to=Path("pull-request.md"), format="pr"), "The same, with my words"),
    ]
    whose = Path(shell.project).name if shell.project else "all projects"
    if (chosen := await shell.ask(Picker(f"Export the rules of {whose} as", options))) is None:
        return
    suggestion = shell.config.places.shorten(shell.working / (chosen.to or ""))
    if place := await shell.ask(Prompt("Export to", verb="export", text=suggestion)):
        root = Path(shell.nearby[0]) if shell.nearby else shell.working
        chosen = replace(chosen, to=_path(shell, place), root=root, project=shell.project, personal=True)
        with shell.busy("Exporting"):
            report = await shell.work(exporting.export, shell.review, chosen)
        await _report(shell, "Export", report.summary, report.notes)


async def import_rules(shell: Shell) -> None:
    lead = [note("Each rule joins the queue, and waits there for your word.", "quiet")]
    if not (name := await shell.ask(Prompt("Import", lead, verb="import", placeholder="The path of a JSON export"))):
        return

    def take_in() -> tuple[str, Sequence[str]]:
        from saidonce.core.sharing import importing

        with _path(shell, name).open("rb") as file:
            content = file.read(importing.LARGEST + 1)
        report = importing.import_rules(shell.review, content, name, next(iter(shell.nearby), str(shell.working)))
        return report.summary, report.notes

    with shell.busy("Importing"):
        summary, notes = await shell.work(take_in)
    await shell.changed()
    await _report(shell, "Import", summary, notes)


async def audit(shell: Shell) -> None:
    def examine() -> tuple[str, Sequence[str]]:
        from saidonce.core.audit.run import audit

        report = audit(shell.review, shell.nearby)
        return report.summary, [*filter(None, [report.shortfall]), *(each.message for each in report.findings)]

    with shell.busy("Auditing memory"):
        summary, findings = await shell.work(examine)
    await shell.changed()
    await _report(shell, "Audit", summary, findings)


def _path(shell: Shell, typed: str) -> Path:
    return shell.working / shell.config.places.expand(typed)


async def _report(shell: Shell, title: str, summary: str, notes: Sequence[str]) -> None:
    if notes:
        rows = [note(summary, "strong"), BLANK, *(note(each, "warning", "!") for each in notes)]
        await shell.ask(Reader(title, rows, wide=True))
    shell.tell(summary)
