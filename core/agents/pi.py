"""pi."""

import re
from pathlib import Path

from ..config import Places
from ..logs.calls import NamedToolCalls
from ..logs.jsonl import Record, at, records_at, text_at, texts_at, time_at
from ..logs.reader import Context, Detail, Reader
from ..logs.tags import strip_elements
from .base import Agent
from .instructions import Instructions

_ATTACHED = frozenset({"skill", "file"})
_EXIT_CODE = re.compile(r"Command exited with code \d+\s*$")


class PiCalls(NamedToolCalls):
    runs = ("bash",)
    edits = ("edit", "write")

    def take(self, record: Record) -> None:
        message, time = record.get("message"), time_at(record, "timestamp")
        if record.get("type") == "session":
            self.session, self.folder = text_at(record, "id"), text_at(record, "cwd")
        elif at(message, "role") == "toolResult":
            output = "\n".join(texts_at(message, "content"))
            # A shell's error with no exit code is a time-out, an interruption or an extension's refusal.
            if at(message, "isError") is not True:
                self.ended(text_at(message, "toolCallId"), "ok")
            elif at(message, "toolName") != "bash" or _EXIT_CODE.search(output[-80:]):
                self.ended(text_at(message, "toolCallId"), "failed", output)
        for block in records_at(message, "content"):
            if block.get("type") == "toolCall":
                self.used(text_at(block, "id"), time, text_at(block, "name"), block.get("arguments"))


class PiReader(Reader):
    """A session is a tree: each entry names its parent, and the user may go back and branch off."""

    format = "pi"
    agent = "pi"
    call_reader = PiCalls

    def __init__(self, path: Path, detail: Detail = "turns") -> None:
        super().__init__(path, detail)
        self._contexts: dict[str, Context] = {}
        """What the agent had last said and done, as of each entry."""

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return record.get("type") == "session" and "id" in record and "cwd" in record

    def take(self, record: Record) -> None:
        if record.get("type") == "session":
            self.session, self.folder = text_at(record, "id"), text_at(record, "cwd")
            return
        if "parentId" in record and record["parentId"] is None:
            self.context = Context()
        else:
            self.context = self._contexts.get(text_at(record, "parentId"), self.context)
        if record.get("type") == "message":
            self._message(record)
        if entry := text_at(record, "id"):
            self._contexts[entry] = self.context

    def _message(self, record: Record) -> None:
        message, time = record.get("message"), time_at(record, "timestamp") or time_at(record, "message", "timestamp")
        texts = texts_at(message, "content")
        if at(message, "role") == "user":
            words = "\n".join(strip_elements(text, _ATTACHED) for text in texts)
            self.prompt(words, time=time, record=text_at(record, "id"))
        elif at(message, "role") == "assistant":
            self.said("\n".join(texts), time)
            for block in records_at(message, "content"):
                if block.get("type") == "toolCall":
                    self.called(text_at(block, "name"), block.get("arguments"), time, text_at(block, "id"))
            self.interrupted = at(message, "stopReason") == "aborted"


def _home(places: Places) -> Path:
    return places.folder("PI_CODING_AGENT_DIR", places.home / ".pi" / "agent")


def _log_roots(places: Places) -> list[Path]:
    usual = _home(places) / "sessions"
    return [usual, places.folder("PI_CODING_AGENT_SESSION_DIR", usual)]


class PiInstructions(Instructions):
    """It reads one file in the working folder and in each above it, and follows no imports."""

    names = ("AGENTS.md", "CLAUDE.md")
    one_per_folder = above_repository = True

    def user_files(self, places: Places) -> list[Path]:
        return [_home(places) / "AGENTS.md"]


AGENT = Agent(
    name="pi",
    title="pi",
    home=_home,
    log_roots=_log_roots,
    readers=(PiReader,),
    instructions=PiInstructions(),
)
