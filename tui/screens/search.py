"""The Search screen: stored turns by words or meaning, to read in their conversation, mark, and make a proposal of."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from saidonce.core.labels import count
from saidonce.core.model import Critique, Proposal, Turn
from saidonce.core.review.search import LONGEST_QUERY, Filters, Results, TurnSearch
from saidonce.core.text.search import keys_of

from ..dialogs.conversation import Conversation
from ..dialogs.prompt import Option, Picker
from ..flows.curation import pick_proposal, show_outcome
from ..shell.screen import Hint, MainScreen
from ..widgets.field import FilterBar
from ..widgets.pane import ListPane, Pane, entitle
from ..widgets.quotes import project_name, said, whence, within
from ..widgets.rows import BLANK, Row, day, excerpt, ink, joined, note

SHOWN = 200
SPANS = {"1d": "the last day", "7d": "the last 7 days", "30d": "the last 30 days"}
ON_A_TURN = frozenset({"mark_turn", "propose_turns", "add_turns", "like_turn", "view_turn"})
_WORD = re.compile(r"\w+(?:'\w+)?")


class SearchScreen(MainScreen):
    PLACE = "Search"

    def __init__(self) -> None:
        super().__init__()
        self._index: TurnSearch | None = None
        self._results = Results()
        self._filters = Filters()
        self._marked: dict[str, Turn] = {}
        self._quoted: set[str] = set()
        self._back = "Review"
        self._in_view = ""
        self._like = ""
        """The quote that stands in for a query while none is typed."""
        self._known: Collection[str] = ()
        self._into: Proposal | None = None
        """The proposal whose missed evidence is being looked for."""
        self._query = FilterBar("what you said, in any words")
        self._list: ListPane[Turn] = ListPane(self._lines, 2, id="found", classes="framed")
        self._turn = Pane(id="turn", classes="framed")
        self._notice = Pane(id="notice")

    def body(self) -> ComposeResult:
        yield from (self._query, Container(self._list, self._turn, id="panes"), self._notice)

    def begin(self, came_from: str) -> None:
        """Start a new search, in the project that is in view."""
        self._back, self._filters = came_from, Filters(project=self.shell.project)
        self._like, self._known, self._into, self._marked = "", (), None, {}
        self._query.close(clear=True)

    async def start_typing(self) -> None:
        self.field = await self._query.open()
        await self._find()

    async def find_like(self, text: str, known: Collection[str], into: Proposal | None) -> None:
        """List the turns that resemble a text, other than the `known` ones."""
        self._like, self._known, self._into = text[:LONGEST_QUERY], known, into
        self.field = None
        self._query.close(clear=True)
        if into and (into.scope == "user" or into.project != self._filters.project):
            self._filters = replace(self._filters, project="")
        await self._find()

    # Searching

    async def load(self) -> None:
        shell = self.shell
        if self._index is None:
            with shell.busy("Indexing the stored turns"):
                self._index = await shell.work(shell.review.turn_search)
        if self._in_view != shell.project:
            self._in_view, self._filters = shell.project, replace(self._filters, project=shell.project)
        await shell.work(self._index.refresh)
        entries = await shell.work(shell.review.entries)
        self._quoted = {quote.turn for entry in entries for quote in entry.proposal.evidence}
        self._marked = {name: turn for name, turn in self._marked.items() if shell.review.turn(name)}
        await self._find(hold=True)

    def is_stale(self) -> bool:
        return self._index is not None and self._index.is_stale()

    @property
    def _about(self) -> str:
        return self._query.value or self._like

    async def _find(self, *, hold: bool = False) -> None:
        """Marked turns that this search does not find are listed after those that it does."""
        if self._index is None:
            return
        asked = self._about, self._filters
        find = partial(self._index.find, limit=SHOWN, leave_out=self._known, unfinished=bool(self._query.value))
        results = await self.shell.work(find, *asked)
        if asked != (self._about, self._filters):
            return  # a key came meanwhile, and brings its own search
        held, self._results = self._list.current if hold else None, results
        turns = list({turn.id: turn for turn in (*results.turns, *self._marked.values())}.values())
        self._list.show(turns, next((at for at, turn in enumerate(turns) if held and turn.id == held.id), 0))
        self._draw()

    # Drawing

    def _draw(self) -> None:
        results, turn = self._results, self._list.current
        found = (
            f"{results.total:,} of {count(results.searched, 'turn')}" if self._about else count(results.total, "turn")
        )
        like = f"like “{' '.join(self._like.split())[:30]}…”" if self._like and not self._query.value else ""
        entitle(self._list, f"Search: {found} {like}" if self._about else f"Search: {found}, newest first")
        self._list.border_subtitle = joined([f"{len(self._marked)} marked" * bool(self._marked), *self._narrowing()])
        self._list.display = turn is not None
        if turn is None:
            self._turn.show(self._empty_rows(), title="Search")
        else:
            self._turn.show(self._turn_rows(turn), title=whence(Critique.of(turn, "")).plain)
        rows = list(self._notices())
        self._notice.display = bool(rows)
        self._notice.show(rows)

    def _narrowing(self) -> list[str]:
        filters = self._filters
        since = SPANS.get(filters.since) or (filters.since and f"from {filters.since}")
        parts = [project_name(filters.project), filters.agent, since, filters.until and f"to {filters.until}"]
        return list(filter(None, parts))

    def _lines(self, turn: Turn, width: int) -> Sequence[Content]:
        mark = ink("[x] ", "good") if turn.id in self._marked else ink("[ ] ", "faint")
        text = ink((self._results.passage(turn) or turn.text)[:400], one_line=True)
        matches = [word for word in _WORD.finditer(text.plain) if self._results.words.keys() & keys_of(word[0])]
        for word in matches:
            text = text.stylize("key", *word.span())
        if matches and matches[0].end() > width - 6:
            text = "…" + text[max(matches[0].start() - width // 3, 0) :]
        facts = [project_name(turn.project), day(turn.time), turn.agent, "quoted already" * (turn.id in self._quoted)]
        return mark + text, "    " + joined(facts, "faint")

    def _turn_rows(self, turn: Turn) -> Iterator[Row]:
        passage = self._results.passage(turn)
        if turn.before:
            yield said("agent", excerpt(" ".join(within(turn.project, turn.before).split()), 130, end=True))
        before, found, after = turn.text.partition(passage) if passage else ("", "", turn.text)
        yield said(turn.origin, excerpt(before, 160, end=True) + found + after, passage)

    def _empty_rows(self) -> list[Row]:
        if self._index and not self._index.turns:
            return [
                note("No turn is stored.", "heading"),
                BLANK,
                note("What you tell an agent appears here once read."),
            ]
        rows = [note(f"No match in {count(self._results.searched, 'stored turn')}.", "heading")]
        if narrowing := ", ".join(self._narrowing()):
            widen = f"{'Press enter, then' if self.field else 'Press'} {self.shell.keymap.key('narrow_turns')}"
            rows += [BLANK, note(f"Only these were searched: {narrowing}. {widen} to change that.")]
        return rows

    def _notices(self) -> Iterator[Row]:
        keymap, report = self.shell.keymap, self.shell.status.report
        press = "Press enter, then" if self.field else "Press"
        if self._index and (missing := self._index.why_missing()):
            yield note(f"{missing} {press} {keymap.key('read_again')} to read them from the logs that remain.", "quiet")
        if report and report.older:
            yield note(f"Older logs have not been read. {press} {keymap.key('widen')} to read them.", "quiet")

    def position(self) -> str:
        return f"{self._list.cursor + 1}/{len(self._list.items)}" if self._list.items else ""

    def panes(self) -> Sequence[Pane]:
        return (self._turn,)

    def hints(self) -> Sequence[str | Hint]:
        if self.field:
            return (Hint("submit", "go to the results", "enter"), Hint("down", "move", "↑/↓"), Hint("cancel", "back"))
        uses = (
            (Hint("add_turns", "add to the proposal"), "propose_turns")
            if self._into
            else ("propose_turns", "add_turns")
        )
        finding = ("view_turn", "narrow_turns", "like_turn", Hint("cancel", "back"), "type_query")
        return ("mark_turn", uses[0], *finding, uses[1], Hint("down up"), "undo", "help")

    def why_not(self, action: str) -> str:
        if action in ON_A_TURN and self._list.current is None:
            return "No turn is listed."
        return "No turn has expired." if action == "read_again" and not (self._index and self._index.expired) else ""

    # Keys

    def _move(self, steps: int) -> None:
        self._list.move(steps)
        self._draw()

    def do_down(self) -> None:
        self._move(1)

    def do_up(self) -> None:
        self._move(-1)

    def do_first(self) -> None:
        self._move(-len(self._list.items))

    def do_last(self) -> None:
        self._move(len(self._list.items))

    def on_list_pane_clicked(self, event: ListPane.Clicked) -> None:
        self._move(event.index - self._list.cursor)
        self.draw_bars()

    async def do_type_query(self) -> None:
        await self.start_typing()

    async def do_typed(self) -> None:
        await self._find()

    def do_submit(self) -> None:
        self.field = None
        self._query.close()
        self._draw()

    async def do_cancel(self) -> None:
        """Esc in the field leaves only the field if that would lose marks."""
        typing = self.field is not None
        self.do_submit()
        if not (typing and self._marked):
            await self.shell.show(self._back)

    async def do_narrow_turns(self) -> None:
        assert self._index
        now = self._filters

        def option(label: str, **changes: str) -> Option[dict[str, str]]:
            return Option(changes, label, "✓" * (replace(now, **changes) == now))

        def dates(text: str) -> Option[dict[str, str]]:
            since, _, until = text.partition("..")
            return Option({"since": since.strip(), "until": until.strip()}, f"dates: {text}")

        shorten = self.shell.config.places.shorten
        options = [
            option("everything", project="", agent="", since="", until=""),
            option("any date", since="", until=""),
        ]
        options += [option(label, since=span, until="") for span, label in SPANS.items()]
        options += [
            option("any agent", agent=""),
            *(option(f"agent: {each}", agent=each) for each in self._index.agents),
        ]
        options += [option("any project", project="")]
        options += [option(f"project: {shorten(each)}", project=each) for each in self._index.projects]
        placeholder = "A project, an agent, or dates such as 2026-03-01..2026-03-15"
        if changes := await self.shell.ask(Picker("Search only", options, typed=dates, placeholder=placeholder)):
            self._filters = replace(now, **changes)
            await self._find()

    @property
    def _current(self) -> Turn:
        return self._list.items[self._list.cursor]

    @property
    def _chosen(self) -> list[Turn]:
        return list(self._marked.values()) or [self._current]

    def do_mark_turn(self) -> None:
        if self._marked.pop(self._current.id, None) is None:
            self._marked[self._current.id] = self._current
        self._move(1)

    async def do_view_turn(self) -> None:
        turn = self._current
        await self.shell.ask(Conversation([Critique.of(turn, self._results.passage(turn))]))

    async def do_like_turn(self) -> None:
        turn = self._current
        known = {quote.turn for quote in self._into.evidence} if self._into else set()
        await self.find_like(self._results.passage(turn) or turn.text, known, self._into)

    async def do_propose_turns(self) -> None:
        shell, turns = self.shell, self._chosen
        with shell.busy("Wording it"):
            decision = await shell.work(shell.review.propose, turns, self._about)
        await show_outcome(shell, decision, f"Made a proposal of {count(len(turns), 'turn')}.")

    async def do_add_turns(self) -> None:
        shell, turns = self.shell, self._chosen
        several = count(len(turns), "turn")
        if into := self._into or await pick_proposal(shell, f"Add {several} to", self._about or turns[0].text):
            await show_outcome(shell, await shell.work(shell.review.add_quotes, into, turns), f"Added {several}.")

    async def do_read_again(self) -> None:
        from saidonce.core.ingest.read_again import read_again

        with self.shell.busy("Reading the logs again"):
            restored = await self.shell.work(read_again, self.shell.review)
        await self.load()
        self.shell.tell(f"Stored {count(restored, 'turn')} again." if restored else "Their logs are gone.", "quiet")
