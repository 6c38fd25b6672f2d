"""Codex CLI."""

import re
import tomllib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from ..config import Config, Places
from ..ids import digest
from ..logs.calls import CallReader, Outcome
from ..logs.jsonl import (
    UNDECODABLE,
    Record,
    as_object,
    as_text,
    at,
    decode_line,
    first_record,
    records_at,
    text_at,
    texts_at,
    time_at,
)
from ..logs.reader import Detail, Reader
from ..logs.tags import inside, leading_tag, strip_elements, unless_picked, without_command
from ..markdown_files import exists, read_text, resolved
from .base import Agent
from .connection import PERMISSION_DENIED, REMEMBER, Connection
from .instructions import Cap, Instructions, PlannedFile

_ROLLOUT_FOLDERS = ("sessions", "archived_sessions")
_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_WANTED = frozenset({
    "", "message", "user_message", "agent_message", "item_completed", "task_started", "turn_started", "turn_aborted",
    "entered_review_mode", "exited_review_mode", *_CALLS,
})  # fmt: skip
_INJECTED = frozenset({
    "environment_context", "user_instructions", "recommended_plugins", "turn_aborted", "subagent_notification",
    "user_action", "image", "skill", "user_shell_command", "hook_prompt", "goal_context", "codex_internal_context",
    "INSTRUCTIONS",
})  # fmt: skip
_INJECTED_OPENINGS = (
    "# AGENTS.md instructions",
    "</image>",
    "# Diff comments:",
    "# Context from my IDE setup:",
    "PLEASE IMPLEMENT THIS PLAN:",
    "Warning: apply_patch was requested via",
    "Another language model started to solve this problem",
    "Generate a file named AGENTS.md that serves as a contributor guide",
)
_PLAN_ACCEPTED = "Implement the plan."
_ANSWERS = "send_user_message_question_reply"
_NOTE = "user_note: "
_REQUEST = "## My request for Codex:"
_LOADED_BYTES = 32 << 10
_OVERRIDE = "AGENTS.override.md"


class _Payload(msgspec.Struct, gc=False):
    type: str = ""
    call_id: str | None = ""


class _Outline(msgspec.Struct, gc=False):
    type: str
    payload: _Payload


_outline = msgspec.json.Decoder(_Outline).decode


def typed_words(text: str) -> str:
    """The human's words in one piece of a prompt."""
    text = strip_elements(text, _INJECTED)
    if _REQUEST in text and (text.startswith("#") or f"\n{_REQUEST}" in text):
        return text.rpartition(_REQUEST)[2].strip()
    machine = leading_tag(text) in _INJECTED or text.startswith(_INJECTED_OPENINGS) or text == _PLAN_ACCEPTED
    return "" if machine else text


_JS_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
_JS_VALUE = re.compile(rf"""(?:["']?\b(cmd|command|workdir)["']?\s*:\s*)?({_JS_STRING})""", re.DOTALL)
_JS_RUN = re.compile(r"tools\.(?:exec_command|shell_command|shell)\(")
_EXIT = re.compile(r'(?:exited with code |^Exit code: |"exit_code": ?)(-?\d+)', re.MULTILINE)
_NOT_RUN = re.compile(r"rejected|aborted by user|blocked by", re.IGNORECASE)


