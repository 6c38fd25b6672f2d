"""GitHub Copilot CLI."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from ..config import Config, Places
from ..logs.calls import NamedToolCalls, Outcome
from ..logs.jsonl import Record, as_text, at, records_at, text_at, texts_at, time_at
from ..logs.reader import Detail, Reader
from ..logs.tags import leading_tag, strip_elements
from ..markdown import front_matter
from ..markdown_files import find_files, imported_files
from ..model import Turn
from .base import Agent
from .instructions import Instructions, PlannedFile, RuleFolder

_INJECTED = frozenset({"skill-context", "reminder", "current_datetime"})
_SCRIPTED = "You are running in non-interactive mode"
_REFUSED = "The user rejected this tool call."
_TYPED_ANSWER = "User responded: "
_EXIT_CODE = re.compile(r"with exit code (-?\d{1,9})>\s*$")
_SIDE_FILES = re.compile(r"/session-state/[^/]+/(?!events\.jsonl$).|/rewind-(?:file-)?snapshots/$|/session-store\.db$")


class CopilotInstructions(Instructions):
    """It reads its own files under .github, and those of other agents too."""

    folder = ".github"
    names = (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md")
    rule_folder = RuleFolder(".github/instructions", ".instructions.md", "copilot-path")

    def is_written_for(self, places: Places, file: Path) -> bool:
        return ".github" in file.parts or file.name == "copilot-instructions.md"

    def files_in(self, places: Places, folder: Path) -> list[Path]:
        return [
            *self.project_files(places, folder),
            folder / "GEMINI.md",
            *find_files(folder / ".claude/rules", "**/*.md"),
        ]

    def imports(self, places: Places, file: Path, folder: Path | None) -> list[Path]:
        return imported_files(places, file)

    def user_files(self, places: Places) -> list[Path]:
        return [_home(places) / "copilot-instructions.md"]

    def warnings(self, config: Config, planned: PlannedFile) -> Iterator[str]:
        if planned.form == "copilot-path" and not front_matter.values(planned.text, "applyTo"):
            yield "Copilot does not load this file by itself: it has no applyTo."


def _is_subagents(event: Record) -> bool:
    return bool(event.get("agentId") or at(event, "data", "parentToolCallId"))


def _folder_in(event: Record) -> str:
    """The working folder, if this event names it."""
    if not text_at(event, "type").startswith("session."):
        return ""
    return text_at(event, "data", "context", "cwd") or text_at(event, "data", "cwd")


class CopilotCalls(NamedToolCalls):
    runs: ClassVar[tuple[str, ...]] = ("bash", "powershell")
    edits = ("create", "edit", "str_replace", "str_replace_editor")
    delegates = ("task",)

    def take(self, record: Record) -> None:
        kind, data, time = record.get("type"), record.get("data"), time_at(record, "timestamp")
        self.subagent = _is_subagents(record)
        if kind == "session.start":
            self.session = text_at(data, "sessionId")
        if folder := _folder_in(record):
            self.folder, self.branch = folder, text_at(data, "context", "branch") or text_at(data, "branch")
        if kind == "assistant.message":
            for call in records_at(data, "toolRequests"):
                self.used(text_at(call, "toolCallId"), time, text_at(call, "name"), call.get("arguments"))
        elif kind == "tool.execution_complete":
            output = text_at(data, "result", "content") or text_at(data, "error", "message")
            self.ended(text_at(data, "toolCallId"), _outcome(data, output), output)


def _outcome(result: object, output: str) -> Outcome:
    """`success` says only that the tool ran, so a command's exit code decides."""
    if at(result, "success") is False:
        return "denied" if at(result, "error", "code") in ("denied", "rejected") else "failed"
    code = at(result, "shellExecution", "exitCode")
    if code is None and (printed := _EXIT_CODE.search(output[-80:])):
        code = int(printed[1])
    return "failed" if code else "ok" if code == 0 or not output.startswith("<command") else ""


