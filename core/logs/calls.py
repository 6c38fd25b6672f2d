"""The base of the readers that find tool calls in a log. Each format's `Reader` names one as its `call_reader`."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Literal

from ..calls import ToolCall, added_text, calls_of_tool, shell_text
from .jsonl import Record, as_object, as_text, records_at, text_at

Outcome = Literal["ok", "failed", "denied", ""]
"""Empty where the log does not tell."""
_OUTPUT_KEPT = 4_000
_PATH = ("path", "file_path", "filePath", "target_file", "relativeWorkspacePath", "target_notebook")
_OLD = ("old_string", "oldString", "old_str", "oldText")
_NEW = (
    "new_string", "newString", "new_str", "newText", "content", "contents", "file_text", "code", "code_edit",
    "streamingContent",
)  # fmt: skip


class CallReader(ABC):
    """Takes the records of one log in order. A call that is noted twice under one id counts once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.calls: list[ToolCall] = []
        self.position = 0
        # The rest is copied into each call that is noted.
        self.session = ""
        """In a subagent's log, the session that started the subagent."""
        self.record = ""
        self.folder = ""
        self.branch = ""
        """It holds for the next call only. From there on, the matcher follows the agent's own `git switch`."""
        self.subagent = False
        self._by_id: dict[str, list[ToolCall]] = {}

    @abstractmethod
    def take(self, record: Record) -> None:
        """Read one record. Any key may be missing, or hold a value of any type."""

    def skim(self, line: bytes) -> bool:
        """True if the line needs no decoding, because it has been dealt with or holds no call, result or header."""
        return False

    def subagent_logs(self) -> list[Path]:
        """The logs of this session's subagents, if a search for logs would pass them over."""
        return []

    def tool(self, call_id: str, time: str, name: str, arguments: object) -> None:
        """Note the use of a tool that is named and shaped as one of Claude Code, Codex or Gemini CLI."""
        for call in calls_of_tool(name, arguments, self.folder):
            self._note(call_id, time, call)

    def ran(self, call_id: str, time: str, command: object, folder: str = "") -> None:
        if text := shell_text(command):
            self._note(call_id, time, ToolCall("run", command=text, folder=folder or self.folder))

    def edited(self, call_id: str, time: str, path: str, new: str, old: str = "") -> None:
        if path:
            self._note(call_id, time, ToolCall("edit", path=path, added=added_text(old, new), folder=self.folder))

    def patched(self, call_id: str, time: str, patch: str) -> None:
        self.tool(call_id, time, "apply_patch", patch)

    def delegated(self, call_id: str, time: str) -> None:
        self._note(call_id, time, ToolCall("delegate", folder=self.folder))

    def ended(self, call_id: str, outcome: Outcome, output: str = "") -> None:
        for call in self.calls_with(call_id):
            call.outcome, call.output = outcome, output[:_OUTPUT_KEPT] if outcome == "failed" else ""

    def calls_with(self, call_id: str) -> list[ToolCall]:
        return self._by_id.get(call_id, [])

    def _note(self, call_id: str, time: str, call: ToolCall) -> None:
        known = self._by_id.setdefault(call_id, []) if call_id else []
        if any((each.command, each.path, each.session) == (call.command, call.path, self.session) for each in known):
            return
        call.id, call.time, call.record, call.session = call_id, time, self.record, self.session
        call.branch, call.subagent, self.branch = self.branch, self.subagent, ""
        known.append(call)
        self.calls.append(call)


class NamedToolCalls(CallReader):
    """For an agent whose tools have names of their own, but arguments of the usual kinds. Names are in lower case."""

    runs: ClassVar[tuple[str, ...]] = ()
    edits: ClassVar[tuple[str, ...]] = ()
    delegates: ClassVar[tuple[str, ...]] = ()

    def used(self, call_id: str, time: str, name: str, arguments: object) -> None:
        """Note the use of a tool. Its arguments may be an object, or that as text."""
        name, given = name.lower(), as_object(arguments)
        if name in self.runs:
            folder = _first(given, "workdir", "working_directory", "cwd")
            self.tool(call_id, time, "Bash", {"command": given.get("command"), "workdir": folder})
        elif name in self.edits and given.get("command") != "view":
            texts: dict[str, list[Record]] = {}
            for edit in records_at(given, "edits") or records_at(given, "replacements") or [given]:
                texts.setdefault(_first(edit, *_PATH) or _first(given, *_PATH), []).append(edit)
            for path, edits in texts.items():
                new, old = ("\n".join(_first(edit, *keys) for edit in edits) for keys in (_NEW, _OLD))
                self.edited(call_id, time, path, new, old)
        elif name in ("apply_patch", "applypatch", "patch"):
            self.patched(call_id, time, _first(given, "input", "patchText", "patch") or as_text(arguments))
        elif name in self.delegates:
            self.delegated(call_id, time)


def _first(arguments: Record, *keys: str) -> str:
    return next((text for key in keys if (text := text_at(arguments, key))), "")
