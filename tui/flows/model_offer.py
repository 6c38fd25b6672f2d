"""The offer of a model: what it adds, what would be sent to whom, and the cost. Nothing is sent before a yes.

The same dialog retries after a fault, changes the route or the projects, and turns the model off.
"""

import asyncio
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.content import Content

from saidonce.core.config import Config
from saidonce.core.labels import count
from saidonce.core.model import Turn
from saidonce.core.projects import same_project

from ..dialogs.base import Confirm, Dialog, Reader
from ..shell import keys
from ..shell.app import Shell
from ..shell.screen import Hint
from ..widgets.pane import ListPane
from ..widgets.rows import BLANK, Row, ink, labelled, note, spread

if TYPE_CHECKING:
    from saidonce.core.distill.model import Estimate
    from saidonce.core.ingest import ScanRequest
    from saidonce.core.llm import Offer

COLUMN = 9
WIDEST = 84
FRAME = 6
"""The lines of the border, the footer and a message."""
POLL = 0.05
BENEFIT = (
    "A model finds the corrections that you keep repeating, and words rules that you can keep. "
    "Without one you get a rough preview, which misses most."
)


@dataclass(frozen=True, slots=True)
class Answer:
    """The config to go on with and, after a yes, the ids of the turns that were counted."""

    config: Config
    turns: frozenset[str] | None = None