class CopilotReader(Reader):
    """`events.jsonl`."""

    format = "copilot"
    agent = "copilot"
    call_reader = CopilotCalls

    def __init__(self, path: Path, detail: Detail = "turns") -> None:
        super().__init__(path, detail)
        self._scripted = False
        self._starting = True
        """The system prompt, which says how the agent was run, may follow the first message of a start or a resume."""
        self._first: Turn | None = None
        self._passed_over: Record | None = None
        self._hook_reasons: set[str] = set()
        self._answered_calls: set[str] = set()

    @classmethod
    def recognises(cls, record: Record) -> bool:
        known = record.get("type") in ("session.start", "user.message", "assistant.message")
        return known and isinstance(record.get("data"), dict) and "vscodeVersion" not in record["data"]

    def is_undecided(self) -> bool:
        return self._first is not None

    def take(self, record: Record) -> None:
        kind, data, time = record.get("type"), record.get("data"), time_at(record, "timestamp")
        self.folder = _folder_in(record) or self.folder
        if kind == "session.start":
            self.session = text_at(data, "sessionId")
        self.session = self.session or as_text(self.path.parent.name if self.path.stem == "events" else self.path.stem)
        if kind in ("permission.completed", "human_response.recorded", "tool.execution_complete"):
            self._response(record, time)
        elif _is_subagents(record):
            return
        elif kind == "session.resume":
            self._starting = True
        elif kind == "system.message" and text_at(data, "content").startswith("You are"):
            self._scripted = _SCRIPTED in text_at(data, "content")[:1000]
            if self._scripted and self._first:
                self.withdraw(self._first)
            elif self._passed_over:
                self._message(self._passed_over, time_at(self._passed_over, "timestamp"))
            self._starting, self._first, self._passed_over = False, None, None
        elif kind == "hook.end":  # a hook that refuses to stop has its reason sent as the user's next message
            self._hook_reasons.add(text_at(data, "output", "reason").strip())
        elif kind == "user.message":
            self._message(record, time)
        elif kind == "assistant.message":
            self._starting, self._first, self._passed_over = False, None, None
            self.said(text_at(data, "content"), time)
            for call in records_at(data, "toolRequests"):
                self.called(text_at(call, "name"), call.get("arguments"), time, text_at(call, "toolCallId"))
        elif kind == "abort":
            self.interrupted = at(data, "reason") in (None, "user_initiated", "user initiated")

    def _message(self, record: Record, time: str) -> None:
        data = record.get("data")
        words = strip_elements(text_at(data, "content"), _INJECTED)
        self._passed_over = record if self._scripted and self._starting else None
        if self._scripted or at(data, "source") not in (None, "", "user") or at(data, "isAutopilotContinuation"):
            return
        if words in self._hook_reasons or leading_tag(words) in _INJECTED:
            return
        channel = "mid-turn" if at(data, "delivery") in ("steering", "queued") else "prompt"
        turn = self.prompt(words, time=time, record=text_at(record, "id"), channel=channel)
        self._first = turn if self._starting else None

    def _response(self, record: Record, time: str) -> None:
        """A reason for refusing, or a typed answer. The tool's result repeats it, and may be all there is."""
        data, response = record.get("data"), at(record, "data", "response")
        call = text_at(data, "toolCallId") or text_at(record, "parentId")
        error, result = text_at(data, "error", "message"), text_at(data, "result", "content")
        if self._scripted or call in self._answered_calls or at(data, "actor") not in (None, "human_response"):
            return
        if at(data, "result", "kind") == "denied-interactively-by-user" or error.startswith(_REFUSED):
            channel, texts = "tool-refusal", [text_at(data, "result", "feedback") or error.partition("feedback:")[2]]
        elif at(response, "responseKind") == "exit_plan_mode":
            channel, texts = "plan-refusal", [text_at(response, "feedback")]
        elif at(response, "responseKind") == "ask_user":
            channel, texts = "answer", _typed_values(response)
            self._answered_calls.add(call)
        elif self.tool_of(call) == "ask_user" and result.startswith(_TYPED_ANSWER):
            channel, texts = "answer", [result.removeprefix(_TYPED_ANSWER)]
        else:
            return
        self.interrupted = channel == "tool-refusal" or (channel == "plan-refusal" and bool(texts[0]))
        for text in texts:
            if self.answered and self.repeats_last(text):
                self.interrupted = False
            elif self.human(
                text,
                time=time,
                record=text_at(record, "id"),
                channel=channel,
                question=text_at(response, "message"),
                call=call,
            ):
                self._answered_calls.add(call)


def _typed_values(response: object) -> list[str]:
    """What was typed into a form, less the values that the form itself offered."""
    values, typed = at(response, "content"), []
    for name in values if isinstance(values, dict) else ():
        field = at(response, "requestedSchema", "properties", name)
        options = (*records_at(field, "oneOf"), *records_at(field, "items", "anyOf"))
        offered = {*texts_at(field, "enum"), *texts_at(field, "items", "enum"), *texts_at(field, "default")}
        offered |= {text_at(option, "const") for option in options}
        typed += [value for value in texts_at(values, name) if value not in offered]
    return typed


def _home(places: Places) -> Path:
    return places.folder("COPILOT_HOME", places.home / ".copilot")


AGENT = Agent(
    name="copilot",
    title="Copilot",
    aliases=("copilot-cli",),
    home=_home,
    log_roots=lambda places: [_home(places) / "session-state"],
    is_side_file=lambda path: ("/session-st" in path or "/rewind-" in path) and bool(_SIDE_FILES.search(path)),
    readers=(CopilotReader,),
    instructions=CopilotInstructions(),
)
