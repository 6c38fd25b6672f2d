"""The tool calls in a Claude Code transcript, with those of its subagents."""

import re
from pathlib import Path

from ...logs.calls import CallReader
from ...logs.jsonl import Record, as_text, at, records_at, text_at, texts_at, time_at

_RESULT = re.compile(rb'"tool_use_id": ?"([^"\\]{1,200})"')
_MATTERS = re.compile(rb'"(?:name": ?"(?:Bash|Write|Edit|MultiEdit|NotebookEdit|Task|Agent)"|is_error": ?true)')
# How the result of a call that never ran begins: the user, a permission rule or a hook stopped it.
_NOT_RUN = re.compile(
    r"(?:<tool_use_error>|Error: )?(?:The user doesn't want|Permission (?:for|to) |Claude requested permissions"
    r"|PreToolUse|Hook |\[Request interrupted|Cancelled|Sibling tool call|Blocked)"
)


class ClaudeCalls(CallReader):
    """A subagent's calls are in the same log, inside `progress` records or not, or in a log of its own."""

    def skim(self, line: bytes) -> bool:
        if not self.session or _MATTERS.search(line):
            return False
        if result := _RESULT.search(line):
            self.ended(result[1].decode(errors="replace"), "ok")
        return True

    def take(self, record: Record) -> None:
        self.session = text_at(record, "sessionId") or self.session
        self.folder = text_at(record, "cwd") or self.folder
        inner = at(record, "data", "message") if record.get("type") == "progress" else None
        self.subagent = inner is not None or record.get("isSidechain") is True
        self.record = text_at(record, "forkedFrom", "messageUuid") or text_at(inner or record, "uuid")
        for block in records_at(inner or record, "message", "content"):
            if block.get("type") == "tool_use":
                self.branch, self.session = text_at(record, "gitBranch"), self.session or as_text(self.path.stem)
                time = time_at(inner, "timestamp") or time_at(record, "timestamp")
                self.tool(text_at(block, "id"), time, text_at(block, "name"), block.get("input"))
            elif block.get("type") == "tool_result":
                self._result(block, record)

    def _result(self, block: Record, record: Record) -> None:
        call_id, output = text_at(block, "tool_use_id"), "\n".join(texts_at(block, "content"))
        if block.get("is_error") is not True:
            self.ended(call_id, "ok")
        else:
            self.ended(
                call_id, "denied" if record.get("toolDenialKind") or _NOT_RUN.match(output) else "failed", output
            )

    def subagent_logs(self) -> list[Path]:
        return sorted((self.path.with_suffix("") / "subagents").rglob("agent-*.jsonl"))
