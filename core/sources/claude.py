"""Claude Code transcripts, of all versions."""

from collections import deque
from pathlib import Path

import msgspec

from .claude_queue import Queue
from .claude_text import INTERRUPT, may_hold_refusal, refusal_reason, typed_answers, typed_words
from .reader import Detail, Reader
from .records import UNDECODABLE, Record, at, decode_line, records_at, text_at, texts_at, time_at
from .wrappers import without_command

_TELLING = frozenset({"user", "assistant", "attachment", "queue-operation", "system"})
_KEY_OF_TYPE = {
    "summary": "leafUuid",
    "file-history-snapshot": "messageId",
    "file-history-delta": "messageId",
    "queue-operation": "operation",
    "attachment": "attachment",
} | dict.fromkeys(
    ("progress", "system", "last-prompt", "permission-mode", "ai-title", "mode", "pr-link", "bridge-session",
     "custom-title", "agent-name"),
    "sessionId",
)  # fmt: skip
_MACHINE_FLAGS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "sourceToolUseID")
_SCHEDULERS = ("ScheduleWakeup", "CronCreate")
_LINES_KEPT = 16
_LARGEST_KEPT = 1 << 20


class _Block(msgspec.Struct, gc=False):
    type: str = ""
    name: str = ""
    is_error: bool | None = None


class _Message(msgspec.Struct, gc=False):
    content: str | list[_Block] = ""


class _Outcome(msgspec.Struct, gc=False):
    answers: msgspec.Raw = msgspec.Raw()


class _Outline(msgspec.Struct, gc=False, rename="camel"):
    """The few fields that tell whether a record matters. The rest of the line is checked, but never built."""

    type: str = ""
    subtype: str = ""
    is_sidechain: bool = False
    is_meta: bool = False
    message: _Message | None = None
    attachment: _Block | None = None
    tool_use_result: _Outcome | str | list[msgspec.Raw] | None = None


_outline = msgspec.json.Decoder(_Outline).decode


