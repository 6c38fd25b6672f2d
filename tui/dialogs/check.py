"""The form in which a check is written, and the list of its past hits."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, get_args

from textual import events
from textual.app import ComposeResult
from textual.content import Content

from saidonce.core.check_language import LISTS, describe, validated
from saidonce.core.checks.results import Hit, Tally, exception_for, is_excepted
from saidonce.core.errors import InputError
from saidonce.core.labels import count
from saidonce.core.model import Check, CheckAction

from ..shell.screen import Hint
from ..widgets.checks import hit_call, hit_source, tally_label
from ..widgets.pane import ListPane
from ..widgets.rows import BLANK, Row, excerpt, ink, note
from .base import Dialog
from .prompt import Prompt

REMOVE = Check()
"""The form's answer when the check is to come off."""
FIELDS = {
    "run": ("Runs", "commands, such as: npm, git push --force"),
    "edit": ("Or edits", "globs from the root, such as: gen/**, *.lock"),
    "exceptions": ("Except", "commands or globs that are allowed"),
    "branch": ("On branch", "such as: main, release/*"),
    "matches": ("Text has", "a regex on the commit message or the added text"),
    "lacks": ("Text lacks", "a regex that the message or the text must have"),
    "needs": ("Without", "commands, one of which must come first"),
    "after": ("After edits", "globs whose edit calls for that command"),
    "action": ("Action", ""),
}
_ACTIONS = {"count": "count: only keep score", "remind": "remind the agent", "block": "block the call"}


class CheckForm(Dialog[Check]):
    """Answers with a valid check. `suggest` asks the model, and gives None if it has none."""

    PLACE = "Check form"

    def __init__(self, text: str, check: Check | None, suggest: Callable[[], Awaitable[Check | None]]) -> None:
        super().__init__("A check for this rule")
        self._text = text
        self._check = check or Check()
        self._had_one = check is not None
        self._suggest = suggest
        self._problem = ""
        self._fields: ListPane[str] = ListPane(self._draw_field)
        self._fields.styles.height = len(FIELDS)
        self._fields.show(list(FIELDS), 0)

    def body(self) -> ComposeResult:
        yield from (self._fields, self.pane)

    def reserved(self) -> int:
        return len(FIELDS)

    async def opened(self) -> None:
        self._take(self._check)

    def _take(self, check: Check) -> None:
        self._check, self._problem = check, ""
        try:
            reading = note(f"{describe(validated(check))}.", "good")
        except InputError as error:
            self._problem = str(error)
            start = note("Start with a command that the agent runs, or files that it edits.", "quiet")
            reading = start if check == Check() else note(self._problem, "bad", "✗")
        self.pane.show([BLANK, note(excerpt(self._text, 200), "strong"), reading])
        self._fields.redraw()

    def _value(self, name: str) -> str:
        value = getattr(self._check, name)
        return ", ".join(value) if name in LISTS else str(value)

    def _draw_field(self, name: str, width: int) -> Sequence[Content]:
        label, example = FIELDS[name]
        start = ink(f"{label:<13}", "" if name == self._fields.current else "quiet")
        if name == "action":
            return [start + ink("‹ ", "key") + ink(_ACTIONS[self._check.action]) + ink(" ›", "key")]
        return [
            start + (ink(value, "strong", one_line=True) if (value := self._value(name)) else ink(example, "faint"))
        ]

    def hints(self) -> Sequence[str | Hint]:
        change = Hint("previous_value next_value") if self._fields.current == "action" else Hint("enter_value", "type")
        remove = ["remove_check"] * self._had_one
        return (Hint("confirm", "past hits"), change, Hint("down up", "field"), "suggest_check", *remove, "cancel")

    def decides(self, action: str) -> bool:
        return action == "remove_check"

    def why_not(self, action: str) -> str:
        if action == "suggest_check" and self.shell.config.distiller == "offline":
            return "A suggestion needs a model, and none has been chosen."
        if action == "remove_check" and not self._had_one:
            return "There is no check to take off."
        return self._problem if action == "confirm" else ""

    def do_down(self) -> None:
        self._fields.move(1)

    def do_up(self) -> None:
        self._fields.move(-1)

    def on_list_pane_clicked(self, event: ListPane.Clicked) -> None:
        self._fields.show(self._fields.items, event.index)
        self.draw_bars()

    def do_next_value(self, step: int = 1) -> None:
        if self._fields.current == "action":
            actions = get_args(CheckAction)
            self._take(replace(self._check, action=actions[(actions.index(self._check.action) + step) % len(actions)]))

    def do_previous_value(self) -> None:
        self.do_next_value(-1)

    async def do_enter_value(self) -> None:
        name = self._fields.current or ""
        if name == "action":
            self.do_next_value()
            return
        label, example = FIELDS[name]
        typed = await self.shell.ask(
            Prompt(label, verb="keep", text=self._value(name), placeholder=example, optional=True)
        )
        if typed is not None:
            parts = (part.strip() for part in re.split(r",(?![^{]*})", typed))  # not the comma of `*.{ts,tsx}`
            value: Any = tuple(filter(None, parts)) if name in LISTS else typed
            self._take(replace(self._check, **{name: value}))

    async def do_suggest_check(self) -> None:
        if check := await self._suggest():
            self._take(check)

    def do_remove_check(self) -> None:
        self.finish(REMOVE)

    def do_confirm(self) -> None:
        self.finish(validated(self._check))


