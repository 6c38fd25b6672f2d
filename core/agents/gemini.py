"""Gemini CLI."""

import hashlib
import re
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

from ..config import Places
from ..files import Signature, signature
from ..logs.calls import CallReader
from ..logs.jsonl import (
    Record,
    as_object,
    as_text,
    at,
    decode_document,
    read_object,
    read_small,
    records_at,
    text_at,
    texts_at,
    time_at,
)
from ..logs.reader import Detail, Reader
from ..logs.tags import inside, leading_tag, strip_elements, unless_picked, without_command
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
_OWN_FOLDER = "The project's temporary directory is: "
_HOOK_BLOCKED = "Agent execution blocked:"
_STEERING = "User steering update:"


class GeminiCalls(CallReader):
    """A subagent's chat is in a folder that is named after its parent's session."""

    def take(self, record: Record) -> None:
        if not self.session:
            self.subagent = record.get("kind") == "subagent" and self.path.parent.name != "chats"
            own = text_at(record, "sessionId") or as_text(self.path.stem)
            self.session = as_text(self.path.parent.name) if self.subagent else own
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
        self._hook_blocked = False
        self._by_hooks: set[str] = set()
        """The ids of the messages in which a hook told the agent to go on."""
        self._questions: dict[str, list[Record]] = {}
        self._typed_here = False
        self._session_context = ""

    @classmethod
    def recognises(cls, record: Record) -> bool:
        if "sessionId" in record and ("projectHash" in record or isinstance(record.get("messages"), list)):
            return True
        return record.get("type") in ("user", "gemini") and "id" in record and "content" in record

    def misses_the_human(self) -> bool:
        return self._unknown_messages and self.last is None

    def take(self, record: Record) -> None:
        if not self.session:
            self.session = text_at(record, "sessionId") or as_text(self.path.stem)
            self.folder = _folder_of(self.path, text_at(record, "projectHash"))
            self._by_agent = record.get("kind") == "subagent"
        if not self._by_agent:
            for message in (record, *records_at(record, "messages"), *records_at(record, "$set", "messages")):
                if message.get("type") == "user":
                    self._user(message)
                elif message.get("type") == "gemini":
                    self._model(message)
                elif message.get("type") == "warning" and self._is_new("warning", text_at(message, "id")):
                    self._hook_blocked |= "".join(texts_at(message, "content")).startswith(_HOOK_BLOCKED)
                elif "type" not in message and message is not record:
                    self._unknown_messages = True

    def _user(self, message: Record) -> None:
        identity = text_at(message, "id")
        self._unknown_messages |= "content" not in message
        parts = records_at(message, "content")
        for part in parts:
            self._response(part, message)
        texts = list(texts_at(message, "displayContent")) or list(texts_at(message, "content"))
        if texts and leading_tag(texts[0]) == "session_context":
            self._session_context = texts[0]
        words, channel = _typed_words(texts, beside_result=any("functionResponse" in part for part in parts))
        earlier, turn = self._prompts.get(identity, ("", None))
        if self._hook_blocked and words and channel == "prompt" and identity not in self._prompts:
            self._hook_blocked = False
            self._by_hooks.add(identity)
        if words and (identity in self._by_hooks or self._is_scripted(words)):
            return
        if "displayContent" in message and (arguments := without_command(words)) != words:
            words, channel = arguments, "slash-command"
        if not words or (identity and words == earlier) or (turn and not self.withdraw(turn)):
            return
        turn = self.human(words, time=time_at(message, "timestamp"), record=identity, channel=channel)
        if identity:
            self._prompts[identity] = words, turn

    def _is_scripted(self, words: str) -> bool:
        """A chat does not say if it was run with `-p`, but `logs.json` lists the sessions in which someone typed."""
        listing = (
            self.path.absolute().parent.with_name("logs.json") if self.path.absolute().parent.name == "chats" else None
        )
        if listing and not self._typed_here:
            if state := signature(listing):
                typed = _typed_at_prompt(listing, state)
                self._typed_here = typed is None or self.session in typed or words in typed
            else:  # nobody has ever typed in this project, unless the chat was copied here without that file
                self._typed_here = f"{_OWN_FOLDER}{listing.parent}\n" not in self._session_context
        return listing is not None and not self._typed_here

    def _model(self, message: Record) -> None:
        identity, time = text_at(message, "id"), time_at(message, "timestamp")
        words = "".join(text for part in _parts(message) for text in texts_at(part) if not at(part, "thought"))
        if self._is_new(identity, words):
            self.said(words, time)
            self._hook_blocked = False
        for call in records_at(message, "toolCalls"):
            if self._is_new(identity, text_at(call, "id"), text_at(call, "name")):
                self.called(text_at(call, "name"), call.get("args"), time, text_at(call, "id"))
            if call.get("name") == "ask_user":
                self._questions[text_at(call, "id")] = records_at(call, "args", "questions")
            if call.get("status") == "cancelled" and self._is_new(identity, text_at(call, "id"), "", "cancelled"):
                self.interrupted = True
            for part in records_at(call, "result"):
                self._response(part, message)

    def _response(self, part: Record, message: Record) -> None:
        """A tool's result may hold a typed answer, or feedback on a plan."""
        result = part.get("functionResponse")
        text = text_at(result, "response", "output") or text_at(result, "response", "error")
        if at(result, "name") == "ask_user":
            self._answers(text_at(result, "id"), as_object(text).get("answers"), message)
        if not text.startswith(_PLAN_FEEDBACK) or at(result, "name") not in (None, "exit_plan_mode"):
            return
        words = text.removeprefix(_PLAN_FEEDBACK).partition("\n\nThe plan is stored at:")[0]
        words = words.partition("\nRevise the plan based on the feedback")[0]
        if self._is_new("feedback", text_at(result, "id"), words):
            self.interrupted = True
            self.human(words, time=time_at(message, "timestamp"), record=text_at(message, "id"), channel="plan-refusal")

    def _answers(self, call: str, answers: object, message: Record) -> None:
        questions = {str(number): asked for number, asked in enumerate(self._questions.get(call, ()))}
        for number in answers if isinstance(answers, dict) else ():
            asked = questions.get(number)
            labels = [text_at(option, "label") for option in records_at(asked, "options")]
            words = unless_picked(text_at(answers, number), ["Yes", "No"] if at(asked, "type") == "yesno" else labels)
            if self._is_new("answer", call, number, words):
                time, record = time_at(message, "timestamp"), text_at(message, "id")
                self.human(words, time=time, record=record, channel="answer", question=text_at(asked, "question"))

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
    if named := read_small(chats.parent / ".project_root").decode("utf-8-sig", "replace").strip():
        return named
    projects = read_object(chats.parent.parent.parent / "projects.json").get("projects")
    for key, name in projects.items() if isinstance(projects, dict) else ():
        folder = as_text(key)
        if name == chats.parent.name or hashlib.sha256(folder.encode()).hexdigest() == project_hash:
            return folder
    return ""


