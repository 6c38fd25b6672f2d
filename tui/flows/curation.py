"""The keys that mend evidence: on the open proposal in Review, and on the relapses of a rule in Memory."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from saidonce.core.labels import count, reach
from saidonce.core.model import Critique, Decision, MemoryLine, Proposal
from saidonce.core.proposals.actions import ACTIONS

from ..dialogs.prompt import Option, Picker
from ..dialogs.quotes import QuotePicker
from ..shell.app import Shell
from ..widgets.rows import note
from .reword import Waiting, why_no_wording
from .search import go_to_search

if TYPE_CHECKING:
    from ..screens.review import ReviewScreen

_ALL_QUOTES = {
    "drop_quotes": "That would leave no quote. Skip or reject the proposal instead.",
    "split_quotes": "Leave at least one quote behind.",
}


def why_not(screen: "ReviewScreen", action: str) -> str:
    if screen.cursor.open is None:
        return "No proposal is open."
    from saidonce.core.review.curation import why_fixed, why_not_new, why_not_renewed

    proposal = screen.proposal
    if action == "not_that_rule":
        return why_not_new(proposal)
    if action == "join" and len(screen.cursor.entries) < 2:
        return "There is no other proposal to join it with."
    if action == "renew":
        return why_no_wording(screen.shell, proposal) or why_not_renewed(proposal, screen.shell.config.may_send)
    return why_fixed(proposal)


def _short(text: str) -> str:
    words = " ".join(text.split())
    return f"“{words[:48]}{'…' * (len(words) > 48)}”"


async def show_outcome(shell: Shell, decision: Decision, done: str) -> None:
    """Open the proposal as it is now, and say what was done and what can follow."""
    assert decision.curation
    proposal = decision.curation.changes[0].after
    await shell.show_proposal(decision.curation.proposal)
    can_renew = (
        proposal and proposal.kind != "skill" and decision.verb != "renew" and not why_no_wording(shell, proposal)
    )
    shell.tell(f"{done} {shell.keymap.press(**({'renew': 'renew the wordings'} if can_renew else {}), undo='undo')}")


async def quotes(screen: "ReviewScreen") -> None:
    from saidonce.core.review.curation import outcome

    shell, proposal = screen.shell, screen.proposal
    # All the quotes of an ignored rule may be false, and then its proposal goes.
    if_all = {name: why for name, why in _ALL_QUOTES.items() if proposal.relation != "ignored" or name != "drop_quotes"}
    title = f"Quotes for {_short(proposal.wordings[proposal.suggested])}"
    chosen = await shell.ask(QuotePicker(title, proposal.evidence[::-1], noun="quote", if_all=if_all))
    if chosen is None:
        return
    names, several = [each.turn for each in chosen.quotes], count(len(chosen.quotes), "quote")
    if chosen.action == "like":
        await _more_like(shell, chosen.quotes, proposal.evidence, proposal)
    elif chosen.action == "drop":
        await show_outcome(shell, await shell.work(shell.review.drop, proposal, names), f"Dropped {several}.")
    else:
        decision = await shell.work(shell.review.split, proposal, names)
        new = outcome(decision)[1]
        with shell.batch_update():
            await shell.show_proposal(new.id)  # so that it stands right after the one that is opened next
            await show_outcome(shell, decision, f"Moved {several} to a new proposal, which comes next.")


async def relapses(shell: Shell, line: MemoryLine) -> None:
    said = await shell.work(shell.review.relapses_of, line)
    if not said:
        shell.tell("This rule has no relapse.", "quiet")
    elif chosen := await shell.ask(
        QuotePicker(f"Relapses of {_short(line.text)}", said[::-1], noun="relapse", if_all={})
    ):
        if chosen.action == "like":
            await _more_like(shell, chosen.quotes, said, None)
            return
        decision = await shell.work(shell.review.drop, line, [each.turn for each in chosen.quotes])
        await shell.changed(reopen=decision.curation.proposal if decision.curation else "")
        shell.tell(f"Took {count(len(chosen.quotes), 'relapse')} off this rule. {shell.keymap.press(undo='undo')}")


async def _more_like(shell: Shell, like: Sequence[Critique], known: Sequence[Critique], into: Proposal | None) -> None:
    screen = await go_to_search(shell)
    await screen.find_like(" ".join(each.quote for each in like), {each.turn for each in known}, into)


async def pick_proposal(shell: Shell, title: str, about: str, other_than: str = "") -> Proposal | None:
    """Let the user choose a waiting proposal of a rule. Those nearest to `about` are listed first."""

    def nearest_first() -> list[Proposal]:
        from saidonce.core.text.search import WordIndex

        waiting = [entry.proposal for entry in shell.review.queue() if entry.proposal.id != other_than]
        waiting = [each for each in waiting if each.evidence and ACTIONS[each.action].is_lesson]
        texts = (" ".join([each.wordings.b, *(said.quote for said in each.evidence[-3:])]) for each in waiting)
        return [waiting[row] for row in (-WordIndex(texts).scores(about).by_row).argsort(kind="stable")]

    options = [
        Option(each, each.wordings[each.suggested], f"{reach(each.scope, each.project)} ×{each.occurrences}")
        for each in await shell.work(nearest_first)
    ]
    if not options:
        shell.tell("No other proposal of a rule is waiting.", "quiet")
        return None
    return await shell.ask(Picker(title, options))


async def join(screen: "ReviewScreen") -> None:
    shell, proposal = screen.shell, screen.proposal
    text = proposal.wordings[proposal.suggested]
    if other := await pick_proposal(shell, f"Join {_short(text)} with", text, proposal.id):
        decision = await shell.work(shell.review.join, [proposal, other])
        screen.discard_draft(other.id)
        await show_outcome(shell, decision, "Joined them.")


async def not_that_rule(screen: "ReviewScreen") -> None:
    """The reviewer sees the new diff before accepting, so this is a decision of its own."""
    shell = screen.shell
    await shell.work(shell.review.detach, screen.proposal)
    await shell.show_proposal(screen.proposal.id)
    shell.tell(f"It is a new rule now, and the line stays. {shell.keymap.press(accept='accept it', undo='undo')}")


async def renew(screen: "ReviewScreen") -> None:
    shell, proposal = screen.shell, screen.proposal
    client = await shell.work(shell.review.open_client, shell.config)
    asking = note(f"Asking the model to word this from its {count(proposal.occurrences, 'quote')}", "quiet", "…")
    waiting = Waiting("Fresh wordings", [asking])
    reply = asyncio.ensure_future(shell.work(shell.review.reworded, proposal, client))
    reply.add_done_callback(lambda _: waiting.finish(True))
    try:
        if not await shell.ask(waiting):
            return
    finally:
        reply.cancel()
        client.stop()
    await show_outcome(shell, await shell.work(shell.review.renew, proposal, reply.result()), "Worded afresh.")
