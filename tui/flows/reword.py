"""Asking the model for another wording."""

import asyncio
from collections.abc import Sequence

from saidonce.core.model import Proposal

from ..dialogs.base import Dialog
from ..dialogs.prompt import Prompt
from ..shell.app import Shell
from ..shell.screen import Hint
from ..widgets.rows import note


class Waiting(Dialog[bool]):
    def hints(self) -> Sequence[str | Hint]:
        return ("cancel",)


def why_no_wording(shell: Shell, proposal: Proposal) -> str:
    if shell.config.distiller == "offline":
        return f"Another wording needs a model. {shell.keymap.press(use_model='choose one')}"
    projects = {proposal.project, *(critique.project for critique in proposal.evidence)}
    return (
        ""
        if all(map(shell.config.may_send, projects))
        else "This project is excluded or kept offline, so its words are not sent."
    )


async def ask_for_wording(shell: Shell, proposal: Proposal, current: str) -> str | None:
    from saidonce.core.distill.model import reword

    placeholder = "How should it change? Such as: shorter, or name the command"
    wish = await shell.ask(Prompt("Another wording", [note(current)], verb="ask the model", placeholder=placeholder))
    if not wish:
        return None
    client = await shell.work(shell.review.open_client)
    waiting = Waiting("Another wording", [note(f"Asking the model: {wish}", "quiet", "…")])
    reply = asyncio.ensure_future(shell.work(reword, proposal, wish, client, current))
    reply.add_done_callback(lambda _: waiting.finish(True))
    try:
        return reply.result() if await shell.ask(waiting) else None
    finally:
        reply.cancel()
        client.stop()