class HitsDialog(Dialog[bool]):
    """Answers True to keep `tally.check`, and False to go to the form. `judge` gives the tally of a changed check."""

    PLACE = "Hits"

    def __init__(self, tally: Tally, judge: Callable[[Check], Awaitable[Tally]]) -> None:
        super().__init__("Past hits", wide=True)
        self.tally = tally
        self._judge = judge
        self._hits: ListPane[Hit] = ListPane(lambda hit, width: (hit_call(hit), "  " + hit_source(hit)), 2)

    def body(self) -> ComposeResult:
        yield from (self.pane, self._hits)

    def on_resize(self, event: events.Resize) -> None:
        self._hits.styles.height = max(min(2 * len(self.tally.hits), (event.size.height - 14) // 2 * 2), 2)

    async def opened(self) -> None:
        tally = self.tally
        hits = ink(f" · {count(len(tally.hits), 'hit')}", "quiet")
        rows = [note(excerpt(tally.text, 200), "strong"), note(f"{describe(tally.check)}.")]
        self.pane.show([*rows, Row(tally_label(tally) + hits), BLANK])
        self._hits.show(tally.hits[::-1], self._hits.cursor)

    def hints(self) -> Sequence[str | Hint]:
        keep = Hint("confirm", "keep the check")
        return (keep, "add_exception", Hint("enter_value", "change it"), Hint("down up"), "cancel")

    def why_not(self, action: str) -> str:
        return "There is no hit." if action == "add_exception" and not self._hits.current else ""

    def do_down(self) -> None:
        self._hits.move(1)

    def do_up(self) -> None:
        self._hits.move(-1)

    def do_page_down(self) -> None:
        self._hits.move(self._hits.page)

    def do_page_up(self) -> None:
        self._hits.move(-self._hits.page)

    def on_list_pane_clicked(self, event: ListPane.Clicked) -> None:
        self._hits.show(self._hits.items, event.index)

    async def do_add_exception(self) -> None:
        hit, check = self._hits.current, self.tally.check
        assert hit
        if check.needs:  # its false hits are those where something else did the job
            rows = [Row(hit_call(hit)), note(hit.reason, "quiet")]
            typed = await self.shell.ask(Prompt("Which other command does that job?", rows, verb="allow it"))
            changed = replace(check, needs=(*check.needs, typed or ""))
        else:
            prompt = Prompt("Let through", verb="allow it", text=exception_for(check, hit), preview=self._let_through)
            typed = await self.shell.ask(prompt)
            changed = replace(check, exceptions=(*check.exceptions, typed or ""))
        if typed:
            self.tally = await self._judge(validated(changed))
            await self.opened()

    async def _let_through(self, pattern: str) -> list[Row]:
        check, hits = validated(replace(self.tally.check, exceptions=(pattern,))), self.tally.hits
        gone = await self.shell.work(lambda: [hit for hit in hits if is_excepted(check, hit)])
        return [
            note(f"This lets {len(gone):,} of {count(len(hits), 'hit')} through."),
            *(Row(hit_call(each)) for each in gone[-5:]),
        ]

    def do_enter_value(self) -> None:
        self.finish(False)

    def do_confirm(self) -> None:
        self.finish(True)
