"""Where a rule goes: its scope, kind, agents, file and section, above the diff that follows from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.content import Content

from saidonce.core.agents import NAMES as AGENTS
from saidonce.core.config import Config
from saidonce.core.errors import EXPECTED, sentence_for
from saidonce.core.labels import reach
from saidonce.core.model import Kind

from ..shell.screen import Hint
from ..widgets.diff import DiffPane
from ..widgets.pane import ListPane
from ..widgets.quotes import project_name
from ..widgets.rows import NOTHING, ink, note
from .base import Dialog
from .prompt import Option, Picker

if TYPE_CHECKING:
    from saidonce.core.memory.plan import Plan
    from saidonce.core.review import Draft


# The values that each field of the scope dialog can take, and what they are called.

KINDS: dict[Kind, str] = {
    "claude-md": "a line in an instruction file",
    "memory": "an auto-memory entry, for a fact of one project",
    "skill": "a skill: a procedure that is loaded when needed",
    "note": "a note: a topic file that agents read on demand",
}
TYPED = {"Scope": "a glob such as src/**", "File": "a path", "Section": "a new heading"}


@dataclass
class FieldValues:
    """A value is the present draft with one field changed."""

    config: Config
    first: "Draft"
    """As the dialog opened. What was typed into it stays on offer."""
    draft: "Draft"
    file: str = ""
    """Where the present draft would go."""

    def label(self, field: str, draft: "Draft") -> str:
        if field == "Scope":
            project = project_name(draft.project)
            named = {"user": "all projects", "project": f"the project {project}"}
            return named.get(draft.scope, reach(draft.scope, draft.project))
        if field == "Kind":
            return KINDS[draft.kind]
        if field == "File":
            return self.config.places.shorten(draft.file) if draft.file else "automatic"
        return draft.section or "automatic"

    def all(self, field: str, projects: Sequence[str] = ()) -> list["Draft"]:
        from saidonce.core.memory.targets import candidate_files, sections_of
        from saidonce.core.review.drafts import in_file

        draft, config = self.draft, self.config
        if field == "Scope":
            places = [("project", each) for each in (draft.project, *projects) if each] + [("user", draft.project)]
            places += [(each.scope, each.project) for each in (self.first, draft) if each.scope.startswith("path:")]
            return [replace(draft, scope=scope, project=where, file="") for scope, where in dict.fromkeys(places)]
        if field == "Kind":
            return [replace(draft, kind=kind, file="") for kind in KINDS]
        if field == "File":
            files = [draft.file, *(target.file for target in candidate_files(config, draft.project))]
            files = sorted(set(filter(None, files)), key=lambda file: (not Path(file).exists(), file))
            return [replace(draft, file=""), *(in_file(config, draft, Path(file)) for file in files)]
        sections = ["", *(sections_of(self.file) if self.file else ()), self.first.section, draft.section]
        return [replace(draft, section=section) for section in dict.fromkeys(sections)]

    def after(self, field: str, step: int) -> "Draft":
        """The value that lies this many steps from the present one."""
        values = self.all(field)
        labels, present = [self.label(field, value) for value in values], self.label(field, self.draft)
        return values[(labels.index(present) + step) % len(values)] if present in labels else values[0]

    def typed(self, field: str, text: str) -> "Draft":
        from saidonce.core.review.drafts import in_file

        draft, places = self.draft, self.config.places
        if field == "Scope":
            return replace(draft, scope=f"path:{text.removeprefix('path:')}", file="")
        if field == "File":
            return in_file(self.config, draft, Path(draft.project or places.home) / places.expand(text))
        return replace(draft, section=text)


FIELDS = ("Scope", "Kind", "Agents", "File", "Section")


class ScopeDialog(Dialog["Draft"]):
    """Answers with the changed draft. `preview` gives the plan for a draft, or raises `SaidonceError`."""

    pane: DiffPane

    def __init__(self, draft: "Draft", preview: Callable[["Draft"], "Plan"], *, verb: str = "keep") -> None:
        super().__init__("Where should it go?", wide=True)
        self.pane = DiffPane(classes="framed")
        self._values = FieldValues(self.shell.config, draft, draft)
        self._preview = preview
        self._verb = verb
        self._problem = ""
        self._agent = 0
        self._fields: ListPane[str] = ListPane(self._draw_field)
        self._fields.styles.height = len(FIELDS)
        self._fields.show(FIELDS, 0)

    @property
    def _draft(self) -> "Draft":
        return self._values.draft

    def body(self) -> ComposeResult:
        yield from (self._fields, self.pane)

    def reserved(self) -> int:
        return len(FIELDS)

    async def opened(self) -> None:
        self.pane.styles.height = 16  # a box that changed size with the diff would move the fields about
        self._take(self._draft)

    def _take(self, draft: "Draft") -> None:
        self._values.draft, self._problem = draft, ""
        try:
            plan = self._preview(draft)
            self._values.file = next((target.file for rule in plan.rules for target in rule.targets), "")
            self.pane.show_plan(plan, self.shell.config.places)
        except EXPECTED as error:
            self._problem = sentence_for(error)
            self.pane.show([note(self._problem, "bad", "✗")], title="Diff")
        self._fields.redraw()

    def _draw_field(self, field: str, width: int) -> Sequence[Content]:
        here = field == self._fields.current
        name = ink(f"{field:<9}", "" if here else "quiet")
        if field != "Agents":
            left, right = (ink("‹ ", "key"), ink(" ›", "key")) if here else (ink("  "), NOTHING)
            return [name + left + ink(self._values.label(field, self._draft), "strong" * here, one_line=True) + right]
        for number, agent in enumerate(AGENTS):
            chosen = agent in self._draft.agents
            box = ink(f"{'■' if chosen else '□'} {agent}", "good" if chosen else "quiet")
            name += ink(" ›" if here and number == self._agent else "  ", "key") + box
        return [name]

    def _typed(self, field: str, text: str) -> Option["Draft"]:
        draft = self._values.typed(field, text)
        return Option(draft, self._values.label(field, draft), "as typed")

    def _step(self, step: int) -> None:
        field = self._fields.current or ""
        if field == "Agents":
            self._agent = (self._agent + step) % len(AGENTS)
            self._fields.redraw()
            return
        self._take(self._values.after(field, step))

    def hints(self) -> Sequence[str | Hint]:
        agents = self._fields.current == "Agents"
        change = Hint("previous_value next_value", "agent" if agents else "change")
        enter = Hint("enter_value", "tick" if agents else "list or type")
        return (Hint("confirm", self._verb), Hint("down up", "field"), change, enter, "cancel")

    def decides(self, action: str) -> bool:
        return False

    def why_not(self, action: str) -> str:
        agent = AGENTS[self._agent]
        if action == "enter_value" and self._fields.current == "Agents" and self._draft.agents == (agent,):
            return "A rule needs one agent at least. Tick another first."
        return self._problem if action == "confirm" else ""

    def do_down(self) -> None:
        self._fields.move(1)

    def do_up(self) -> None:
        self._fields.move(-1)

    def do_next_pane(self) -> None:
        self._fields.show(FIELDS, (self._fields.cursor + 1) % len(FIELDS))

    def on_list_pane_clicked(self, event: ListPane.Clicked) -> None:
        self._fields.show(FIELDS, event.index)
        self.draw_bars()

    def do_next_value(self) -> None:
        self._step(1)

    def do_previous_value(self) -> None:
        self._step(-1)

    async def do_enter_value(self) -> None:
        field = self._fields.current or ""
        if field == "Agents":
            ticked = {*self._draft.agents} ^ {AGENTS[self._agent]}
            self._take(replace(self._draft, agents=tuple(agent for agent in AGENTS if agent in ticked), file=""))
            return
        values = self._values.all(field, await self.shell.work(self.shell.review.projects) if field == "Scope" else ())
        picker = Picker(
            field,
            [Option(value, self._values.label(field, value)) for value in values],
            current=self._draft,
            typed=partial(self._typed, field) if field in TYPED else None,
            placeholder=f"Narrow the list, or type {TYPED[field]}" if field in TYPED else "",
        )
        if draft := await self.shell.ask(picker):
            self._take(draft)

    def do_confirm(self) -> None:
        self.finish(self._draft)
