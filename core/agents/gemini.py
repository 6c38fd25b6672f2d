"""Gemini CLI."""

import hashlib
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..config import Places
from ..files import regular_status
from ..logs.calls import CallReader
from ..logs.jsonl import LINE_LIMIT, Record, at, decode_document, records_at, text_at, texts_at, time_at
from ..logs.reader import Detail, Reader
from ..logs.tags import inside, leading_tag, strip_elements
from ..markdown_files import exists
from ..model import Turn
from .base import Agent
from .connection import REMEMBER, Connection
from .instructions import Instructions, read_settings

_INJECTED = frozenset({"session_context", "hook_context", "state_snapshot"})
_MACHINE_OPENINGS = (
    "System: ",
    "I ran the following shell command:",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "This is the Gemini CLI. We are setting up the context",
)
_REFERENCED_FILES = "--- Content from referenced files ---"
_PLAN_FEEDBACK = "Plan rejected. User feedback:"
_STEERING = "User steering update:"


class GeminiCalls(CallReader):
    """A subagent's chat is in a folder that is named after its parent's session."""

    def take(self, record: Record) -> None:
        if not self.session:
            self.subagent = record.get("kind") == "subagent" and self.path.parent.name != "chats"
            own = text_at(record, "sessionId") or text_at(self.path.stem)
            self.session = text_at(self.path.parent.name) if self.subagent else own
            self.folder = _folder_of(self.path, text_at(record, "projectHash"))
        for message in (record, *records_at(record, "messages"), *records_at(record, "$set", "messages")):
            self.record = text_at(message, "id")
            for call in records_at(message, "toolCalls"):
                call_id, time = text_at(call, "id"), time_at(call, "timestamp") or time_at(message, "timestamp")
                self.tool(call_id, time, text_at(call, "name"), call.get("args"))
                self._result(call_id, call)

    def _result(self, call_id: str, call: Record) -> None:
        responses = [at(part, "functionResponse", "response") for part in records_at(call, "result")]
        output = "\n".join(text_at(each, "output") or text_at(each, "error") for each in responses)
        status = call.get("status")
        if status == "cancelled" or (status == "error" and re.search("blocked|denied", output[:100])):
            self.ended(call_id, "denied")
        elif status == "error" or re.search(r"^Exit Code: -?[1-9]", output[-400:], re.MULTILINE):
            self.ended(call_id, "failed", output.split("Output: ", 1)[-1])
        elif status == "success":
            self.ended(call_id, "ok")


class GeminiReader(Reader):
    """A chat: one JSON document, or a header followed by messages and patches."""

    format = "gemini"
    agent = "gemini"
    call_reader = GeminiCalls

    def __init__(self, path: Path, detail: Detail = "turns") -> None:
        super().__init__(path, detail)
        self._by_agent = False
        self._unknown_messages = False
        # A message is written again each time that it grows, and again in every patch that lists it.
        self._prompts: dict[str, tuple[str, Turn | None]] = {}
        self._noted: set[int] = set()

    @classmethod
    def recognises(cls, record: Record) -> bool:
        if "sessionId" in record and ("projectHash" in record or isinstance(record.get("messages"), list)):
            return True
        return record.get("type") in ("user", "gemini") and "id" in record and "content" in record

    def misses_the_human(self) -> bool:
        return self._unknown_messages and self.last is None

    def take(self, record: Record) -> None:
        if not self.session:
            self.session = text_at(record, "sessionId") or text_at(self.path.stem)
            self.folder = _folder_of(self.path, text_at(record, "projectHash"))
            self._by_agent = record.get("kind") == "subagent"
        if not self._by_agent:
            for message in (record, *records_at(record, "messages"), *records_at(record, "$set", "messages")):
                if message.get("type") == "user":
                    self._user(message)
                elif message.get("type") == "gemini":
                    self._model(message)
                elif "type" not in message and message is not record:
                    self._unknown_messages = True

    def _user(self, message: Record) -> None:
        identity = text_at(message, "id")
        self._unknown_messages |= "content" not in message
        parts = records_at(message, "content")
        for part in parts:
            self._plan_feedback(part, message)
        texts = list(texts_at(message, "displayContent")) or list(texts_at(message, "content"))
        words, channel = _typed_words(texts, beside_result=any("functionResponse" in part for part in parts))
        earlier, turn = self._prompts.get(identity, ("", None))
        if not words or (identity and words == earlier) or (turn and not self.withdraw(turn)):
            return
        turn = self.human(words, time=time_at(message, "timestamp"), record=identity, channel=channel)
        if identity:
            self._prompts[identity] = words, turn

    def _model(self, message: Record) -> None:
        identity, time = text_at(message, "id"), time_at(message, "timestamp")
        words = "".join(text for part in _parts(message) for text in texts_at(part) if not at(part, "thought"))
        if self._is_new(identity, words):
            self.said(words, time)
        for call in records_at(message, "toolCalls"):
            if self._is_new(identity, text_at(call, "id"), text_at(call, "name")):
                self.called(text_at(call, "name"), call.get("args"), time, text_at(call, "id"))
            if call.get("status") == "cancelled" and self._is_new(identity, text_at(call, "id"), "", "cancelled"):
                self.interrupted = True
            for part in records_at(call, "result"):
                self._plan_feedback(part, message)

    def _plan_feedback(self, part: Record, message: Record) -> None:
        result = part.get("functionResponse")
        text = text_at(result, "response", "output") or text_at(result, "response", "error")
        if not text.startswith(_PLAN_FEEDBACK) or at(result, "name") not in (None, "exit_plan_mode"):
            return
        words = text.removeprefix(_PLAN_FEEDBACK).partition("\n\nThe plan is stored at:")[0]
        words = words.partition("\nRevise the plan based on the feedback")[0]
        if self._is_new("feedback", text_at(result, "id"), words):
            self.interrupted = True
            self.human(words, time=time_at(message, "timestamp"), record=text_at(message, "id"), channel="plan-refusal")

    def _is_new(self, *key: str) -> bool:
        new = hash(key) not in self._noted
        self._noted.add(hash(key))
        return new


