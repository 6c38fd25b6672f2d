"""The sessions of all agents, and one of them as it goes on."""

from collections.abc import Sequence
from functools import lru_cache

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from saidonce.core import clock
from saidonce.core.agents.registry import AGENTS
from saidonce.core.labels import SIGNALS, count
from saidonce.core.watch.live import Live, LiveLine, LiveSession, LiveView

from ..shell.screen import Hint, MainScreen
from ..shell.status import searched_rows
from ..widgets.pane import ListPane, Pane
from ..widgets.quotes import MARGIN, project_name, said, within
from ..widgets.rows import BLANK, Row, day, excerpt, ink, joined, note, spread

POLL = 0.2
AGENT_WORDS = 400


class LiveScreen(MainScreen):
    PLACE = "Live"

    def __init__(self) -> None:
        super().__init__()
        self._live = Live.of(self.shell.review)
        self._view = LiveView(sessions=(), current=None, following=True, lines=())
        self._held = ""
        """The turn that the user has moved to. Without one, the mark is on the newest."""
        self._sessions: ListPane[LiveSession] = ListPane(_session_lines, 2, id="sessions", classes="framed")
        self._sessions.border_title = "Sessions"
        self._events = Pane(id="events", classes="framed")

    def body(self) -> ComposeResult:
        yield Container(self._sessions, self._events, id="panes")

    def on_mount(self) -> None:
        self.set_interval(POLL, self._poll)

    async def _poll(self) -> None:
        if self.is_active and self.shell.idle:
            await self.shell.attempt(self.load)

    async def load(self) -> None:
        view = await self.shell.work(self._live.poll)
        if view:
            moved = _id_of(view.current) != _id_of(self._view.current)
            self._view, self._held = view, "" if moved else self._held
            self._draw(jump=moved or (not self._held and self._events.at_end))
            self.draw_bars()

    @property
    def _turns(self) -> list[LiveLine]:
        return [line for line in self._view.lines if line.turn]

    @property
    def _marked(self) -> LiveLine | None:
        turns = self._turns
        return next((line for line in turns if line.turn == self._held), turns[-1] if turns else None)

    def _draw(self, *, jump: bool) -> None:
        view, marked = self._view, self._marked
        self._sessions.show(view.sessions, view.sessions.index(view.current) if view.current else 0)
        if view.current is None:
            return
        rows: list[Row] = []
        held = None
        for line in view.lines:
            start = len(rows)
            rows += _line_rows(line, view.current.agent, view.current.project, line is marked)
            held = range(start, len(rows)) if line is marked and self._held else held
        session = view.current
        title = joined([f"{project_name(session.project)} {session.id[-4:]}", _agent_title(session.agent)]).plain
        caption = "following the most recent" if view.following else "held on this session"
        rows = rows or [note("This session's log is empty or gone.", "quiet")]
        if jump:
            self._events.show(rows, title=title, caption=caption, reveal=held or len(rows) - 1)
        else:
            self._events.update(rows, title=title, caption=caption)

    def draw_bars(self) -> None:
        super().draw_bars()
        self._sessions.display = bool(self._view.sessions)
        if not self._view.sessions:
            rows = [note("No session yet.", "heading"), BLANK]
            rows += [note("Start a coding agent. Your turns appear here as they are typed."), BLANK]
            self._events.update(
                [*rows, *searched_rows(self.shell.status.report, self.shell.config.places)], title="Live"
            )

    def position(self) -> str:
        return f"{sum(session.running for session in self._view.sessions)} running"

    def panes(self) -> Sequence[Pane]:
        return (self._events,)

    def hints(self) -> Sequence[str | Hint]:
        propose = Hint("propose", "review it") if self._marked and self._marked.proposal else "propose"
        moves = (Hint("down up", "turn"), Hint("previous_session next_session"))
        return (propose, *moves, "follow", Hint("page_up page_down"), "palette", "help", "quit")

    def why_not(self, action: str) -> str:
        if action == "propose" and not self._marked:
            return "No turn of yours is on screen."
        if action in ("next_session", "previous_session") and len(self._view.sessions) < 2:
            return "There is no other session."
        return ""

    def _hold(self, index: int) -> None:
        if turns := self._turns:
            self._held = turns[max(0, min(index, len(turns) - 1))].turn
            self._live.pick(_id_of(self._view.current))
            self._draw(jump=True)

    def do_up(self) -> None:
        if marked := self._marked:
            self._hold(self._turns.index(marked) - 1)

    def do_down(self) -> None:
        if (marked := self._marked) and marked is not self._turns[-1]:
            self._hold(self._turns.index(marked) + 1)
        else:
            self.do_last()

    def do_first(self) -> None:
        self._hold(0)

    def do_last(self) -> None:
        self._held = ""
        self._draw(jump=True)

    async def _pick(self, index: int) -> None:
        self._live.pick(self._view.sessions[index % len(self._view.sessions)].id)
        await self.load()

    async def do_next_session(self) -> None:
        await self._pick(self._sessions.cursor + 1)

    async def do_previous_session(self) -> None:
        await self._pick(self._sessions.cursor - 1)

    def on_list_pane_clicked(self, event: ListPane.Clicked) -> None:
        self._live.pick(self._view.sessions[event.index].id)

    async def do_follow(self) -> None:
        self._live.pick(None)
        await self.load()
        self.do_last()

    async def do_propose(self) -> None:
        line = self._marked
        assert line
        if not line.proposal:
            with self.shell.busy("Wording it"):
                await self.shell.work(self._live.propose, line)
            await self.shell.changed()
            self.shell.tell(f"It is a proposal now. {self.shell.keymap.press(propose='open it in Review')}")
        elif (state := (await self.shell.work(self.shell.review.entry, line.proposal)).state) == "pending":
            await self.shell.show_proposal(line.proposal)
        else:
            self.shell.tell(f"This turn backs a proposal that you {state}.", "quiet")


