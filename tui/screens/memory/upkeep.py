"""The dialogs that change a rule. Each shows the diff, and answers with an amendment or with None."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from saidonce.core.provenance.listing import Row as Listed
from saidonce.core.review import Amendment, Draft

from ...dialogs.base import Confirm
from ...dialogs.prompt import Option, Picker, Prompt
from ...dialogs.scope import ScopeDialog
from ...flows.doubts import find_line
from ...shell.app import Shell
from ...widgets.diff import plan_rows, short_path
from ...widgets.rows import Row, day, note

Amend = Callable[[Draft], Amendment]


async def edit(shell: Shell, listed: Listed) -> Amendment | None:
    draft = replace(shell.review.draft_of(listed.line), text=listed.text)
    return await _typed(shell, "Edit the rule", draft, lambda typed: shell.review.editing(listed.line, typed))


async def move(shell: Shell, listed: Listed) -> Amendment | None:
    draft = replace(shell.review.draft_of(listed.line), text=listed.text)
    return await _placed(shell, draft, lambda placed: shell.review.editing(listed.line, placed))


async def merge(shell: Shell, listed: Listed, others: Sequence[Listed]) -> Amendment | None:
    places = shell.config.places
    options = [Option(each, each.text, short_path(each.line.file, places) if each.line.file else "") for each in others]
    other = await shell.ask(Picker("Merge it with which rule?", options))
    if other is None:
        return None
    lines = [listed.line, other.line]
    draft = replace(shell.review.draft_of(listed.line), text=listed.text)
    return await _typed(shell, "One rule for both", draft, lambda typed: shell.review.merging(lines, typed))


async def retire(shell: Shell, listed: Listed) -> Amendment | None:
    line = listed.line
    if listed.status == "missing":  # or else a line that was reworded by hand would stay in force
        if not await find_line(shell, line.rule):
            return None
        line = await shell.work(shell.review.line, line.rule)
    return await _confirmed(shell, "Retire this rule?", "retire", shell.review.retiring(line))


async def restore(shell: Shell, listed: Listed) -> Amendment | None:
    versions = listed.rule.versions if listed.rule else ()
    options = [Option(n, each.text, day(each.time) or "by hand") for n, each in enumerate(versions, 1)][::-1]
    number = None
    if len(options) > 1 and (number := await shell.ask(Picker[int]("Restore which version?", options))) is None:
        return None
    return await _confirmed(shell, "Restore this rule?", "restore", shell.review.restoring(listed.line, number))


async def add(shell: Shell, project: str) -> Amendment | None:
    text = await shell.ask(Prompt("A rule of your own", verb="choose where", placeholder="One sentence"))
    if text is None:
        return None
    draft = Draft(text=text, scope="project" if project else "user", project=project, agents=shell.config.agents)
    return await _placed(shell, draft, shell.review.adding)


async def _diff(shell: Shell, amendment: Amendment) -> list[Row]:
    plan = await shell.work(shell.review.preview_amendment, amendment)
    return plan_rows(plan, shell.config.places) or [note("No file would change.", "quiet")]


async def _typed(shell: Shell, title: str, draft: Draft, amend: Amend) -> Amendment | None:
    async def preview(text: str) -> Iterable[Row]:
        return await _diff(shell, amend(replace(draft, text=text)))

    text = await shell.ask(Prompt(title, verb="approve", text=draft.text, preview=preview))
    return None if text is None else amend(replace(draft, text=text))


async def _placed(shell: Shell, draft: Draft, amend: Amend) -> Amendment | None:
    placed = await shell.ask(ScopeDialog(draft, lambda at: shell.review.preview_amendment(amend(at)), verb="approve"))
    return amend(placed) if placed else None


async def _confirmed(shell: Shell, title: str, verb: str, amendment: Amendment) -> Amendment | None:
    return amendment if await shell.ask(Confirm(title, await _diff(shell, amendment), verb)) else None
