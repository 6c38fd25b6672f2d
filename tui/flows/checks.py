"""Giving a rule or a proposal a check. None is kept before its past hits have been shown."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from saidonce.core.checks.results import Tally
from saidonce.core.connect.connecting import statuses
from saidonce.core.ingest import ScanRequest
from saidonce.core.ingest.replay import replay
from saidonce.core.labels import count
from saidonce.core.llm import Client
from saidonce.core.model import Check, MemoryLine, Proposal
from saidonce.core.review import checking

from ..dialogs.base import Confirm
from ..dialogs.check import REMOVE, CheckForm, HitsDialog
from ..shell.app import Shell
from ..widgets.rows import note
from .reword import Waiting

T = TypeVar("T")


async def change_check(shell: Shell, owner: MemoryLine | Proposal, *, hits_first: bool) -> None:
    """Go between the form and the hits until the reviewer keeps the check, takes it off or cancels."""
    review = shell.review
    check = await shell.work(checking.check_of, review, owner)
    text = owner.wordings[owner.suggested] if isinstance(owner, Proposal) else owner.text
    replayed: set[str] = set()

    async def judge(check: Check) -> Tally:
        trial = await shell.work(checking.scoped, review, owner, check)
        if trial.key not in replayed:
            with shell.busy("Replaying past tool calls"):
                await shell.work(replay, review, ScanRequest(), trial=[trial])
            replayed.add(trial.key)
        tally = await shell.work(checking.tally, review, owner, check)
        assert tally
        return tally

    show_form = not (check and hits_first)
    while True:
        if show_form:
            check = await shell.ask(CheckForm(text, check, partial(_suggestion, shell, owner)))
            replayed.clear()  # an exception may have gone, and the hits that it hid are not stored
        if check is None:
            return
        if check is REMOVE:
            break
        hits = HitsDialog(await judge(check), judge)
        if (keep := await shell.ask(hits)) is None:
            return
        check, show_form = hits.tally.check, True
        if keep:
            break
    changed = await shell.work(checking.set_check, review, owner, None if check is REMOVE else check)
    await shell.changed(reopen=owner.id if isinstance(owner, Proposal) else "")
    if not changed:
        shell.tell("The check is as it was.", "quiet")
        return
    if isinstance(owner, Proposal):
        done = "The proposal has no check now." if check is REMOVE else "Accepting the proposal approves this check."
    else:
        done = f"Approved. {shell.keymap.press(write='apply it', undo='undo')}"
    if check.action != "count" and not any(each.hook for each in await shell.work(statuses, shell.config.places)):
        shell.tell(f"{done} No agent is connected, so it can only count: run `saidonce connect AGENT`.", "warning")
    else:
        shell.tell(done)


async def _suggestion(shell: Shell, owner: MemoryLine | Proposal) -> Check | None:
    found = await _asking(shell, lambda client: [checking.suggest_check(shell.review, owner, client)])
    if found == [None]:
        shell.tell("The model sees no plain check for this rule.", "quiet")
    return found[0] if found else None


async def _asking(shell: Shell, work: Callable[[Client], T]) -> T | None:
    """None if the user stops waiting."""
    client = await shell.work(shell.review.open_client)
    waiting = Waiting("Checks", [note("Asking the model", "quiet", "…")])
    reply = asyncio.ensure_future(shell.work(work, client))
    reply.add_done_callback(lambda _: waiting.finish(True))
    try:
        return reply.result() if await shell.ask(waiting) else None
    finally:
        reply.cancel()
        client.stop()


def why_not(shell: Shell, action: str) -> str:
    if action == "suggest_checks" and shell.config.distiller == "offline":
        return f"Suggestions need a model. {shell.keymap.press(use_model='choose one')}"
    return ""


async def suggest_checks(shell: Shell) -> None:
    lines = await shell.work(checking.unchecked_lines, shell.review, shell.nearby)
    if not lines:
        shell.tell("Every rule has a check, or has been offered one.", "quiet")
        return
    question = f"Send {count(len(lines), 'line')} of memory to the model?"
    if not await shell.ask(Confirm(question, [note(line.text, "quiet", "·") for line in lines], "send")):
        return
    if (queued := await _asking(shell, partial(checking.suggest_checks, shell.review, lines))) is not None:
        with shell.busy("Replaying past tool calls"):
            await shell.work(replay, shell.review, ScanRequest())
        await shell.changed()
        shell.tell(f"Queued {count(queued, 'suggested check')} for review.")


async def replay_all(shell: Shell) -> None:
    with shell.busy("Replaying past tool calls"):
        report = await shell.work(replay, shell.review, ScanRequest())
    await shell.changed()
    new = f" {count(len(report.proposals), 'new proposal')}." if report.proposals else ""
    shell.tell(f"Replayed {count(report.calls, 'tool call')} in {count(report.sessions, 'session')}.{new}")