class ClaudeReader(Reader):
    format = "claude-code"
    agent = "claude-code"

    def __init__(self, path: Path, detail: Detail = "turns") -> None:
        super().__init__(path, detail)
        self._unread: deque[bytes] = deque()
        """The agent's latest lines, which are decoded only if a human answers them."""
        self._queue = Queue(self)
        self._scheduled: set[str] = set()
        self._headless = False
        self._odd_users = False
        self._last_parent = ""

    @classmethod
    def recognises(cls, record: Record) -> bool:
        kind = text_at(record, "type")
        if kind in ("user", "assistant"):
            return isinstance(at(record, "message", "content"), str | list)
        return kind in _KEY_OF_TYPE and _KEY_OF_TYPE[kind] in record

    def is_puzzled(self) -> bool:
        return self._odd_users and self.last is None

    def skim(self, line: bytes) -> bool:
        try:
            outline = _outline(line)
        except UNDECODABLE:
            return False
        kind = outline.type
        if outline.is_sidechain:
            return True
        if kind not in _TELLING:
            self._odd_users |= outline.message is not None
            return True
        if outline.message is None:
            if outline.attachment:
                return outline.attachment.type != "queued_command"
            return kind == "system" and outline.subtype != "local_command"
        if outline.is_meta and not self._queue.messages:
            return True
        blocks = outline.message.content
        if isinstance(blocks, str) or not self.folder:
            return False
        if kind == "assistant":
            return not self.with_events and self._put_off(line, blocks)
        for block in blocks:
            if block.type != "tool_result" or (block.is_error and may_hold_refusal(line)):
                return False
        return not (isinstance(outline.tool_use_result, _Outcome) and outline.tool_use_result.answers)

    def _put_off(self, line: bytes, blocks: list[_Block]) -> bool:
        """Keep an agent's line for later, unless it is too large to keep or names a prompt that will come back."""
        unread, telling = self._unread, False
        for block in blocks:
            if block.type == "tool_use":
                if block.name in _SCHEDULERS or len(line) > _LARGEST_KEPT:
                    return False
                telling = True
            elif block.type == "text":
                unread.clear()
                telling = True
        if telling:
            if len(unread) == _LINES_KEPT:
                del unread[1]  # the first holds the words that led to all these calls
            unread.append(line)
        return True

    def _catch_up(self, *, for_calls: bool = False) -> None:
        if self._unread and not (self.with_before or for_calls):
            self._unread.clear()
            self.answered = self.interrupted = False
        while self._unread:
            for record in decode_line(self._unread.popleft())[0]:
                self._assistant(record)

    def take(self, record: Record) -> None:
        kind = text_at(record, "type")
        if record.get("isSidechain") is True or kind not in _TELLING:
            return
        self.folder = text_at(record, "cwd") or self.folder
        self.session = text_at(record, "sessionId") or self.session or text_at(self.path.stem)
        if entrypoint := text_at(record, "entrypoint"):
            self._headless = entrypoint.startswith("sdk")
        if kind == "assistant":
            self._catch_up()
            self._assistant(record)
        elif kind == "user":
            content = at(record, "message", "content")
            if isinstance(content, list):
                self._results(record)
            elif not isinstance(content, str):
                self._odd_users = True
            self._prompt(record, list(texts_at(content)))
        elif kind == "queue-operation":
            self._queue_operation(record)
        elif at(record, "attachment", "type") == "queued_command":
            self._prompt(record, list(texts_at(record, "attachment", "prompt")))
        elif record.get("subtype") == "local_command" and "<command-args>" in text_at(record, "content"):
            self._prompt(record, [text_at(record, "content")])

    def _assistant(self, record: Record) -> None:
        time = time_at(record, "timestamp") if self.with_events else ""
        if at(record, "message", "model") != "<synthetic>":
            self.said("\n".join(texts_at(record, "message", "content")), time)
        for block in records_at(record, "message", "content"):
            if block.get("type") == "tool_use":
                self.called(text_at(block, "name"), block.get("input"), time, text_at(block, "id"))
                if block.get("name") in _SCHEDULERS:
                    self._scheduled.add(without_command(text_at(block, "input", "prompt").strip()))

    def _results(self, record: Record) -> None:
        """Reasons for refusing a tool, and typed answers."""
        if self._headless:
            return
        for block in records_at(record, "message", "content"):
            reason = refusal_reason(block, record)
            if reason is None:
                continue
            self._catch_up(for_calls=bool(reason))
            self.interrupted = True
            call = text_at(block, "tool_use_id")
            channel = "plan-refusal" if self.tool_of(call) == "ExitPlanMode" else "tool-refusal"
            if reason and not (self.last and self.last.channel == channel and self._is_sibling(reason, call)):
                self._tell(record, reason, channel, call=call)
        for question, answer in typed_answers(record.get("toolUseResult")):
            self._tell(record, answer, "answer", question=question)

    def _is_sibling(self, reason: str, call: str) -> bool:
        """Refusing one of several parallel calls may write the reason into the result of each."""
        return self.answered and bool(self.tool_of(call)) and self.repeats_last(reason)

    def _prompt(self, record: Record, texts: list[str]) -> None:
        if not texts:
            return
        if any(text.startswith(INTERRUPT) for text in texts):
            self._catch_up()
            self.interrupted = True
        parts = [part for part in map(typed_words, texts) if part[0]]
        words = "\n".join(part[0] for part in parts)
        if not words or (self._queue.messages and not self._queue.claim(words, time_at(record, "timestamp"))):
            return
        if not self._is_human(record) or words in self._scheduled:
            return
        self._catch_up()
        parent = text_at(record, "parentUuid")
        resent = (self.interrupted or (parent and parent == self._last_parent)) and self.repeats_last(words)
        self._last_parent = parent
        if resent:
            self.interrupted = False
        elif "attachment" in record:
            self._tell(record, words, "mid-turn")
        elif any(block.get("type") == "tool_result" for block in records_at(record, "message", "content")):
            self._tell(record, words, "tool-note")
        else:
            self._tell(record, words, parts[0][1])

    def _is_human(self, record: Record) -> bool:
        attachment = record.get("attachment")
        holders = (record, attachment) if isinstance(attachment, dict) else (record,)
        if any(any(map(holder.get, _MACHINE_FLAGS)) for holder in holders):
            return False
        if record.get("promptSource") in ("system", "suggestion_accepted"):
            return False
        if at(attachment, "commandMode") not in (None, "prompt"):
            return False
        for holder in holders:
            for key in ("origin", "turnOrigin"):
                if key in holder and (origin := text_at(holder, key, "kind") or text_at(holder, key)):
                    return origin == "human"
        return not self._headless and not (record.get("teamName") and record.get("agentName"))

    def _tell(self, record: Record, words: str, channel: str, *, question: str = "", call: str = "") -> None:
        self._catch_up()
        identity = text_at(record, "forkedFrom", "messageUuid") or text_at(record, "uuid")
        time = time_at(record, "timestamp")
        self.human(words, time=time, record=identity, channel=channel, question=question, call=call)

    def _queue_operation(self, record: Record) -> None:
        operation, time = text_at(record, "operation"), time_at(record, "timestamp")
        words = without_command(typed_words("\n".join(texts_at(record, "content")))[0])
        self._queue.note(operation, "" if words in self._scheduled else words, time)
        # A program's first prompt passes through the queue too, before any record says that it is a program's.
        if self._queue.messages and not self._headless and (self.last or operation == "remove"):
            self._catch_up()
            self._queue.tell()
