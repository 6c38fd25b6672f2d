"""Moving through memory, searching it, and the keys that change a rule."""

from collections.abc import Awaitable, Sequence

from textual.app import ComposeResult
from textual.containers import Container

from saidonce.core.files import Signature, states_of
from saidonce.core.provenance.listing import Row as Listed
from saidonce.core.provenance.listing import grouped, memory_rows, nearest_first, search
from saidonce.core.provenance.trace import Tracer, story
from saidonce.core.review import Amendment

from ...dialogs.base import Reader
from ...shell.screen import Hint, MainScreen
from ...widgets.filter import FilterBar
from ...widgets.pane import ListPane, Pane
from ...widgets.rows import Row
from . import upkeep
from .render import LEGEND, Item, empty_rows, item_lines, items_of, story_rows

ON_A_RULE = frozenset({"edit", "move", "merge", "retire", "restore", "why", "check", "hits"})


class MemoryScreen(MainScreen):
    PLACE = "Memory"

    def __init__(self) -> None:
        super().__init__()
        self._rules: list[Listed] = []
        self._files: dict[str, Signature] = {}
        """Every file that has been listed, and its state then."""
        self._tracer: Tracer | None = None
        self._stops: list[int] = []
        """The items that are rules. The cursor passes over the others."""
        self._at = 0
        self._list: ListPane[Item] = ListPane(item_lines, id="rules", classes="framed")
        self._list.border_title, self._list.border_subtitle = "Memory", LEGEND
        self._story = Pane(id="story", classes="framed")
        self._search = FilterBar("words of a rule, a file, a status, or `relapsed`")

    def body(self) -> ComposeResult:
        yield from (Container(self._list, self._story, id="panes"), self._search)

    async def load(self) -> None:
        review = self.shell.review
        before = await self.shell.work(states_of, self._files)
        self._rules = await self.shell.work(memory_rows, review, self.shell.nearby)
        now = await self.shell.work(states_of, [row.line.file for row in self._rules if row.line.file])
        self._files = now | before  # as they were before the read, so that an edit during it is noticed
        self._tracer = await self.shell.work(Tracer.of, review, self._rules)
        await self._narrow()

    def is_stale(self) -> bool:
        return states_of(self._files) != self._files

    async def _narrow(self) -> None:
        """Apply the search, and keep the cursor on its rule, wherever that has gone."""
        query = self._search.value
        items = items_of(await self.shell.work(lambda: grouped(search(self._rules, query))))
        held = self._current
        found = {number: item for number, item in enumerate(items) if isinstance(item, Listed)}
        self._stops = list(found)
        self._list.show(items, 0)
        self._list.display = bool(items)
        same = [at for at, rule in enumerate(found.values()) if held and rule.line.id == held.line.id]
        self._go(min(same, key=lambda at: abs(at - self._at), default=self._at))

    @property
    def _current(self) -> Listed | None:
        item = self._list.current
        return item if isinstance(item, Listed) else None

    @property
    def _rule(self) -> Listed:
        assert self._current, "why_not lets no action through without a rule"
        return self._current

    def _go(self, at: int) -> None:
        self._at = max(0, min(at, len(self._stops) - 1))
        if self._stops:
            self._list.show(self._list.items, self._stops[self._at])
            self._story.show(self._told(), title="Why it is there")
        else:
            self._story.show(empty_rows(self._search.value, self.shell.keymap), title="Memory")

    def _told(self) -> list[Row]:
        assert self._tracer
        return list(story_rows(story(self._tracer.trace(self._rule), self.shell.config.places)))

    def position(self) -> str:
        return f"{self._at + 1}/{len(self._stops)}" if self._stops else ""

    def panes(self) -> Sequence[Pane]:
        return (self._story,)

    def hints(self) -> Sequence[str | Hint]:
        if self.field:
            return (Hint("submit", "keep the search", "enter"), Hint("down", "move", "↑/↓"), Hint("cancel", "clear"))
        changes = ("edit", "move", "merge", "retire", "restore", "add", "check")
        return (*changes, "why", "search", "undo", "write", "audit", "export", "palette", "help", "quit")

    def why_not(self, action: str) -> str:
        listed = self._current
        if action not in ON_A_RULE:
            return ""
        if listed is None:
            return "There is no rule under the cursor."
        if listed.status == "retired" and action not in ("restore", "why"):
            return f"This rule is retired. {self.shell.keymap.press(restore='restore it')}"
        if action == "restore" and listed.status != "retired" and not (listed.rule and listed.rule.versions[1:]):
            return "This rule has no earlier version."
        return "There is no other rule to merge it with." if action == "merge" and len(self._rules) < 2 else ""

    # Moving and searching

    def do_down(self) -> None:
        self._go(self._at + 1)

    def do_up(self) -> None:
        self._go(self._at - 1)

    def do_first(self) -> None:
        self._go(0)

    def do_last(self) -> None:
        self._go(len(self._stops))

    async def on_list_pane_clicked(self, event: ListPane.Clicked) -> None:
        await self.shell.attempt(lambda: self._go(sum(stop < event.index for stop in self._stops)))
        self.draw_bars()

    async def do_search(self) -> None:
        self.field = await self._search.open()

    async def do_typed(self) -> None:
        self._at = 0
        await self._narrow()

    def do_submit(self) -> None:
        self.field = None
        self._search.close()

    async def do_cancel(self) -> None:
        self.field = None
        self._search.close(clear=True)
        await self._narrow()

    async def do_why(self) -> None:
        await self.shell.ask(Reader("Why it is there", self._told(), wide=True))

    # Changing

    async def _approve(self, dialogs: Awaitable[Amendment | None]) -> None:
        shell = self.shell
        if (amendment := await dialogs) is None:
            return
        if await shell.work(shell.review.commit, amendment):
            await shell.changed()
            shell.tell(f"Approved. {shell.keymap.press(write='write it', undo='undo')}")
        else:
            shell.tell("That changes nothing.", "quiet")

    async def do_edit(self) -> None:
        await self._approve(upkeep.edit(self.shell, self._rule))

    async def do_move(self) -> None:
        await self._approve(upkeep.move(self.shell, self._rule))

    async def do_merge(self) -> None:
        others = await self.shell.work(nearest_first, self._rule, self._rules)
        await self._approve(upkeep.merge(self.shell, self._rule, others))

    async def do_retire(self) -> None:
        await self._approve(upkeep.retire(self.shell, self._rule))

    async def do_restore(self) -> None:
        await self._approve(upkeep.restore(self.shell, self._rule))

    async def do_check(self, *, hits_first: bool = False) -> None:
        from ...flows.checks import change_check

        await change_check(self.shell, self._rule.line, hits_first=hits_first)

    async def do_hits(self) -> None:
        await self.do_check(hits_first=True)

    async def do_add(self) -> None:
        projects = [self._current.line.project] if self._current else []
        await self._approve(upkeep.add(self.shell, next(filter(None, [*projects, *self.shell.nearby]), "")))