class CodexCalls(CallReader):
    """A subagent has a rollout of its own, whose header names the parent."""

    def skim(self, line: bytes) -> bool:
        return bool(self.session) and b'"call_id"' not in line and b'"turn_context"' not in line

    def take(self, record: Record) -> None:
        item = payload if isinstance(payload := record.get("payload"), dict) else record
        kind, call_id = text_at(item, "type"), text_at(item, "call_id")
        if not self.session and (record.get("type") == "session_meta" or _is_bare_header(record)):
            parent = text_at(item, "source", "subagent", "thread_spawn", "parent_thread_id")
            self.session, self.subagent = parent or text_at(item, "id"), bool(parent)
            self.folder, self.branch = text_at(item, "cwd"), text_at(item, "git", "branch")
        elif record.get("type") == "turn_context":
            self.folder = text_at(item, "cwd") or self.folder
        elif kind in _CALLS:
            name, time = text_at(item, "name") or "shell", time_at(record, "timestamp")
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            if name == "exec":
                self._script(call_id, time, as_text(arguments))
            elif kind == "function_call" and isinstance(arguments, str):
                self.tool(call_id, time, name, as_object(arguments))
            else:
                self.tool(call_id, time, name, arguments)
        elif kind == "exec_command_end" and isinstance(code := item.get("exit_code"), int):
            outcome: Outcome = "denied" if item.get("status") == "declined" else "failed" if code else "ok"
            self.ended(call_id, outcome, text_at(item, "aggregated_output"))
        elif kind.endswith("_output"):
            self._output(call_id, "\n".join(texts_at(item, "output")))

    def _script(self, call_id: str, time: str, code: str) -> None:
        """Newer models call their tools from JavaScript. What is not written there as a plain string stays unseen."""
        values = [(key, _js_text(literal)) for key, literal in _JS_VALUE.findall(code)]
        folders = {text for key, text in values if key == "workdir"}
        commands = [text for key, text in values if key in ("cmd", "command")] if _JS_RUN.search(code) else []
        for key, text in values:
            if key != "workdir" and text in commands:
                self.tool(call_id, time, "shell", {"cmd": text, "workdir": min(folders) if len(folders) == 1 else ""})
            elif text.lstrip().startswith("*** Begin Patch") and "tools.apply_patch" in code:
                self.patched(call_id, time, text)
        if len(commands) < len(_JS_RUN.findall(code)) or "tools.spawn_agent" in code:
            self.delegated(call_id, time)

    def _output(self, call_id: str, output: str) -> None:
        calls = self.calls_with(call_id)
        if not calls or calls[0].outcome:
            return
        if exited := _EXIT.search(output, 0, 2_000) or _EXIT.search(output[-200:]):
            if len(calls) == 1 or calls[0].kind == "edit":  # of several commands in one script, it may be any
                printed = output.split("Output:\n")[-1]
                wrapped = decode_line(printed.encode())[0] if printed.lstrip().startswith("{") else []
                printed = text_at(wrapped[0], "output") if wrapped else printed
                self.ended(call_id, "ok" if exited[1] == "0" else "failed", printed)
        elif output.startswith("apply_patch verification failed"):
            self.ended(call_id, "failed")
        elif "Wall time" not in output[:300] and _NOT_RUN.search(output, 0, 300):
            self.ended(call_id, "denied")


def _js_text(literal: str) -> str:
    return re.sub(
        r"\\(.)", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), literal[1:-1], flags=re.DOTALL
    )