class ModelOffer(Dialog[Answer]):
    """Opens at once, and shows the scan's progress until the turns can be counted. Only then can it be agreed to."""

    PLACE = "Model offer"

    def __init__(self, config: Config, request: "ScanRequest", routes: Sequence["Offer"], *, older: bool) -> None:
        self._on = config.distiller != "offline"
        title = "Let the model read older turns too?" if older else "The model" if self._on else ""
        super().__init__(title or "Let a model read your turns?")
        self._config = config
        self._request = request
        self._routes = routes
        self._older = older
        self._route = next((at for at, each in enumerate(routes) if each.applied_to(config) == config), 0)
        self._unticked = set[str]()
        self._backlog: list[Turn] = []
        self._sizes: Counter[str] = Counter()
        self._estimate: Estimate | None = None
        self._opened_at = monotonic()
        self._projects: ListPane[str] = ListPane(self._draw_project, classes="framed")
        self._projects.display = False

    def body(self) -> ComposeResult:
        yield from (self.pane, self._projects)

    def fit_pane(self) -> None:
        """What is agreed to comes first. The projects take the lines that are left, and two at least."""
        width, height = self.app.size
        text = sum(len(row.lines(min(width, WIDEST) - 4)) for row in self._rows())
        listed = min(len(self._projects.items), max(height - text - FRAME - 2, 2))
        self._projects.styles.height = listed + 2
        self.pane.styles.max_height = max(height - FRAME - (listed + 2 if listed else 0), 3)

    @property
    def _chosen(self) -> Config:
        from saidonce.core.ingest import consent

        ticked = set(self._projects.items) - self._unticked
        return consent.config_for(self._config, self._routes[self._route], ticked, self._unticked)

    @property
    def _turns(self) -> list[Turn]:
        return [turn for turn in self._backlog if turn.project not in self._unticked]

    # Counting

    async def opened(self) -> None:
        self.pane.show(self._rows())
        if self.shell.status.logs_read:
            self.draw_bars()
            await self._count()
        else:
            self.run_worker(self.shell.attempt(self._count_later))

    async def _count_later(self) -> None:
        while not self.shell.status.logs_read:
            self.pane.update(self._rows())
            await asyncio.sleep(POLL)
        await self._count()
        self.draw_bars()

    async def _count(self) -> None:
        from saidonce.core.ingest import consent

        self._backlog = await self.shell.work(consent.backlog, self.shell.review, self._request)
        self._sizes = Counter(turn.project for turn in self._backlog)
        known = {*self._sizes, *await self.shell.work(self.shell.review.projects)}
        self._unticked = set(filter(self._config.keeps_offline, known))
        self._projects.show(sorted(known, key=lambda project: (-self._sizes[project], project)), 0)
        await self._price()

    async def _price(self) -> None:
        """The figures on screen always belong to the route and the ticks on screen."""
        from saidonce.core.distill.model import estimate

        priced = None
        while priced != (chosen := self._chosen):
            self._estimate = None
            figures, priced = await self.shell.work(estimate, self._turns, chosen), chosen
        self._estimate = figures
        ticked = sum(project not in self._unticked for project in self._projects.items)
        self._projects.border_title = f"Projects to send: {ticked:,} of {len(self._projects.items):,}"
        self._projects.border_subtitle = "an unticked one stays on this machine"
        self._projects.display = bool(self._projects.items)
        self._projects.redraw()
        self.fit_pane()
        self.pane.update(self._rows())
        self.must_be_seen(max(self._opened_at + keys.GLANCE - monotonic(), 0))

    # Drawing

    def _rows(self) -> Iterator[Row]:
        route, status = self._routes[self._route], self.shell.status
        if self._on and status.model_fault:
            yield note(status.model_fault, "bad", "✗")
        else:
            yield note("A model reads your turns as they arrive." if self._on else BENEFIT)
        yield BLANK
        name = ink(route.label, "strong")
        if len(self._routes) > 1:
            name = (
                ink("‹ ", "key") + name + ink(" ›", "key") + ink(f"  {self._route + 1} of {len(self._routes)}", "quiet")
            )
        yield labelled("Send to", name, COLUMN)
        if (estimate := self._estimate) is None:
            progress = status.progress_row()
            yield labelled("What", ink("Counting your turns… ") + (progress.body if progress else ""), COLUMN)
            yield from (BLANK, note("Logs are only read. Nothing leaves this machine before you agree.", "quiet"))
            return
        projects = count(len({turn.project for turn in self._turns}), "project")
        what = ink(count(estimate.turns, "turn"), "strong") + ink(
            f" of {projects}: what you typed, the agent's words before it, and related lines of memory. "
            "Secrets are redacted."
        )
        yield labelled("What", what if estimate.turns else "No turn waits to be read now.", COLUMN)
        if estimate.turns:
            yield labelled("Cost", self._cost(estimate), COLUMN)
        limits = self._config.model
        cap = count(limits.daily_tokens, "token") if estimate.cost is None else f"${limits.daily_cost:.2f}"
        yield labelled("Later", f"New turns, of new projects too, up to {cap} a day.", COLUMN)
        for number, caveat in enumerate(route.caveats):
            yield labelled("" if number else "Beware", ink(caveat, "warning"), COLUMN, "warning")

    def _cost(self, estimate: "Estimate") -> Content:
        limits, tokens = self._config.model, count(round(estimate.tokens, 2 - len(str(estimate.tokens))), "token")
        if estimate.cost is None:
            stop = "" if limits.max_tokens is None else f", stopping at {limits.max_tokens:,}"
            return ink(f"about {tokens}", "strong") + ink(f"{stop}, on your own plan or server")
        stop = "" if limits.max_cost is None else f", stopping at ${limits.max_cost:g}"
        return ink(f"about ${math.ceil(estimate.cost * 100) / 100:.2f}", "strong") + ink(f" for {tokens}{stop}")

    def _draw_project(self, project: str, width: int) -> Sequence[Content]:
        ticked = project not in self._unticked
        size = ink(f" {count(self._sizes[project], 'turn')}", "quiet" if ticked else "faint")
        name, room = self._config.places.shorten(project) if project else "no project", width - size.cell_length - 2
        name = name if len(name) <= room else "…" + name[1 - room :]  # the end tells projects apart
        box = ink("■ ", "good") if ticked else ink("□ ", "quiet")
        return [spread(box + ink(name, "" if ticked else "quiet", one_line=True), size, width)]

    def hints(self) -> Sequence[str | Hint]:
        retry = self._on and self.shell.status.model_fault and self._chosen == self._config
        answers = [Hint("confirm", "try again" if retry else "agree and send")]
        if not self._older:
            answers.append(Hint("decline", "turn the model off" if self._on else "no, stay offline"))
        routes = [Hint("previous_value next_value", "route")] if len(self._routes) > 1 else []
        cancel = [Hint("cancel", "read them offline only" if self._older else "close")] if self._on else []
        return (*answers, "show_sent", *routes, Hint("down up", "project"), "tick_project", "tick_all", *cancel)

    def why_not(self, action: str) -> str:
        if action in ("confirm", "show_sent", "tick_project") and self._estimate is None:
            return "The turns are still being counted."
        if action == "tick_project" and not self._projects.items:
            return "No project is known yet."
        return "No turn would be sent now." if action == "show_sent" and not self._turns else ""

    # Keys

    def do_down(self) -> None:
        self._projects.move(1)

    def do_up(self) -> None:
        self._projects.move(-1)

    def on_list_pane_clicked(self, event: ListPane.Clicked) -> None:
        self._projects.show(self._projects.items, event.index)
        self.shell.click("tick_project")

    async def do_tick_project(self) -> None:
        """The clones of a repository go together."""
        project = self._projects.current or ""
        self._unticked ^= {each for each in self._projects.items if same_project(each, project)}
        self._unticked = set(filter(self._chosen.keeps_offline, self._projects.items))
        await self._price()

    async def do_tick_all(self) -> None:
        if self._estimate:
            self._unticked = set() if self._unticked else set(self._projects.items)
            await self._price()

    async def _change_route(self, step: int) -> None:
        self._route = (self._route + step) % len(self._routes)
        if self._estimate:
            await self._price()

    async def do_next_value(self) -> None:
        await self._change_route(1)

    async def do_previous_value(self) -> None:
        await self._change_route(-1)

    async def do_show_sent(self) -> None:
        from saidonce.core.distill.model import what_is_sent

        with self.shell.busy("Putting the requests together"):
            text = await self.shell.work(what_is_sent, self._turns, self._chosen)
        await self.shell.ask(Reader("What would be sent", map(note, text.split("\n")), wide=True))

    def do_confirm(self) -> None:
        self.finish(Answer(self._chosen, frozenset(turn.id for turn in self._turns)))

    def do_decline(self) -> None:
        from saidonce.core.ingest import consent

        self.finish(None if self._older else Answer(consent.without_model(self._config)))

    def do_cancel(self) -> None:
        if self._on:
            self.finish(None)
        else:
            self.do_decline()