def _agent_title(name: str) -> str:
    return AGENTS[name].title if name in AGENTS else name


def _id_of(session: LiveSession | None) -> str | None:
    return session.id if session else None


def _session_lines(session: LiveSession, width: int) -> Sequence[Content]:
    mark = ink("● ", "good") if session.running else ink("○ ", "faint")
    name = ink(project_name(session.project) or "no project", one_line=True) + ink(f" {session.id[-4:]}", "faint")
    today = day(session.active) == day(clock.now())
    when = f"{clock.parse(session.active).astimezone():%H:%M}" if today else day(session.active)
    facts = joined(
        [ink("running" * session.running, "good"), _agent_title(session.agent), count(session.turns, "turn")], "faint"
    )
    return spread(mark + name, ink(f" {when}", "quiet"), width), "  " + facts


@lru_cache(maxsize=1024)
def _line_rows(line: LiveLine, agent: str, project: str, marked: bool) -> tuple[Row, ...]:
    """Cached, because a row remembers how it wraps."""
    if line.role == "human":
        row = said("evaluator" if agent == "learn" else "human", line.text, line.quote)  # a judge speaks in its runs
    else:
        row = said(line.role, excerpt(within(project, line.text), AGENT_WORDS))
    fill = "cursor" * marked
    rows = [Row(row.body, ink("▸ " if marked else "  ", "key") + row.margin, fill=fill)]
    if line.signal:
        outcome = (
            ink(SIGNALS.get(line.signal, line.signal), "warning")
            + ink(" → ", "faint")
            + ink(line.joined, "good", one_line=True)
        )
        rows.append(Row(outcome, ink("◆ ".rjust(MARGIN + 4), "warning"), fill=fill))
    rows += [
        Row(ink(f"broke: {each}", "bad", one_line=True), ink("✗ ".rjust(MARGIN + 4), "bad")) for each in line.broke
    ]
    return (BLANK, *rows, BLANK) if line.role == "human" else tuple(rows)