@lru_cache(maxsize=4)
def _typed_at_prompt(listing: Path, state: Signature) -> set[str] | None:
    """The sessions and the texts in a `logs.json`. None if it cannot tell, as when it is half written."""
    entries, whole = decode_document(content := read_small(listing))
    if not (content.strip() and whole):
        return None
    return {text_at(entry, key).strip() for entry in entries for key in ("sessionId", "message")}


class GeminiInstructions(Instructions):
    """It reads GEMINI.md, or the files that the `context.fileName` setting puts in its place."""

    folder = ".gemini"
    nested_names = importing_names = ("GEMINI.md",)

    def user_files(self, places: Places) -> list[Path]:
        return sorted(self.project_files(places, places.gemini), key=lambda file: not exists(file))

    def project_files(self, places: Places, root: Path) -> list[Path]:
        context = read_settings(places.gemini / "settings.json", root / ".gemini" / "settings.json").get("context")
        named = context.get("fileName") if isinstance(context, dict) else None
        names = [name for name in (named if isinstance(named, list) else [named]) if isinstance(name, str)]
        return [root / name for name in names if re.fullmatch(r"[\w.-]+\.md", name)] or [root / "GEMINI.md"]

    def project_target(self, places: Places, root: Path, shared: Collection[Path] = ()) -> Path:
        files = self.project_files(places, root)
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
    trust="Gemini CLI asks whether you trust each folder, and starts no MCP server in one that you do not.",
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
