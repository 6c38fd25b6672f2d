"""Writing, undoing and redoing. No file changes before its diff has been shown."""

from typing import Literal

from saidonce.core.errors import StaleError
from saidonce.core.labels import count

from ..dialogs.base import Confirm, Reader
from ..shell.app import Shell
from ..widgets.diff import edit_rows, plan_rows
from ..widgets.rows import BLANK, Row, excerpt, note
from .doubts import settle


async def write(shell: Shell, *, leaving: bool = False) -> bool:
    """Offer the combined diff. False if the user cancelled."""
    review, lead = shell.review, list[Row]()
    asked = set()
    while True:
        with shell.busy("Working out the diff"):
            plan = await shell.work(review.plan)
        if doubt := next((each for each in plan.doubts if each not in asked), None):
            asked.add(doubt)
            await settle(shell, doubt)
            continue
        rows = plan_rows(plan, shell.config.places)
        files = count(sum(edit.changes for edit in plan.edits), "file")
        rows = [*(note(each, "agent", "✓") for each in plan.checks), *[BLANK] * bool(plan.checks and rows), *rows]
        writes = any(edit.changes for edit in plan.edits)
        if not writes and not plan.checks:
            if not leaving:
                await shell.work(review.apply, plan)  # notes the rules that the files hold already
                await shell.changed()
                await _nothing_to_write(shell, rows)
            return True
        checks = count(len(plan.checks), "check")
        title = (f"Write to {files}" if writes else f"Change {checks}") + (" before leaving?" if leaving else "?")
        answer = await shell.ask(Confirm(title, lead + rows, "write", otherwise="leave without writing" * leaving))
        if not answer:
            return answer is not None
        try:
            await shell.work(review.apply, plan)
        except StaleError as error:
            lead = _fresh(error)
            continue
        await shell.changed()
        left = (
            f" {count(len({each.rule for each in plan.blocked}), 'rule')} could not be written." if plan.blocked else ""
        )
        done = f"Wrote {files}." if writes else f"Changed {checks}."
        shell.tell(f"{done}{left} {shell.keymap.press(undo='undo')}", "warning" if left else "good")
        return True


async def _nothing_to_write(shell: Shell, remarks: list[Row]) -> None:
    if remarks:
        await shell.ask(Reader("Nothing was written", remarks, wide=True))
    else:
        shell.tell("Nothing to write: no approved rule is waiting.", "quiet")


async def undo(shell: Shell) -> None:
    await _reverse(shell, "undo")


async def redo(shell: Shell) -> None:
    await _reverse(shell, "redo")


async def _reverse(shell: Shell, verb: Literal["undo", "redo"]) -> None:
    """Undo or redo the last action. A proposal whose verdict is undone opens again."""
    review, lead = shell.review, list[Row]()
    while reversal := await shell.work(review.plan_undo if verb == "undo" else review.plan_redo):
        summary = excerpt(" ".join(reversal.summary.split()), 200)
        if reversal.edits or lead:
            rows = lead + edit_rows(reversal.edits, shell.config.places)
            if not await shell.ask(Confirm(f"{verb.title()} “{summary}”?", rows, verb)):
                return
        try:
            await shell.work(review.reverse, reversal)
        except StaleError as error:
            lead = _fresh(error)
            continue
        await shell.changed(reopen=reversal.proposal)
        shell.tell(f"{'Undid' if verb == 'undo' else 'Redid'}: {summary}")
        return
    shell.tell(f"Nothing to {verb}.", "quiet")


def _fresh(error: StaleError) -> list[Row]:
    return [note(f"{error} This is a fresh diff.", "warning", "!"), BLANK]
