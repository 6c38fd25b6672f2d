"""Claude Code transcripts, of all versions."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ..model import Turn
from .claude_text import INTERRUPT, refusal_reason, typed_answers, typed_words
from .reader import Reader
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
    message: _Message | None = None
    attachment: _Block | None = None
    tool_use_result: _Outcome | str | list[msgspec.Raw] | None = None


_outline = msgspec.json.Decoder(_Outline).decode


@dataclass(slots=True)
class _Queued:
    """A message typed while the agent was busy. A later record may repeat it, or the queue may be its only trace."""

    words: str
    time: str
    turn: Turn | None = None


class ClaudeReader(Reader):
    format = "claude-code"
    agent = "claude-code"

    def __init__(self, path: Path, with_events: bool = False) -> None:
        super().__init__(path, with_events)
        self._unread: deque[bytes] = deque(maxlen=16)
        """The agent's latest lines, which are decoded only if a human answers them."""
        self._queue: deque[_Queued] = deque(maxlen=64)
        self._scheduled: set[str] = set()
        self._headless = False
        self._last_parent = ""

    @classmethod
    def recognises(cls, record: Record) -> bool:
        kind = text_at(record, "type")
        if kind in ("user", "assistant"):
            return isinstance(at(record, "message", "content"), str | list)
        return kind in _KEY_OF_TYPE and _KEY_OF_TYPE[kind] in record

    def skim(self, line: bytes) -> bool:
        try:
            outline = _outline(line)
        except UNDECODABLE:
            return False
        kind = outline.type
        if outline.is_sidechain or kind not in _TELLING:
            return True
        if outline.message is None:
            if outline.attachment:
                return outline.attachment.type != "queued_command"
            return kind == "system" and outline.subtype != "local_command"
        blocks = outline.message.content
        if isinstance(blocks, str) or not self.folder:
            return False
        if kind == "assistant":
            return not self.with_events and self._put_off(line, blocks)
        for block in blocks:
            if block.is_error or block.type != "tool_result":
                return False
        return not (isinstance(outline.tool_use_result, _Outcome) and outline.tool_use_result.answers)

    def _put_off(self, line: bytes, blocks: list[_Block]) -> bool:
        telling = False
        for block in blocks:
            if block.name in _SCHEDULERS or len(line) > 200_000:
                return False
            if block.type == "text":
                self._unread.clear()
            telling = telling or block.type in ("text", "tool_use")
        if telling:
            if len(self._unread) == self._unread.maxlen:
                del self._unread[1]  # the first holds the words that led to all these calls
            self._unread.append(line)
        return True

    def _catch_up(self) -> None:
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
            self._results(record)
            self._prompt(record, list(texts_at(record, "message", "content")))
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
            self._catch_up()
            self.interrupted = True
            call = text_at(block, "tool_use_id")
            channel = "plan-refusal" if self.tool_of(call) == "ExitPlanMode" else "tool-refusal"
            if not (self.last and self.last.channel == channel and self._is_sibling(reason, call)):
                self._tell(record, reason, channel, self.before(call))
        for question, answer in typed_answers(record.get("toolUseResult")):
            self._tell(record, answer, "answer", question)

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
        if not words or not self._claim(words) or not self._is_human(record) or words in self._scheduled:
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
        if any(holder.get(flag) for holder in holders for flag in _MACHINE_FLAGS):
            return False
        if record.get("promptSource") in ("system", "suggestion_accepted"):
            return False
        if at(attachment, "commandMode") not in (None, "prompt"):
            return False
        for holder in holders:
            for key in ("origin", "turnOrigin"):
                if origin := text_at(holder, key, "kind") or text_at(holder, key):
                    return origin == "human"
        return not self._headless

    def _tell(self, record: Record, words: str, channel: str, before: str = "") -> None:
        self._catch_up()
        identity = text_at(record, "forkedFrom", "messageUuid") or text_at(record, "uuid")
        self.human(words, time=time_at(record, "timestamp"), record=identity, channel=channel, before=before)

    def _queue_operation(self, record: Record) -> None:
        operation = record.get("operation")
        words = without_command(typed_words("\n".join(texts_at(record, "content")))[0])
        if operation == "enqueue" and words and words not in self._scheduled:
            self._queue.append(_Queued(words, time_at(record, "timestamp")))
        elif operation == "popAll":
            self._claim(words)  # it went back to the editor, unsent
        # A program's first prompt passes through the queue too, before any record says that it is a program's.
        if not self._headless and (self.last or operation == "remove"):
            self._catch_up()
            for queued in self._queue:
                queued.turn = queued.turn or self.human(queued.words, time=queued.time, channel="queue")

    def _claim(self, words: str) -> bool:
        """Let a fuller record stand for the queued messages that it repeats. False if they are already handed over."""
        lines = f"\n{words}\n"
        repeated = {queued.words: queued for queued in reversed(self._queue) if f"\n{queued.words}\n" in lines}
        handed_over = 0
        for queued in repeated.values():
            self._queue.remove(queued)
            if queued.turn and self.withdraw(queued.turn):
                self.interrupted |= queued.turn.interrupted
            elif queued.turn:
                handed_over += len(queued.words) + 1
        return handed_over < len(words)
