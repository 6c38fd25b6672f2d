"""Moving through the memory tree, folding, selecting and searching it, and the keys that change it."""

from collections.abc import Awaitable, Sequence
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Container

from saidonce.core.files import Signature, states_of
from saidonce.core.memory.formats import WHOLE_FILE
from saidonce.core.provenance.listing import Row as Listed
from saidonce.core.provenance.listing import nearest_first
from saidonce.core.provenance.trace import Tracer, story
from saidonce.core.provenance.tree import MemoryTree, Node, starts_in, text_of
from saidonce.core.review import Amendment
from saidonce.core.review.moves import Destination, Mover, describe_saving

from ...dialogs.base import Reader
from ...flows import curation
from ...flows.doubts import locate
from ...shell.screen import Hint, MainScreen
from ...widgets.field import FilterBar
from ...widgets.pane import ListPane, Pane
from ...widgets.rows import Row
from . import moving, upkeep
from .folding import Folding
from .render import LEGEND, empty_rows, file_rows, node_line, story_rows, text_rows

ON_A_RULE = frozenset({"edit", "move", "merge", "retire", "restore", "why", "relapses", "check", "hits", "locate"})


class MemoryScreen(MainScreen):
    PLACE = "Memory"
    BY_PROJECT = True

    def __init__(self) -> None:
        super().__init__()
        self._memory = MemoryTree((), ())
        self._folding = Folding()
        self._files: dict[str, Signature] = {}
        """Every file that has been listed, and its state then."""
        self._tracer: Tracer | None = None
        self._list: ListPane[Node] = ListPane(
            lambda node, width: [node_line(node, self._folding, width)],
            id="rules",
            classes="framed",
        )
        self._list.border_title, self._list.border_subtitle = "Memory", LEGEND
        self._story = Pane(id="story", classes="framed")
        self._search = FilterBar("words of a rule, a file, a status, or `relapsed`")

    def body(self) -> ComposeResult:
        yield from (Container(self._list, self._story, id="panes"), self._search)

    async def load(self) -> None:
        review = self.shell.review
        before = await self.shell.work(states_of, self._files)
        self._memory = await self.shell.work(MemoryTree.of, review, self.shell.nearby, self.shell.project)
        now = await self.shell.work(states_of, [row.line.file for row in self._memory.rows if row.line.file])
        self._files = now | before  # as they were before the read, so that an edit during it is noticed
        self._tracer = await self.shell.work(Tracer.of, review, self._memory.rows)
        await self._narrow()

    def is_stale(self) -> bool:
        return states_of(self._files) != self._files

    async def _narrow(self) -> None:
        """Apply the search, and keep the cursor on its rule, wherever that has gone."""
        self._folding.nodes = await self.shell.work(self._memory.nodes, self._search.value)
        held = self._current
        same = [node for node in self._folding.nodes if held and node.row and node.row.line.id == held.line.id]
        self._draw(next((node.key for node in same if node.key == held.key), same[0].key) if held and same else "")

    def _draw(self, key: str = "") -> None:
        """List what is not folded away, with the cursor on this node, or else where it was."""
        nodes, held = self._folding.visible(), self._list.current
        wanted = [key, *((held.key, *reversed(held.above)) if held and not (held.row and key) else ())]
        places = {node.key: at for at, node in enumerate(nodes)}
        is_gone = held is not None and all(node.key not in (key, held.key) for node in self._folding.nodes)
        at = self._list.cursor if is_gone else next((places[each] for each in wanted if each in places), 0)
        self._list.show(nodes, at)
        self._list.display = bool(nodes)
        self._go(at)

    @property
    def _current(self) -> Listed | None:
        return self._list.current.row if self._list.current else None

    @property
    def _rule(self) -> Listed:
        assert self._current, "why_not lets no action through without a rule"
        return self._current

    @property
    def _node(self) -> Node:
        assert self._list.current, "why_not lets no action through in an empty tree"
        return self._list.current

    def _go(self, at: int) -> None:
        self._list.show(self._list.items, at)
        node, shell = self._list.current, self.shell
        if node is None:
            self._story.show(empty_rows(self._search.value, shell.keymap), title="Memory")
        elif node.row:
            self._story.show(self._told(), title="Why it is there")
        elif node.line:
            self._story.show(text_rows(text_of(node)), title=node.title)
        else:
            start = starts_in(shell.config, node.project or shell.project)
            self._story.show(file_rows(node, start, shell.config.places, shell.keymap), title=node.title)

    def _told(self) -> list[Row]:
        assert self._tracer
        return list(story_rows(story(self._tracer.trace(self._rule), self.shell.config.places)))

    def position(self) -> str:
        if chosen := self._folding.chosen():
            return f"{len(chosen)} selected"
        return f"{self._list.cursor + 1}/{len(self._list.items)}" if self._list.items else ""

    def panes(self) -> Sequence[Pane]:
        return (self._story,)

    def hints(self) -> Sequence[str | Hint]:
        if self.field:
            return (Hint("submit", "keep the search", "enter"), Hint("down", "move", "↑/↓"), Hint("cancel", "clear"))
        everywhere = ("search", "add", "undo", "write", "audit", "export", "palette", "help", "quit")
        if self._folding.chosen():
            return ("select", "move_whole", "retire", Hint("cancel", "select none"), "fold unfold", "read", *everywhere)
        on_a_rule = ("edit", "move", "merge", "retire", "restore", "why", "check") if self._current else ("retire",)
        urgent = ["locate"] if self._current and self._current.status in ("missing", "retiring") else []
        urgent += ["relapses"] if self._current and self._current.relapses else []
        return (*urgent, *on_a_rule, "select", "move_whole", "slim", "fold unfold", "fold_all", "read", *everywhere)

    def why_not(self, action: str) -> str:
        node = self._list.current
        if action == "slim":
            return "" if self._over_budget() else "No file is over its budget."
        if action in ("fold", "unfold", "fold_all", "read"):
            return "" if node else "There is nothing under the cursor."
        if action in ("move_whole", "retire") and self._folding.chosen():
            return ""
        if action in ("select", "move_whole") or (action == "retire" and node and node.line and not node.row):
            if node and node.row and node.line and node.row.line.form in WHOLE_FILE:
                return f"This rule is a file of its own. {self.shell.keymap.press(move='move it')}"
            return "" if node and node.line else "Go to a section or a line of a file first."
        listed = self._current
        if action not in ON_A_RULE:
            return ""
        if listed is None:
            return "There is no rule under the cursor."
        is_retired = listed.status in ("retiring", "retired")
        if (
            is_retired
            and action not in ("restore", "why", "locate")
            and (action, listed.status) != ("retire", "retiring")
        ):
            return f"This rule is retired. {self.shell.keymap.press(restore='restore it')}"
        if action == "restore" and not is_retired and not (listed.rule and listed.rule.versions[1:]):
            return "This rule has no earlier version."
        return "There is no other rule to merge it with." if action == "merge" and len(self._memory.rows) < 2 else ""

    # Moving and searching

    def do_down(self) -> None:
        self._go(self._list.cursor + 1)

    def do_up(self) -> None:
        self._go(self._list.cursor - 1)

    def do_first(self) -> None:
        self._go(0)

    def do_last(self) -> None:
        self._go(len(self._list.items))

    async def on_list_pane_clicked(self, event: ListPane.Clicked) -> None:
        await self.shell.attempt(lambda: self._go(event.index))
        self.draw_bars()

    async def do_search(self) -> None:
        self.field = await self._search.open()

    async def do_typed(self) -> None:
        self._folding.folded.clear()
        await self._narrow()
        self._draw(next((node.key for node in self._folding.nodes if node.row), ""))

    def do_submit(self) -> None:
        self.field = None
        self._search.close()

    async def do_cancel(self) -> None:
        if not self.field and self._folding.chosen():
            self._folding.selected.clear()
            return self._draw()
        self.field = None
        self._search.close(clear=True)
        return await self._narrow()

    async def do_relapses(self) -> None:
        await curation.relapses(self.shell, self._rule.line)

    async def do_why(self) -> None:
        await self.shell.ask(Reader("Why it is there", self._told(), wide=True))

    async def do_read(self) -> None:
        node = self._node
        title = self.shell.config.places.shorten(node.file) + f":{node.line}" * bool(node.line) if node.file else "Rule"
        await self.shell.ask(Reader(title, list(text_rows(await self.shell.work(text_of, node))), wide=True))

    # Folding and selecting

    def do_fold(self) -> None:
        self._draw(self._folding.fold(self._node))

    def do_unfold(self) -> None:
        self._folding.folded.discard(self._node.key)
        self._draw()

    def do_fold_all(self) -> None:
        if self._folding.folded:
            self._folding.folded.clear()
        else:
            self._folding.fold_to_sections()
        self._draw()

    def do_select(self) -> None:
        node = self._node
        self._folding.selected ^= {node.key}
        later = range(self._list.cursor + 1, len(self._list.items))
        self._go(next((at for at in later if node.key not in self._list.items[at].above), self._list.cursor))

    def _over_budget(self) -> Node | None:
        """The file under the cursor if it is over its budget, else the first that is."""
        over = [node for node in self._folding.nodes if node.over_budget]
        return next((node for node in over if node.file == self._node.file), next(iter(over), None))

    async def do_slim(self) -> None:
        shell, mover, file = self.shell, Mover(self.shell.review), self._over_budget()
        assert file
        with shell.busy("Looking for sections to move"):
            lines = await shell.work(mover.suggest, Path(file.file))
            moves = await shell.work(mover.draft, {Path(file.file): lines}, Destination())
            saving = describe_saving(moves, await shell.work(mover.preview, moves))
        sections = [
            node for node in self._folding.nodes if node.file == file.file and node.line in lines and not node.row
        ]
        self._folding.selected = {node.key for node in sections}
        self._folding.fold_to_sections()
        self._draw(file.key)
        advice = shell.keymap.press(move_whole="move them", select="change the choice")
        shell.tell(f"Without these {moving.named(sections)}, {saving} {advice}")

    # Changing

    async def _move_whole(self, to: Destination | None = None) -> None:
        shell, nodes = self.shell, self._folding.chosen() or [self._node]
        if (to := to or await moving.ask_destination(shell, nodes)) and await moving.approve(shell, nodes, to):
            self._folding.selected.clear()
            await self._approved()

    async def _approved(self) -> None:
        await self.shell.changed()
        self.shell.tell(f"Approved. {self.shell.keymap.press(write='write it', undo='undo')}")

    async def do_move_whole(self) -> None:
        await self._move_whole()

    async def _approve(self, dialogs: Awaitable[Amendment | None]) -> None:
        shell = self.shell
        if (amendment := await dialogs) is None:
            return
        if await shell.work(shell.review.commit, amendment):
            await self._approved()
        else:
            shell.tell("That changes nothing.", "quiet")

    async def do_edit(self) -> None:
        await self._approve(upkeep.edit(self.shell, self._rule))

    async def do_move(self) -> None:
        await self._approve(upkeep.move(self.shell, self._rule))

    async def do_merge(self) -> None:
        others = await self.shell.work(nearest_first, self._rule, self._memory.rows)
        await self._approve(upkeep.merge(self.shell, self._rule, others))

    async def do_retire(self) -> None:
        if self._folding.chosen() or not self._current:
            await self._move_whole(Destination(kind="retire"))
        else:
            await self._approve(upkeep.retire(self.shell, self._rule))

    async def do_restore(self) -> None:
        await self._approve(upkeep.restore(self.shell, self._rule))

    async def do_check(self, *, hits_first: bool = False) -> None:
        from ...flows.checks import change_check

        await change_check(self.shell, self._rule.line, hits_first=hits_first)

    async def do_hits(self) -> None:
        await self.do_check(hits_first=True)

    async def do_locate(self) -> None:
        await locate(self.shell, self._rule.line.rule)

    async def do_add(self) -> None:
        projects = [self._current.line.project] if self._current else []
        await self._approve(upkeep.add(self.shell, next(filter(None, [*projects, *self.shell.nearby]), "")))