class CodexReader(Reader):
    """A rollout: bare records (2025), envelopes with `user_message`, or envelopes with completed items."""

    format = "codex"
    agent = "codex"
    call_reader = CodexCalls

    def __init__(self, path: Path, detail: Detail = "turns") -> None:
        super().__init__(path, detail)
        self._started = ""
        self._origin = ""
        """The session that the history comes from. A fork repeats its parent's header."""
        self._turn = ""
        self._by_program = False
        self._reviewing = False
        self._has_events = False
        self._unconfirmed: tuple[str, str] | None = None
        self._said = ""
        self._questions: dict[str, list[Record]] = {}
        """What the agent has asked the human, by the id of the call."""

    @classmethod
    def recognises(cls, record: Record) -> bool:
        if record.get("type") in _ENVELOPES:
            return isinstance(record.get("payload"), dict)
        return _is_bare_header(record) or record.get("record_type") == "state"

    def misses_the_human(self) -> bool:
        return bool(self.before()) and not (self.last or self._has_events or self._by_program)

    def skim(self, line: bytes) -> bool:
        try:
            outline = _outline(line)
        except UNDECODABLE:
            return False
        if outline.payload.call_id in self._questions:
            return False
        return outline.type not in _ENVELOPES[:-1] or outline.payload.type not in _WANTED

    def take(self, record: Record) -> None:
        payload = record.get("payload")
        time = time_at(record, "timestamp") or self._started
        if _is_bare_header(record):
            self._header(record)
        elif not isinstance(payload, dict):
            self._item(record, time)
            self._confirm()  # this layout has no events to wait for
        elif record.get("type") == "session_meta":
            self._header(payload)
        elif record.get("type") == "turn_context":
            self.folder = text_at(payload, "cwd") or self.folder
            self._turn = text_at(payload, "turn_id") or self._turn
        elif record.get("type") == "event_msg":
            self._event(payload, time)
        elif record.get("type") == "response_item":
            self._item(payload, time)

    def _header(self, header: Record) -> None:
        self._origin = text_at(header, "id")
        if not self.session:
            self.session, self.folder = self._origin, text_at(header, "cwd")
            self._started = time_at(header, "timestamp")
            source = header.get("source")
            self._by_program = source in ("exec", "mcp") or at(source, "subagent") is not None

    def _event(self, event: Record, time: str) -> None:
        kind = event.get("type")
        item = at(event, "item", "type") if kind == "item_completed" else None
        if kind in ("task_started", "turn_started"):
            self._turn = text_at(event, "turn_id")
        elif kind == "turn_aborted":
            self.interrupted = event.get("reason") in (None, "interrupted")
        elif kind == "entered_review_mode" or item == "EnteredReviewMode":
            self._reviewing = True
        elif kind == "exited_review_mode" or item == "ExitedReviewMode":
            self._reviewing = False
        elif kind == "user_message" or item == "UserMessage":
            self._has_events, self._unconfirmed = True, None
            self._turn = text_at(event, "turn_id") or self._turn
            pieces = texts_at(event, "item", "content") if item else texts_at(event, "message")
            self._prompt("\n".join(filter(None, map(typed_words, pieces))), time, text_at(event, "item", "id"))
        elif kind == "agent_message" or item == "AgentMessage":
            self._agent("\n".join(texts_at(event, "item", "content")) or text_at(event, "message"), time)

    def _item(self, item: Record, time: str) -> None:
        if item.get("type") in _CALLS:
            self._confirm()
            self._said = ""
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            self.called(text_at(item, "name") or "shell", arguments, time, text_at(item, "call_id"))
            if text_at(item, "name").startswith("request_user_input"):
                self._questions[text_at(item, "call_id")] = records_at(as_object(arguments), "questions")
        elif item.get("type") == "function_call_output":
            answers = as_object(item.get("output")).get("answers")
            for asked in self._questions.get(text_at(item, "call_id"), ()):
                for answer in texts_at(answers, text_at(asked, "id"), "answers"):
                    self._answer(text_at(asked, "question"), answer.removeprefix(_NOTE), time, text_at(item, "call_id"))
        elif item.get("role") == "assistant":
            self._agent("\n".join(texts_at(item, "content")), time)
        elif item.get("role") == "user" and not self._has_events:
            pieces = [text_at(block, "text") for block in records_at(item, "content")]
            for piece in pieces:
                if leading_tag(piece) == "environment_context":
                    self.folder = self.folder or inside(piece, "cwd")
            if words := "\n".join(filter(None, map(typed_words, pieces))):
                self._unconfirmed = words, time

    def _confirm(self) -> None:
        """The model's copy of a prompt is mixed with injected text, so it counts only if no event follows it."""
        if self._unconfirmed:
            self._prompt(*self._unconfirmed)
            self._unconfirmed = None

    def _agent(self, words: str, time: str) -> None:
        self._confirm()
        if words != self._said:  # replies are written twice, too
            self.said(words, time)
        self._said = words

    def _prompt(self, words: str, time: str, record: str = "") -> None:
        if self._by_program or self._reviewing:
            return
        if leading_tag(words) == _ANSWERS:
            for reply in decode_line(inside(words, _ANSWERS).encode())[0]:
                self._answer(text_at(reply, "question"), ", ".join(texts_at(reply, "answer")), time, record)
            return
        if (self.interrupted or self.answered) and self.repeats_last(words):
            self.interrupted = False
            return
        self._said = ""
        # A fork gives its copies new times. Before turns had ids, what a prompt answered has to tell repeats apart.
        key = self._turn or digest(self._origin, self.before())
        self.human(words, time=time, record=record or self._turn, key=key)

    def _answer(self, question: str, answer: str, time: str, record: str) -> None:
        options = (option for asked in chain(*self._questions.values()) for option in _options_of(asked))
        words = unless_picked(answer, ["None of the above", *options])
        if not self._by_program and not (self.answered and self.repeats_last(words)):
            key = digest(self._turn or self._origin, question)
            self.human(words, time=time, record=record or self._turn, channel="answer", question=question, key=key)


def _options_of(question: Record) -> list[str]:
    return [*texts_at(question, "options"), *(text_at(each, "label") for each in records_at(question, "options"))]


def _is_bare_header(record: Record) -> bool:
    return "instructions" in record and "id" in record and "timestamp" in record and "type" not in record


class CodexHistoryReader(Reader):
    """`history.jsonl`: prompts alone, which outlive the rollouts."""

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
        text = text_at(record, "text").strip()
        if text.startswith("> "):  # an answer, under the agent's question. The rollout tells if it was typed or picked
            text = "" if self.folder else text.partition("\n\n")[2]
        if not text.startswith("!"):
            self.human(typed_words(without_command(text)), time=time_at(record, "ts"), channel="history")

    def _folder_of(self, session: str) -> str:
        """Only the rollout names the project, and without that an excluded project's words would get through."""
        rollout = next((path for name, path in self._rollouts if name.endswith(f"-{session}")), None)
        return text_at(first_record(rollout), "payload", "cwd") if rollout else ""

    @cached_property
    def _rollouts(self) -> list[tuple[str, Path]]:
        files = (file for name in _ROLLOUT_FOLDERS for file in (self.path.parent / name).rglob("*.json*"))
        return [(file.name.partition(".")[0], file) for file in files if file.is_file()]


