"""Accepting every ready proposal, after one confirmation."""

from collections.abc import Iterator, Sequence

from saidonce.core.labels import count, reach
from saidonce.core.model import Proposal

from ..dialogs.base import Confirm
from ..shell.app import Shell
from ..widgets.rows import Row, ink, joined, note


async def accept_ready(shell: Shell, proposals: Sequence[Proposal]) -> None:
    several = count(len(proposals), "ready proposal")
    if await shell.ask(Confirm(f"Accept {several}?", _rows(shell, proposals), "accept all")):
        with shell.busy("Accepting"):
            await shell.work(shell.review.accept_ready, proposals)
        await shell.changed()
        shell.tell(f"Accepted {several}. {shell.keymap.press(write='write', undo='undo')}")


def _rows(shell: Shell, proposals: Sequence[Proposal]) -> Iterator[Row]:
    for proposal in proposals:
        draft = shell.review.draft(proposal)
        where = reach(draft.scope, draft.project)
        yield Row(ink(draft.text) + "  " + joined([where, f"×{proposal.occurrences}"], "faint"), ink("* ", "good"))
        yield from (note(f"replaces: {line.text}", "quiet", " ") for line in proposal.subjects)
