"""Copilot's chat in VS Code."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ..config import Config
from ..logs.calls import CallReader, Outcome
from ..logs.jsonl import Record, as_text, at, records_at, text_at, texts_at, time_at
from ..logs.reader import Reader
from .base import Agent
from .copilot import CopilotCalls, CopilotInstructions, CopilotReader
from .editors import path_of, user_folders, workspace_folder
from .instructions import Instructions, PlannedFile

_START, _SET, _APPEND, _DELETE = range(4)
_CANCELLED = 2
"""A value of a request's `modelState`."""
_DENIED, _SKIPPED = 0, 5
"""Values of a tool call's `isConfirmed.type`."""
_BUTTON = re.compile(r'(?:@agent [\w ]{1,30}|Continue): ".*"|@agent Try Again')
"""How a pressed button is written as a request, such as `@agent Continue: "Continue to iterate?"`."""
_SIDE_FILES = re.compile(r"/workspaceStorage/[^/]+/(?!chatSessions/|GitHub\.copilot-chat/(?:$|transcripts/)).")


def _apply(chat: Record, edit: Record) -> Record:
    """The chat after one line of its log. Raises `LookupError` or `TypeError` if the line does not fit it."""
    if edit["kind"] == _START:
        return edit["v"] | {}  # type: ignore[no-any-return]
    holder: Any = chat
    *keys, last = edit["k"] or [None, None]
    for key in keys:
        holder = holder[key]
    if edit["kind"] == _SET:
        holder[last] = edit.get("v")
    elif edit["kind"] == _APPEND:
        items = (holder.get(last) if isinstance(holder, dict) else holder[last]) or []
        if not isinstance(items, list):
            raise TypeError
        items[edit.get("i", len(items)) :] = edit.get("v") or []
        holder[last] = items
    elif edit["kind"] == _DELETE and isinstance(holder, dict):
        holder.pop(last, None)
    return chat


def _folder_of(path: Path, chat: Record) -> str:
    items = (item for request in records_at(chat, "requests") for item in records_at(request, "response"))
    bases = (path_of(item["baseUri"]).rstrip("/") for item in items if "baseUri" in item)
    return workspace_folder(path.absolute().parent.parent) or next(bases, "")


def _response(request: Record) -> list[Record]:
    """The items of a response. A tool call is written again as it goes on, and its last state counts."""
    items = records_at(request, "response")
    return list({text_at(item, "toolCallId") or place: item for place, item in enumerate(items)}.values())


def _command(call: Record) -> str:
    data = call.get("toolSpecificData")
    versions = (text_at(data, "commandLine", version) for version in ("userEdited", "original"))
    return next(filter(None, versions), text_at(data, "command"))


def _was_refused(call: Record) -> bool:
    return call.get("isConfirmed") is False or at(call, "isConfirmed", "type") in (_DENIED, _SKIPPED)


class ChatCalls(CallReader):
    def take(self, record: Record) -> None:
        self.session, self.folder = text_at(record, "sessionId") or self.path.stem, _folder_of(self.path, record)
        for request in records_at(record, "requests"):
            time = time_at(request, "timestamp") or time_at(record, "creationDate")
            for place, item in enumerate(_response(request)):
                call = text_at(item, "toolCallId") or f"{text_at(request, 'requestId')}:{place}"
                if item.get("kind") == "textEditGroup":
                    groups = item["edits"] if isinstance(item.get("edits"), list) else []
                    self.edited(
                        call,
                        time,
                        path_of(item.get("uri")),
                        "\n".join(text for group in groups for text in texts_at(group)),
                    )
                elif command := _command(item):
                    self.ran(call, time, command, path_of(at(item, "toolSpecificData", "cwd")))
                    code = at(item, "toolSpecificData", "terminalCommandState", "exitCode")
                    outcome: Outcome = (
                        "denied" if _was_refused(item) else "" if code is None else "failed" if code else "ok"
                    )
                    self.ended(call, outcome, text_at(item, "toolSpecificData", "terminalCommandOutput", "text"))
                elif item.get("toolId") == "runSubagent":
                    self.delegated(call, time)


