"""The `history.jsonl` of Claude Code and of Codex: prompts alone, which outlive the transcripts."""

import re
from functools import cached_property
from pathlib import Path

from ..logs.jsonl import Record, first_record, text_at, time_at
from ..logs.reader import Detail, Reader
from ..logs.tags import without_command
from ..sources.find import find_logs
from . import codex
from .claude_code import log as claude_text

PLACEHOLDER = re.compile(r"\[(?:Pasted text|Image) #\d+[^\]\n]{0,40}\]|\[Pasted Content \d+ chars\]")


class ClaudeHistoryReader(Reader):
    format = "claude-code-history"
    agent = "claude-code"

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return "display" in record and ("pastedContents" in record or "project" in record)

    def take(self, record: Record) -> None:
        self.folder, self.session = text_at(record, "project"), text_at(record, "sessionId")
        text = text_at(record, "display").strip()
        if not text.startswith("!"):
            words = claude_text.typed_words(without_command(text))[0]
            if PLACEHOLDER.sub("", words).strip():
                self.human(words, time=time_at(record, "timestamp"), channel="history")


class CodexHistoryReader(Reader):
    format = "codex-history"
    agent = "codex"

    def __init__(self, path: Path, detail: Detail = "turns") -> None:
        super().__init__(path, detail)
        self._folders: dict[str, str] = {}

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return "session_id" in record and "ts" in record and "text" in record

    def take(self, record: Record) -> None:
        self.session = text_at(record, "session_id")
        if self.session not in self._folders:
            self._folders[self.session] = self._folder_of(self.session)
        self.folder = self._folders[self.session]
        words = codex.typed_words(without_command(text_at(record, "text").strip()))
        self.human(words, time=time_at(record, "ts"), channel="history")

    def _folder_of(self, session: str) -> str:
        """Only the rollout names the project, and without that an excluded project's words would get through."""
        rollout = next((path for name, path in self._rollouts if name.endswith(f"-{session}")), None)
        return text_at(first_record(rollout), "payload", "cwd") if rollout else ""

    @cached_property
    def _rollouts(self) -> list[tuple[str, Path]]:
        folders = (self.path.parent / name for name in ("sessions", "archived_sessions"))
        return [(path.name.partition(".")[0], path) for path in find_logs(filter(Path.is_dir, folders))]