def _parts(message: Record) -> list[object]:
    content = message.get("content")
    return content if isinstance(content, list) else [content]


def _typed_words(texts: list[str], beside_result: bool) -> tuple[str, str]:
    text = "\n".join(strip_elements(text, _INJECTED) for text in texts).partition(_REFERENCED_FILES)[0].strip()
    if text.startswith(_STEERING) or (beside_result and _STEERING in text):
        update = text.partition(_STEERING)[2].strip()
        return inside(update, "user_input") or update.partition("\nInternal instruction:")[0].strip('" \n'), "mid-turn"
    machine = leading_tag(text) in _INJECTED or text.startswith(_MACHINE_OPENINGS) or text == "Please continue."
    return "" if machine or beside_result else text, "prompt"


def _folder_of(path: Path, project_hash: str) -> str:
    """A chat does not name its folder. The files around it may: `tmp/<project>/.project_root`, or `projects.json`."""
    chats = next((folder for folder in path.absolute().parents if folder.name == "chats"), None)
    if chats is None:
        return ""
    with suppress(OSError):
        return _small_file(chats.parent / ".project_root").decode("utf-8-sig", "replace").strip()
    with suppress(OSError):
        for registry in decode_document(_small_file(chats.parent.parent.parent / "projects.json"))[0]:
            projects = registry.get("projects")
            for key, name in projects.items() if isinstance(projects, dict) else ():
                folder = text_at(key)
                if name == chats.parent.name or hashlib.sha256(folder.encode()).hexdigest() == project_hash:
                    return folder
    return ""


def _small_file(path: Path) -> bytes:
    regular_status(path)
    with path.open("rb") as file:
        return file.read(LINE_LIMIT)


class GeminiInstructions(Instructions):
    """It reads GEMINI.md, or the files that the `context.fileName` setting puts in its place."""

    folder = ".gemini"
    nested_names = importing_names = ("GEMINI.md",)

    def user_files(self, places: Places) -> list[Path]:
        return [self.project_target(places, places.gemini)]

    def project_files(self, places: Places, root: Path) -> list[Path]:
        return [self.project_target(places, root)]

    def project_target(self, places: Places, root: Path, shared: Collection[Path] = ()) -> Path:
        context = read_settings(places.gemini / "settings.json", root / ".gemini" / "settings.json").get("context")
        named = context.get("fileName") if isinstance(context, dict) else None
        names = [name for name in (named if isinstance(named, list) else [named]) if isinstance(name, str)]
        files = [root / name for name in names if re.fullmatch(r"[\w.-]+\.md", name)] or [root / "GEMINI.md"]
        return next(filter(exists, files), files[0])

    def is_written_for(self, places: Places, file: Path) -> bool:
        return file.name == "GEMINI.md"


_CONNECTION = Connection(
    hooks_file=lambda places: places.gemini / "settings.json",
    # What a hook adds before a tool never reaches the model, so reminders come after it.
    events={
        "SessionStart": "session-start",
        "BeforeAgent": "prompt",
        "BeforeTool": "before-tool",
        "AfterTool": "after-tool",
    },
    tools="^(run_shell_command|write_file|replace)$",
    timeout=10_000,
    denial={"decision": "deny", "reason": "$reason"},
    hooks_off=(lambda places: places.gemini / "settings.json", "hooksConfig.enabled", False),
    servers_file=lambda places: places.gemini / "settings.json",
    servers_key="mcpServers",
    command="/remember",
    command_file=lambda places: places.gemini / "commands" / "remember.toml",
    command_text=(
        '# $mark\ndescription = "Queue a rule for review in saidonce"\n' + f'prompt = "{REMEMBER}\\n\\n{{{{args}}}}"\n'
    ),
    command_prompt=REMEMBER,  # its hooks get the command after it is expanded
    notes=("Gemini CLI asks whether you trust each folder, and starts no MCP server in one that you do not.",),
)

AGENT = Agent(
    name="gemini",
    title="Gemini CLI",
    aliases=("gemini-cli",),
    home=lambda places: places.gemini,
    log_roots=lambda places: [places.gemini / "tmp"],
    is_side_file=lambda path: "/.gemini/" in path and "/chats/" not in path and not path.endswith("/"),
    readers=(GeminiReader,),
    instructions=GeminiInstructions(),
    connection=_CONNECTION,
)