class ChatReader(Reader):
    """A chat: one JSON document, or a log of edits to such a document."""

    format = "vscode"
    agent = "vscode"
    call_reader = ChatCalls
    is_read_whole = True
    has_other_copy = True

    @classmethod
    def recognises(cls, record: Record) -> bool:
        chat = record.get("v") if record.get("kind") == _START else record
        keys = ("sessionId", "creationDate", "responderUsername")
        return isinstance(at(chat, "requests"), list) and any(at(chat, key) for key in keys)

    @classmethod
    def assemble(cls, path: Path, records: Iterable[Record], damaged: Callable[[str], None]) -> Iterator[Record]:
        chat: Record = {}
        for record in records:
            try:
                chat = _apply(chat, record) if "kind" in record else record if "requests" in record else chat
            except (LookupError, TypeError):
                damaged("an edit in it does not fit the chat. The rest was read.")
        yield chat

    def take(self, record: Record) -> None:
        self.session = text_at(record, "sessionId") or as_text(self.path.stem)
        self.folder = _folder_of(self.path, record)
        for request in records_at(record, "requests"):
            time = time_at(request, "timestamp") or time_at(record, "creationDate")
            words = (text_at(request, "message", "text") or text_at(request, "message")).strip()
            if not (request.get("isSystemInitiated") or request.get("confirmation") or _BUTTON.fullmatch(words)):
                self.prompt(words, time=time, record=text_at(request, "requestId"))
            self._reply(request, time)
            self.interrupted |= request.get("isCanceled") is True or at(request, "modelState", "value") == _CANCELLED

    def _reply(self, request: Record, time: str) -> None:
        words = ""
        for item in _response(request):
            kind = item.get("kind")
            if kind in (None, "markdownContent"):
                words += text_at(item, "value") or text_at(item, "content", "value")
            elif kind == "inlineReference":
                target = item.get("inlineReference")
                words += text_at(item, "name") or text_at(target, "name") or re.split(r"[/\\]", path_of(target))[-1]
            elif kind in ("toolInvocationSerialized", "questionCarousel"):
                self.said(words, time)
                words = ""
                if kind == "questionCarousel":
                    self._answers(item, time)
                else:
                    about = _command(item) or text_at(item, "invocationMessage", "value")
                    self.called(text_at(item, "toolId"), about, time, text_at(item, "toolCallId"))
                    self.interrupted = _was_refused(item)
        self.said(words, time)

    def _answers(self, form: Record, time: str) -> None:
        for asked in records_at(form, "questions"):
            answer = at(form, "data", text_at(asked, "id"))
            typed = text_at(answer, "freeformValue") or (as_text(answer) if not asked.get("options") else "")
            question = text_at(asked, "message", "value") or text_at(asked, "message") or text_at(asked, "title")
            self.human(typed, time=time, record=text_at(asked, "id"), channel="answer", question=question)


class TranscriptCalls(CopilotCalls):
    runs = ("run_in_terminal",)
    edits = ("create_file", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file")
    delegates = ("runsubagent",)

    def take(self, record: Record) -> None:
        self.folder = self.folder or workspace_folder(self.path.absolute().parent.parent.parent)
        super().take(record)


class TranscriptReader(CopilotReader):
    """The second copy that the extension keeps of a chat, in the format of Copilot CLI."""

    format = "vscode-transcript"
    agent = "vscode"
    call_reader = TranscriptCalls
    has_other_copy = True

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return record.get("type") == "session.start" and at(record, "data", "vscodeVersion") is not None

    def is_undecided(self) -> bool:
        return False

    def take(self, record: Record) -> None:
        if record.get("type") == "session.start":
            self.folder = workspace_folder(self.path.absolute().parent.parent.parent)
        if record.get("type") != "user.message" or not _BUTTON.fullmatch(text_at(record, "data", "content").strip()):
            super().take(record)


class VSCodeInstructions(Instructions):
    """It shares a project's files with Copilot CLI. A user's rules are in its profile, which saidonce leaves alone."""

    names = CopilotInstructions.names
    rule_folder = CopilotInstructions.rule_folder

    def warnings(self, config: Config, planned: PlannedFile) -> Iterator[str]:
        if any(rule.scope == "user" and "vscode" in rule.agents for rule in planned.rules):
            yield "VS Code keeps personal instructions in its profile, so add this there to have it in every project."


AGENT = Agent(
    name="vscode",
    title="Copilot in VS Code",
    aliases=("vs-code", "copilot-chat"),
    home=lambda places: user_folders(places, "Code")[0],
    log_roots=lambda places: user_folders(places, "Code", "Code - Insiders", "VSCodium"),
    log_patterns=(
        "workspaceStorage/*/chatSessions/*.json*",
        "globalStorage/emptyWindowChatSessions/*.json*",
        "globalStorage/transferredChatSessions/*.json*",
        "workspaceStorage/*/GitHub.copilot-chat/transcripts/*.jsonl",
    ),
    is_side_file=lambda path: "/workspaceStorage/" in path and bool(_SIDE_FILES.search(path)),
    readers=(ChatReader, TranscriptReader),
    instructions=VSCodeInstructions(),
)
