"""The Review screen: the queue, the open proposal's quotes and diff, and the gate, where a wording is chosen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from saidonce.core.model import Choice, Proposal
from saidonce.core.proposals.actions import ACTIONS
from saidonce.core.proposals.previews import is_preview
from saidonce.core.proposals.queue import OFFLINE

from ...dialogs.base import Reader
from ...dialogs.conversation import Conversation
from ...dialogs.prompt import Prompt
from ...dialogs.scope import ScopeDialog
from ...flows import editor, reword
from ...flows.ready import accept_ready
from ...shell import keys
from ...shell.app import Shell
from ...shell.screen import NARROW, Hint, MainScreen
from ...widgets.field import FilterBar
from ...widgets.gate import Gate
from ...widgets.pane import ListPane, Pane, entitle
from ...widgets.rows import Row, note
from . import render
from .cursor import QueueCursor
from .preview import Preview
from .render import CHOICES, choices_of, empty_rows

if TYPE_CHECKING:
    from saidonce.core.memory.plan import Plan
    from saidonce.core.review import Draft, Entry


CHOOSING = {f"choose_{name}": choice for choice, name in CHOICES.items()}
ON_A_PROPOSAL = frozenset(
    {
        *CHOOSING,
        "accept",
        "write_own",
        "skip",
        "reject",
        "rewrite",
        "open_editor",
        "reword",
        "scope",
        "conversation",
        "figures",
        "review_check",
        "review_exception",
    }
)


def why_not_on(shell: Shell, entry: "Entry | None", action: str) -> str:
    """Why an action cannot be taken on the open proposal; empty if it can."""
    if entry is None:
        return "No proposal is open."
    proposal, rewrite = entry.proposal, shell.keymap.press(rewrite="rewrite it here")
    if action in CHOOSING and CHOOSING[action] not in choices_of(proposal):
        return f"This proposal has no such wording. {rewrite}"
    if action == "conversation" and not proposal.evidence:
        return "This proposal does not come from a conversation."
    if action in ("scope", "reword") and not ACTIONS[proposal.action].writes_rule:
        return "This proposal adds no rule to place or to word."
    if action == "review_check" and not ACTIONS[proposal.action].takes_check:
        return "This proposal adds no rule to check."
    if action == "review_exception" and not proposal.check:
        return f"This proposal has no check. {shell.keymap.press(review_check='write one')}"
    if action == "reword":
        return reword.why_no_wording(shell, proposal)
    if action == "open_editor" and not editor.editor_command():
        return f"Set $VISUAL or $EDITOR to use your editor. {rewrite}"
    return ""


class ReviewScreen(MainScreen):
    PLACE = "Review"
    BY_PROJECT = True

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.add_class("-empty")
        self.cursor = QueueCursor()
        self.wanted = ""
        """A proposal to open at the next load."""
        self._drafts: dict[str, Draft] = {}
        self._drawn: Entry | None = None
        self._before_typing: Draft | None = None
        self._verdicts = 0
        self._project = ""
        self._plan: Plan | None = None
        self._queue: ListPane[Entry] = ListPane(self._queue_lines, 2, id="queue", classes="framed")
        self._case = Pane(id="critique", classes="framed")
        self._diff = Preview(shell, self._draw_caption)
        self._gate = Gate()
        self._empty = Pane(id="empty", classes="framed")
        self._filter = FilterBar("words of a rule or a quote, a project, `ready` or `preview`")

    def body(self) -> ComposeResult:
        yield Container(self._queue, self._case, self._diff, id="panes")
        yield from (self._gate, self._empty, self._filter)

    @property
    def proposal(self) -> Proposal:
        assert self.cursor.open
        return self.cursor.open.proposal

    @property
    def draft(self) -> "Draft":
        """What Enter would accept. A changed one is kept while the reviewer looks at other proposals."""
        return self._drafts.get(self.proposal.id) or self.shell.review.draft(self.proposal)

    # Drawing

    async def load(self) -> None:
        verdicts = self._verdicts
        entries, pending, self.cursor.elsewhere = await self.shell.work(self._read_queue)
        if verdicts != self._verdicts:
            return  # out of date already, and that verdict brings another load
        if self._project != self.shell.project:
            self._project = self.shell.project
            self.cursor.restart()
        self._follow_wanted(entries.get(self.wanted))
        change = self._follow_open(entries, pending) if not self.field else ""
        self.cursor.update(pending, self.wanted)
        self.wanted = ""
        if not self.cursor.query and not self.field:
            self._filter.close(clear=True)
        self._draw()
        if change and self.is_active and self.shell.idle:
            self.must_be_seen(keys.GLANCE)
            self.shell.tell(change, "warning")

    def _read_queue(self) -> tuple[dict[str, "Entry"], list["Entry"], int]:
        """Every proposal by its id, those that wait in the project in view, and how many wait elsewhere."""
        from saidonce.core.visits import concerns

        review, project = self.shell.review, self.shell.project
        entries = {entry.proposal.id: entry for entry in review.entries()}
        waiting = [entry for entry in entries.values() if entry.state == "pending"]
        worked_on = (each for each in self.cursor.entries if each.proposal.id in self._drafts.keys() - entries.keys())
        # Such a preview stays though a model has overruled it, unless its words were forgotten.
        waiting += (
            each
            for each in worked_on
            if is_preview(each.proposal) and all(review.turn(critique.turn) for critique in each.proposal.evidence)
        )
        opened = self.cursor.open if project == self._project else None
        asked_for = self.wanted or (opened.proposal.id if opened else "")
        pending = [each for each in waiting if each.proposal.id == asked_for or concerns(each.proposal, project)]
        return entries, pending, len(waiting) - len(pending)

    def _follow_open(self, entries: dict[str, "Entry"], pending: Sequence["Entry"]) -> str:
        """Close the open proposal if it was decided elsewhere, or is a preview that a model has overruled. Says which.

        Any other change leaves it as the reviewer sees it, and that is what Enter accepts.
        """
        if (opened := self.cursor.open) is None:
            return ""
        proposal, now = opened.proposal, entries.get(opened.proposal.id)
        if now and now.state != "pending" and self.is_active:
            self.cursor.remove(proposal.id)
            return "The proposal that was open has been decided elsewhere."
        if self.wanted or not is_preview(proposal) or proposal.id in self._drafts:
            return ""
        return self.cursor.replace_preview(now, pending, model_on=self.shell.config.distiller != OFFLINE)

    def _follow_wanted(self, wanted: "Entry | None") -> None:
        """The reviewer has just changed the wanted proposal. It may be gone, or no longer fit its draft."""
        if wanted is None or wanted.state != "pending":
            self.cursor.remove(self.wanted)
            return
        new = wanted.proposal
        old = next((each.proposal for each in self.cursor.entries if each.proposal.id == new.id), None)
        if old and (draft := self._drafts.get(old.id)):
            own_words = draft.choice is None or draft.text != old.wordings[draft.choice]
            reworded = old.wordings != new.wordings and not own_words
            if reworded or (old.subjects, old.scope, old.project) != (new.subjects, new.scope, new.project):
                self.discard_draft(old.id)

    def discard_draft(self, proposal: str) -> None:
        self._drafts.pop(proposal, None)

    def _draw(self) -> None:
        cursor, entry = self.cursor, self.cursor.open
        self.set_class(entry is None, "-empty")
        self._queue.show(cursor.shown, cursor.index)
        entitle(self._queue, f"Queue: {len(cursor.shown):,} of {len(cursor.entries):,}" if cursor.query else "Queue")
        if entry is not self._drawn:
            self._drawn = entry
            self.must_be_seen()
            self._draw_case()
        if entry:
            self._draw_draft()

    def _draw_case(self) -> None:
        if entry := self.cursor.open:
            compact = self.app.size.width < NARROW and self.app.size.height < 40
            rows = render.case_rows(entry, self.shell.config.places, compact=compact)
            self._case.show(rows, title=render.case_title(entry), caption=render.case_caption(entry))

    def _draw_draft(self) -> None:
        assert self.cursor.open
        draft = self.draft
        rows, chosen = render.gate_rows(self.cursor.open, draft, self.shell.keymap, typing=self._typing)
        if self.proposal.check and not self._typing:
            rows += self._check_rows()
        self._gate.pane.show(
            rows, title="Gate", caption=render.gate_caption(draft, self.proposal, self._plan), reveal=chosen
        )
        self._diff.follow(partial(self.shell.review.preview, self.proposal, draft) if draft.text else None)

    def _check_rows(self) -> list[Row]:
        from saidonce.core.review.checking import tally

        from ...widgets.checks import gate_check_rows

        found, most = tally(self.shell.review, self.proposal), 1 if self.app.size.height < 30 else 3
        return gate_check_rows(found, self.shell.keymap, render.GATE_MARGIN, most) if found else []

    def _queue_lines(self, entry: "Entry", width: int) -> Sequence[Content]:
        opened, name = self.cursor.open, entry.proposal.id
        entry = opened if opened and opened.proposal.id == name else entry
        text = self._drafts[name].text if name in self._drafts else entry.proposal.wordings[entry.proposal.suggested]
        return render.queue_lines(entry, width, arrived=name in self.cursor.arrivals, text=text)

    def _draw_caption(self, plan: "Plan | None") -> None:
        self._plan = plan
        if self.cursor.open:
            self._gate.pane.set_caption(render.gate_caption(self.draft, self.proposal, plan))

    def draw_bars(self) -> None:
        super().draw_bars()
        if self.cursor.open is None:
            self._empty.update(empty_rows(self.shell, self.cursor))

    def on_resize(self) -> None:
        self.call_after_refresh(self.shell.attempt, self._fit)

    def _fit(self) -> None:
        if self.cursor.open:
            self._draw_case()
            self._draw_draft()

    def position(self) -> str:
        arrivals = f" +{len(self.cursor.arrivals)}" if self.cursor.arrivals else ""
        return f"{self.cursor.index + 1:,}/{len(self.cursor.shown):,}{arrivals}" if self.cursor.open else ""

    def panes(self) -> Sequence[Pane]:
        return (self._case, self._diff, self._gate.pane) if self.cursor.open else (self._empty,)

    def hints(self) -> Sequence[str | Hint]:
        if self._typing:
            return (Hint("submit", "accept", "enter"), Hint("next_pane", "keep, decide later", "tab"), "cancel")
        if self.field:
            return (Hint("submit", "keep the filter", "enter"), Hint("down", "move", "↑/↓"), Hint("cancel", "clear"))
        project = [Hint("switch_project", "all projects")] if self.shell.project else []
        if self.cursor.open is None:
            return ("write", "undo", *project, "show_search", "use_model", "audit", "palette", "help", "quit")
        proposal = self.proposal
        fitting = {
            "not_that_rule": proposal.subjects and ACTIONS[proposal.action].is_lesson,
            "review_check": proposal.check,
        }
        first: tuple[str, ...] = (
            "accept",
            "rewrite",
            "scope",
            "reject",
            "quotes",
            *(name for name, fits in fitting.items() if fits),
        )
        then: tuple[str | Hint, ...] = (
            "undo",
            "write",
            Hint("down up"),
            *project,
            "join",
            "show_search",
            "conversation",
            "figures",
            "filter",
        )
        return (*first, *then, "reword", "renew", "use_model", "page_down", "open_editor", "palette", "help", "quit")

    def why_not(self, action: str) -> str:
        entry = self.cursor.open
        if action == "accept_ready" and not any(each.ready for each in self.cursor.shown):
            return "No proposal is ready. One is ready once it has been said firmly three times."
        if action == "filter" and not self.cursor.entries:
            return "The queue is empty, so there is nothing to filter."
        return why_not_on(self.shell, entry, action) if action in ON_A_PROPOSAL else ""

    def decides(self, action: str) -> bool:
        return super().decides(action) or (action == "submit" and self._typing)

    # Moving

    def _go_to(self, index: int) -> None:
        if not self._typing:
            self.cursor.go_to(index)
            self._draw()

    async def _step(self, steps: int, direction: str) -> None:
        if self.field and self._typing:
            await self.field.run_action(f"cursor_{direction}")
        self._go_to(self.cursor.index + steps)

    async def do_down(self) -> None:
        await self._step(1, "down")

    async def do_up(self) -> None:
        await self._step(-1, "up")

    def do_first(self) -> None:
        self._go_to(0)

    def do_last(self) -> None:
        self._go_to(len(self.cursor.shown))

    async def on_list_pane_clicked(self, event: ListPane.Clicked) -> None:
        if self.shell.idle:
            await self.shell.attempt(partial(self._go_to, event.index))
            self.draw_bars()

    async def do_filter(self) -> None:
        self.field = await self._filter.open()

    async def do_figures(self) -> None:
        assert self.cursor.open
        await self.shell.ask(Reader("Figures", render.figure_rows(self.cursor.open)))

    async def do_conversation(self) -> None:
        await self.shell.ask(Conversation(self.proposal.evidence[::-1]))

    # Wording and placing

    def _revise(self, draft: "Draft") -> None:
        self._drafts[self.proposal.id] = draft
        self._queue.redraw()
        self._draw_draft()

    def _choose(self, choice: Choice) -> None:
        self._revise(replace(self.draft, text=self.proposal.wordings[choice], choice=choice))

    def do_choose_narrow(self) -> None:
        self._choose("a")

    def do_choose_broad(self) -> None:
        self._choose("b")

    def do_choose_meta(self) -> None:
        self._choose("c")

    @property
    def _typing(self) -> bool:
        return self._before_typing is not None

    @property
    def _offered(self) -> bool:
        return self.draft.choice is not None and self.draft.text == self.proposal.wordings[self.draft.choice]

    @property
    def _editable(self) -> str:
        """To rewrite what an agent wrote is to edit its whole file."""
        change = self.proposal.change
        return (change.after or change.before or "").rstrip() if change and self._offered else self.draft.text

    async def _type(self, text: str, choice: Choice | None) -> None:
        self._before_typing = self.draft
        margin = render.gate_margin(self.shell.keymap.key("write_own"), "my own", chosen=True)
        lines = self.proposal.change is not None or self.draft.kind == "skill"
        self.field = await self._gate.open(margin, text, multiline=lines)
        self._revise(replace(self.draft, text=self.field.value, choice=choice))

    async def _stop_typing(self, *, keep: bool) -> None:
        draft = self.draft if keep and self.draft.text else self._before_typing
        self.field = self._before_typing = None
        await self._gate.close()
        self._revise(draft or self.draft)

    async def do_write_own(self) -> None:
        await (self._type("", None) if self._offered else self.do_rewrite())

    async def do_rewrite(self) -> None:
        await self._type(self._editable, self.draft.choice)

    def do_open_editor(self) -> None:
        given = self._editable
        try:
            text = editor.edit_outside(self.shell, given).strip()
        finally:
            self.must_be_seen()  # keys that were meant for the editor decide nothing here
        if text and text != given.strip():
            self._revise(replace(self.draft, text=text))
        else:
            self.shell.tell("The wording is as it was.", "quiet")

    async def do_reword(self) -> None:
        if text := await reword.ask_for_wording(self.shell, self.proposal, self.draft.text):
            self._revise(replace(self.draft, text=text))

    async def do_scope(self) -> None:
        proposal, review = self.proposal, self.shell.review
        if draft := await self.shell.ask(ScopeDialog(self.draft, lambda each: review.preview(proposal, each))):
            self._revise(draft)

    async def do_review_check(self) -> None:
        from ...flows.checks import change_check

        await change_check(self.shell, self.proposal, hits_first=True)

    do_review_exception = do_review_check

    def do_typed(self) -> None:
        if self.field and self._typing:
            self._revise(replace(self.draft, text=self.field.value))
        elif self._filter.value != self.cursor.query:
            self.cursor.filter(self._filter.value)
            self._draw()

    async def do_submit(self) -> None:
        if self._typing:
            await self.do_accept()
        else:
            self.field = None
            self._filter.close()
            self.must_be_seen()

    async def do_next_pane(self) -> None:  # type: ignore[override]
        if self._typing:
            await self._stop_typing(keep=True)
        else:
            super().do_next_pane()

    async def do_cancel(self) -> None:
        if self._typing:
            await self._stop_typing(keep=False)
        else:
            self.field = None
            self._filter.close(clear=True)
            self.do_typed()

    # Verdicts

    async def do_accept(self) -> None:
        proposal = self.proposal
        await self.shell.work(self.shell.review.accept, proposal, self.draft)
        if self._typing:
            await self._stop_typing(keep=True)
        self._move_on(proposal, "Accepted.", write="write it")

    async def do_skip(self) -> None:
        proposal = self.proposal
        await self.shell.work(self.shell.review.skip, proposal)
        self._move_on(proposal, "Skipped until its evidence doubles.")

    async def do_reject(self) -> None:
        proposal = self.proposal
        placeholder = "What is wrong with it? Optional; a model learns from it"
        prompt = Prompt("Reject", [note(self.draft.text)], verb="reject", placeholder=placeholder, optional=True)
        if (reason := await self.shell.ask(prompt)) is not None:
            await self.shell.work(self.shell.review.reject, proposal, reason)
            self._move_on(proposal, "Rejected until its evidence doubles.")

    async def do_accept_ready(self) -> None:
        await accept_ready(self.shell, [entry.proposal for entry in self.cursor.shown if entry.ready])

    def _move_on(self, proposal: Proposal, outcome: str, **next_steps: str) -> None:
        self._verdicts += 1
        self.cursor.remove(proposal.id)
        self._draw()
        self.shell.tell(f"{outcome} {self.shell.keymap.press(**next_steps, undo='undo')}")
        self.shell.look_soon()