class CodexInstructions(Instructions):
    """It reads one file in each folder from the repository's root down, until a limit on their sum is reached."""

    folder = ".codex"
    nested_names = ("AGENTS.md",)
    one_per_folder = True

    def user_files(self, places: Places) -> list[Path]:
        return [*_overrides(places.codex), places.codex / "AGENTS.md"]

    def project_files(self, places: Places, root: Path) -> list[Path]:
        named = _settings(places).get("project_doc_fallback_filenames")
        fallbacks = [name for name in named if isinstance(name, str)] if isinstance(named, list) else []
        names = ["AGENTS.md", *(name for name in fallbacks if re.fullmatch(r"[\w. -]*\w", name))]
        return [*_overrides(root), *(root / name for name in names)]

    def user_target(self, places: Places) -> Path:
        return places.codex / "AGENTS.md"

    def project_target(self, places: Places, root: Path, shared: Collection[Path] = ()) -> Path:
        """A new AGENTS.md would hide a fallback file. An override is taken to be temporary, and is left alone."""
        files = [file for file in self.project_files(places, root) if file.name != _OVERRIDE]
        return next(filter(exists, files), files[0])

    def is_written_for(self, places: Places, file: Path) -> bool:
        return file.name.startswith("AGENTS.") and ".github" not in file.parts

    def hidden_by(self, places: Places, file: Path, coming: Collection[Path] = ()) -> list[Path]:
        if file.name == _OVERRIDE:
            return [each for each in self.found(places, file.parent) if each.parent == file.parent]
        return super().hidden_by(places, file, coming)

    def caps(self, file: Path) -> Sequence[Cap]:
        return (Cap(size=_LOADED_BYTES),) if file.name.startswith("AGENTS.") else ()

    def size_warnings(self, places: Places, path: Path, size: int) -> Iterator[str]:
        """The user's own file does not count."""
        files = self.found(places, path.parent, {path})[len(self.found(places, None, {path})) :]
        cap = _settings(places).get("project_doc_max_bytes")
        cap = cap if isinstance(cap, int) else _LOADED_BYTES
        if path in map(resolved, files):
            size += sum(len(read_text(file).encode()) for file in files if resolved(file) != path)
            if size > cap:
                yield f"Codex stops after {cap:,} bytes of these files, which make {size:,}: the end will not load."

    def warnings(self, config: Config, planned: PlannedFile) -> Iterator[str]:
        if planned.path.name == "AGENTS.md" and _overrides(planned.path.parent):
            yield f"Codex reads {_OVERRIDE} in place of this file, so the rule will not load there."


def _overrides(folder: Path) -> list[Path]:
    """An empty one is skipped."""
    return [folder / _OVERRIDE] if read_text(folder / _OVERRIDE).strip() else []


def _settings(places: Places) -> dict[str, Any]:
    with suppress(ValueError):
        return tomllib.loads(read_text(places.codex / "config.toml"))
    return {}


_CONNECTION = Connection(
    hooks_file=lambda places: places.codex / "hooks.json",
    events={"SessionStart": "session-start", "UserPromptSubmit": "prompt", "PreToolUse": "before-tool"},
    tools="Bash|apply_patch",
    timeout=10,
    denial=PERMISSION_DENIED,
    hooks_off=(lambda places: places.codex / "config.toml", "features.hooks", False),
    servers_file=lambda places: places.codex / "config.toml",
    servers_key="mcp_servers",
    server_options={"required": True, "startup_timeout_sec": 30},
    command="$remember",
    command_file=lambda places: places.codex / "skills" / "remember" / "SKILL.md",
    command_text=(
        "---\n# $mark\nname: remember\n"
        f"description: Queue a rule for review in saidonce. Use only when the user names this skill.\n---\n{REMEMBER}\n"
    ),
    command_prompt="$remember",
    trust='When `codex` next starts it says "Hooks need review". Until you trust ours, it does not run.',
    notes=("Codex will not start without our MCP server, so disconnect before you uninstall saidonce.",),
)

AGENT = Agent(
    name="codex",
    title="Codex",
    home=lambda places: places.codex,
    log_roots=lambda places: [places.codex / name for name in (*_ROLLOUT_FOLDERS, "history.jsonl")],
    is_side_file=lambda path: path.endswith("session_index.jsonl"),
    readers=(CodexReader, CodexHistoryReader),
    instructions=CodexInstructions(),
    connection=_CONNECTION,
)
