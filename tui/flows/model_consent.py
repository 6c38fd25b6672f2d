"""Offering a model, and asking one for a wording. Nothing is sent before the user has agreed."""

import asyncio
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from saidonce.core.config import Config, save_setting
from saidonce.core.ids import count
from saidonce.core.model import Proposal, Turn

from ..dialogs.base import Dialog, Reader
from ..dialogs.prompt import Prompt
from ..shell.app import Shell
from ..shell.screen import Hint
from ..widgets.rows import BLANK, Row, ink, labelled, note

if TYPE_CHECKING:
    from saidonce.core.distill.model import Estimate
    from saidonce.core.ingest import ScanRequest
    from saidonce.core.llm import Offer

COLUMN = 10
BENEFIT = (
    "Offline, saidonce goes by wording and repetition, and misses many lessons. "
    "A model reads every turn, in any language, and words each rule itself."
)
NO_ROUTE = (
    "No way to a model was found. Set ANTHROPIC_API_KEY, install `claude` or `codex`, or name a `command` or a "
    "`base_url` under [model] in the config. Then start saidonce again."
)


class Consent(Dialog["Offer"]):
    """Where the turns would go, how many they are, and what that would cost."""

    def __init__(self, config: Config, turns: Sequence[Turn], offers: Sequence[tuple["Offer", "Estimate"]]) -> None:
        super().__init__("Let a model read your turns?")
        self._config = config
        self._turns = turns
        self._offers = offers
        self._index = 0

    async def opened(self) -> None:
        self.pane.show(self._rows())

    def _rows(self) -> Iterator[Row]:
        offer, estimate = self._offers[self._index]
        projects = count(len({turn.project for turn in self._turns}), "project")
        yield from (note(BENEFIT), BLANK)
        for number, (each, _) in enumerate(self._offers):
            route = ink("▸ ", "key") + ink(each.label, "strong") if each is offer else ink(f"  {each.label}", "quiet")
            yield labelled("" if number else "Send to", route, COLUMN - 2)
        what = f"{count(estimate.turns, 'turn')} of {projects}, each with the agent's words before it"
        yield labelled("What", f"{what}, and related lines of your memory files. Secrets are redacted.", COLUMN)
        yield labelled(
            "Size", f"about {count(estimate.tokens, 'token')} in {count(estimate.requests, 'request')}", COLUMN
        )
        yield labelled("Cost", ink(self._cost(estimate), "strong"), COLUMN)
        settings = self._config.model
        cap = count(settings.daily_tokens, "token") if estimate.cost is None else f"${settings.daily_cost:.2f}"
        yield labelled("Later", f"New turns are sent as they arrive, up to {cap} a day.", COLUMN)
        file = self._config.places.shorten(self._config.places.config_file)
        yield from (BLANK, note(f"Your answer is saved in {file}, where `exclude` keeps a project out.", "quiet"))

    def _cost(self, estimate: "Estimate") -> str:
        if estimate.cost is None:
            return "no price is known; it counts against your own plan or server"
        limit = self._config.model.max_cost
        return f"about ${math.ceil(estimate.cost * 100) / 100:.2f}" + (
            "" if limit is None else f", stopping at ${limit:g}"
        )

    def hints(self) -> Sequence[str | Hint]:
        routes = [Hint("down up", "route")] if len(self._offers) > 1 else []
        return (Hint("confirm", "agree and send"), *routes, "show_sent", Hint("cancel", "stay offline"))

    def _choose(self, step: int) -> None:
        self._index = (self._index + step) % len(self._offers)
        self.pane.update(self._rows())
        self.must_be_seen()

    def do_down(self) -> None:
        self._choose(1)

    def do_up(self) -> None:
        self._choose(-1)

    async def do_show_sent(self) -> None:
        from saidonce.core.distill.model import what_is_sent

        config = self._offers[self._index][0].applied_to(self._config)
        with self.shell.busy("Putting the requests together"):
            text = await self.shell.work(what_is_sent, self._turns, config)
        await self.shell.ask(Reader("What would be sent", map(note, text.split("\n")), wide=True))

    def do_confirm(self) -> None:
        self.finish(self._offers[self._index][0])


async def offer_model(shell: Shell, request: "ScanRequest | None") -> Config | None:
    """The config to go on with, if the user agrees."""
    config = shell.config

    def price() -> tuple[list[Turn], list[tuple["Offer", "Estimate"]]]:
        from saidonce.core import ingest, llm
        from saidonce.core.distill.model import estimate

        offers = llm.available_routes(config)
        turns = ingest.unread(shell.review, request or ingest.ScanRequest(), "model") if offers else []
        return turns, [(offer, estimate(turns, offer.applied_to(config))) for offer in offers]

    with shell.busy("Counting the turns"):
        turns, offers = await shell.work(price)
    if not offers:
        await shell.ask(Reader("No model found", [note(BENEFIT), BLANK, note(NO_ROUTE)]))
        return None
    if (offer := await shell.ask(Consent(config, turns, offers))) is None:
        return None
    if offer.command:
        await shell.work(save_setting, config.places, "model.command", offer.command)
    await shell.work(save_setting, config.places, "distiller", offer.distiller)
    shell.tell(f"Sending {count(len(turns), 'turn')} to {offer.label}.")
    return offer.applied_to(config)


class Waiting(Dialog[bool]):
    def hints(self) -> Sequence[str | Hint]:
        return ("cancel",)


def why_no_wording(shell: Shell, proposal: Proposal) -> str:
    if shell.config.distiller == "offline":
        return f"Another wording needs a model. {shell.keymap.press(use_model='choose one')}"
    projects = {proposal.project, *(critique.project for critique in proposal.evidence)}
    return "" if all(map(shell.config.may_send, projects)) else "This project is excluded, so its words are not sent."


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