async def offer_model(shell: Shell, request: "ScanRequest", *, older: bool = False) -> Answer | None:
    """Ask, and return the answer, which is neither saved nor acted on yet. `older` asks about a wider `request`."""

    def find_routes() -> list["Offer"]:
        from saidonce.core.distill import model  # noqa: F401 - loaded here, off the thread that paints
        from saidonce.core.llm import available_routes

        return available_routes(shell.config)

    if routes := await shell.work(find_routes):
        return await shell.ask(ModelOffer(shell.config, request, routes, older=older))
    return await _without_a_route(shell)


async def _without_a_route(shell: Shell) -> Answer | None:
    from saidonce.core.ingest import consent
    from saidonce.core.llm.presets import PRESETS

    programs = ", ".join(f"`{name}`" for name in PRESETS)
    cure = note(
        f"No way to a model was found. Set ANTHROPIC_API_KEY, install one of {programs}, or name a `command` or a "
        "`base_url` under [model] in the config. Then start saidonce again."
    )
    if shell.config.distiller == "offline":
        await shell.ask(Reader("No model found", [note(BENEFIT), BLANK, cure]))
    elif await shell.ask(Confirm("The model cannot be reached", [cure], "turn the model off", wide=False)):
        return Answer(consent.without_model(shell.config))
    return None
