"""Cursor."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from fnmatch import fnmatch
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import ClassVar

from ..config import Config, Places
from ..files import signature
from ..logs.calls import NamedToolCalls
from ..logs.database import Database, connect, nanoseconds
from ..logs.jsonl import Record, as_object, as_text, at, records_at, text_at, texts_at, time_at
from ..logs.reader import Cursor, Reader
from ..logs.tags import inside, leading_tag, strip_elements
from ..markdown import front_matter
from ..markdown_files import find_files
from .base import Agent
from .editors import path_of, user_folders, workspace_folder
from .instructions import Cap, Instructions, PlannedFile, RuleFolder

_TRANSCRIPTS = "agent-transcripts"
_HUMAN, _AGENT = 1, 2
"""The types of a message in the editor's database."""
_CONTEXT = frozenset({
    "user_info", "timestamp", "attached_files", "additional_data", "open_and_recently_viewed_files", "git_status",
    "rules", "cursor_commands", "manually_attached_skills", "agent_skills", "image_files", "external_links",
    "code_selection", "dynamic_tools", "hooks_context",
})  # fmt: skip
_MACHINE_OPENINGS = ("Briefly inform the user about the task result", "Perform any necessary follow-up actions")
_PLAN_ACCEPTED = "Implement the plan as specified, it is attached for your reference."
_TIMESTAMP = re.compile(
    r"<timestamp>\w+, (?P<local>[^<(]{10,30}) \(UTC(?P<hours>[+-]\d\d?)?(?::(?P<minutes>\d\d))?\)</timestamp>"
)
_SPEAKER = re.compile(r"^(user|assistant):[ \t]*$", re.MULTILINE)
_TEXT_BLOCK = re.compile(r"^\[(Thinking|Tool call|Tool result)\]", re.MULTILINE)
_LISTED_CHAT = re.compile(r'(?:"composerId":\s*"|aichat\.view\.)([^"]+)"')
_SIDE_FILES = re.compile(r"/\.cursor/projects/[^/]+/(?!agent-transcripts/).")


class CursorInstructions(Instructions):
    """It keeps a user's rules in its settings, so only a project has files."""

    folder = ".cursor"
    names = (".cursor/rules/project.mdc", "AGENTS.md")
    rule_folder = RuleFolder(".cursor/rules", ".mdc", "cursor")

    def is_written_for(self, places: Places, file: Path) -> bool:
        return file.suffix == ".mdc"

    def caps(self, file: Path) -> Sequence[Cap]:
        return (Cap(lines=500),) if file.suffix == ".mdc" else ()

    def warnings(self, config: Config, planned: PlannedFile) -> Iterator[str]:
        personal = [rule for rule in planned.rules if rule.scope == "user"]
        if planned.form == "cursor":
            if not planned.globs and front_matter.values(planned.text, "alwaysApply") != ["true"]:
                yield "Cursor loads this file only on request: it has no globs, and alwaysApply is not true."
            if personal:
                yield "Cursor keeps user rules in its settings, so there this holds for one project only."
        elif any("cursor" in rule.agents and all(each.form != "cursor" for each in rule.targets) for rule in personal):
            yield "Cursor keeps personal rules in its settings, so add this there by hand."


def _typed_words(text: str) -> str:
    """The human's words in a prompt. Newer versions put them in a tag, among tagged context."""
    words = inside(text, "user_query") if "<user_query>" in text else strip_elements(text, _CONTEXT)
    machine = leading_tag(words) in _CONTEXT or words.startswith(_MACHINE_OPENINGS) or _PLAN_ACCEPTED in words[:400]
    return "" if machine else words


def _time_in(text: str) -> str:
    """The time of a prompt, from a tag such as `<timestamp>Monday, Aug 24, 2026, 3:01 PM (UTC-5)</timestamp>`."""
    if found := _TIMESTAMP.search(text):
        zone = f"{int(found['hours'] or 0):+03}{found['minutes'] or '00'}"
        with suppress(ValueError):
            return time_at(datetime.strptime(f"{found['local']} {zone}", "%b %d, %Y, %I:%M %p %z").isoformat())
    return ""


def _time_of(transcript: Path) -> str:
    with suppress(OSError):
        return time_at(transcript.stat().st_mtime)
    return ""


def _folder_of(transcript: Path) -> str:
    """The folder that `projects/SLUG/agent-transcripts` stands for: the only real one whose path gives that slug."""
    matches = _folders_for(slug) if (slug := _slug_of(transcript)) else []
    return matches[0] if len(matches) == 1 else ""


def _slug_of(transcript: Path) -> str:
    return next((folder.parent.name for folder in transcript.absolute().parents if folder.name == _TRANSCRIPTS), "")


def _folders_for(slug: str) -> list[str]:
    drive, _, rest = slug.partition("-")
    return _folders_named(f"{drive}:\\", _letters(rest)) if os.name == "nt" else _folders_named("/", _letters(slug))


def _is_excluded(config: Config, log: Path) -> bool:
    """For a slug that fits several folders or none: whether it fits an excluded one, or a worktree of that."""
    if not (slug := _slug_of(log)) or len(folders := _folders_for(slug)) == 1:
        return False
    paths = [config.places.expand(each) for each in config.exclude]
    shapes = [*map(str, paths), *(f"worktrees*{each.name}" for each in paths if each.name.strip("*"))]
    globs = ("-".join(re.findall(r"[a-z0-9*?]+", each.lower())) for each in shapes)
    return any(map(config.excludes, folders)) or any(fnmatch(f"-{_letters(slug)}", f"*-{each}-*") for each in globs)


def _letters(name: str) -> str:
    return "".join(f"{word}-" for word in re.findall("[a-z0-9]+", name.lower()))


def _folders_named(start: str, slug: str) -> list[str]:
    found = [] if slug else [start]
    with suppress(OSError), os.scandir(start) as entries:
        for entry in entries if slug else ():
            if (own := _letters(entry.name)) and slug.startswith(own) and entry.is_dir():
                found += _folders_named(entry.path, slug.removeprefix(own))
    return found


class CursorCalls(NamedToolCalls):
    runs = ("shell", "bash", "run_terminal_cmd", "run_terminal_command", "run_terminal_command_v2")
    edits = (
        "write", "edit", "strreplace", "multiedit", "delete", "editnotebook", "edit_file", "edit_file_v2",
        "search_replace", "delete_file", "edit_notebook",
    )  # fmt: skip
    delegates = ("task", "task_v2")


class TranscriptCalls(CursorCalls):
    _time = ""

    def subagent_logs(self) -> list[Path]:
        return find_files(self.path.parent / "subagents", "*.jsonl")

    def take(self, record: Record) -> None:
        if not self.session:
            self.subagent = self.path.parent.name == "subagents"
            self.session = as_text(self.path.parent.parent.name if self.subagent else self.path.stem)
            self.folder, self._time = _folder_of(self.path), _time_of(self.path)
        if record.get("role") == "user":
            self._time = _time_in("\n".join(texts_at(record, "message", "content"))) or self._time
        for block in records_at(record, "message", "content"):
            if block.get("type") == "tool_use":
                self.used(text_at(block, "id"), self._time, text_at(block, "name"), block.get("input"))


class TranscriptReader(Reader):
    """A file in `agent-transcripts`: JSON lines or, formerly, plain text. It has no ids, and seldom times."""

    format = "cursor"
    agent = "cursor"
    call_reader = TranscriptCalls
    has_other_copy = True

    @classmethod
    def recognises(cls, record: Record) -> bool:
        known = record.get("role") in ("user", "assistant") and "type" not in record
        return known and isinstance(at(record, "message", "content"), str | list)

    @classmethod
    def parse_text(cls, text: str) -> Iterator[Record]:
        pieces = _SPEAKER.split(text.replace("\r\n", "\n"))
        for role, body in zip(pieces[1::2], pieces[2::2], strict=True) if not pieces[0].strip() else ():
            words, *rest = _TEXT_BLOCK.split(body) if role == "assistant" else [body]
            content: list[Record] = [{"type": "text", "text": words}]
            for kind, block in zip(rest[::2], rest[1::2], strict=True):
                name, _, lines = block.partition("\n")
                if kind == "Tool call":
                    arguments = dict(re.findall(r"(?m)^  (\w+)[:=] ?(.*)", lines))
                    content.append({"type": "tool_use", "name": name.strip(), "input": arguments})
                # A block's own lines are indented, so what follows at the margin is the agent speaking again.
                content.append({"type": "text", "text": "".join(re.split(r"(?m)^(?=\S)", lines, maxsplit=1)[1:])})
            yield {"role": role, "message": {"content": content}}

    def take(self, record: Record) -> None:
        if not self.session:
            self.session, self.folder = as_text(self.path.stem), _folder_of(self.path)
        if record.get("role") == "user" and self.path.parent.name != "subagents":
            text = "\n".join(texts_at(record, "message", "content"))
            self.prompt(_typed_words(text), time=_time_in(text) or _time_of(self.path))
        elif record.get("role") == "assistant":
            content = at(record, "message", "content")
            for block in content if isinstance(content, list) else [content]:
                if at(block, "type") == "tool_use":
                    self.called(text_at(block, "name"), at(block, "input"), "")
                else:
                    self.said("".join(texts_at(block)).replace("[REDACTED]", ""), "")
        elif record.get("type") == "turn_ended":
            self.interrupted = record.get("status") == "aborted"


def _arguments_of(tool: object) -> Record:
    return as_object(at(tool, "params")) | as_object(at(tool, "rawArgs"))


def _was_refused(tool: object) -> bool:
    return text_at(tool, "userDecision") == "rejected"


class EditorCalls(CursorCalls):
    def take(self, record: Record) -> None:
        if "composerId" in record and "bubbleId" not in record:
            self.subagent = bool(parent := text_at(record, "subagentInfo", "parentComposerId"))
            self.session, self.folder = parent or text_at(record, "composerId"), text_at(record, "folder")
        elif tool := record.get("toolFormerData"):
            call = text_at(tool, "toolCallId") or text_at(record, "bubbleId")
            self.used(call, text_at(record, "time"), text_at(tool, "name"), _arguments_of(tool))
            result = as_object(at(tool, "result"))
            if _was_refused(tool) or result.get("rejected") is True:
                self.ended(call, "denied")
            elif at(tool, "status") == "error" or result.get("exitCodeV2") or result.get("exitCode"):
                self.ended(call, "failed", text_at(result, "output"))
            elif at(tool, "status") == "completed":
                self.ended(call, "ok")


class EditorReader(Reader):
    """Takes what `EditorDatabase` gives: a chat's description, and then its messages, which Cursor calls bubbles."""

    format = "cursor-editor"
    agent = "cursor"
    call_reader = EditorCalls
    has_other_copy = True
    _by_agent = False

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return False

    def take(self, record: Record) -> None:
        time, tool = text_at(record, "time"), record.get("toolFormerData")
        if not self.session:
            self.session, self.folder = text_at(record, "composerId"), text_at(record, "folder")
            self._by_agent = bool(record.get("subagentInfo"))
        elif record.get("type") == _HUMAN and not (self._by_agent or record.get("isSimulatedMsg")):
            self.prompt(_typed_words(text_at(record, "text")), time=time, record=text_at(record, "bubbleId"))
        elif record.get("type") == _AGENT:
            self.said(text_at(record, "text"), time)
            if name := text_at(tool, "name"):
                self.called(name, _arguments_of(tool), time, text_at(tool, "toolCallId"))
                self.interrupted = _was_refused(tool) or at(tool, "status") == "cancelled"


class EditorDatabase(Database):
    """`globalStorage/state.vscdb`. It has a row `composerData:CHAT`, and a row `bubbleId:CHAT:ID` for each message."""

    reader = EditorReader
    _times: ClassVar[dict[tuple[object, ...], int]] = {}
    """When each version of a chat's row was written. To find that out, all of the row must be parsed."""

    @classmethod
    def recognises(cls, tables: set[str]) -> bool:
        return "cursorDiskKV" in tables or "ItemTable" in tables

    def sessions(self, only: str = "") -> dict[str, Cursor]:
        if "cursorDiskKV" not in self.tables:
            return {}
        keys = (f"composerData:{only}", f"composerData:{only}") if only else ("composerData:", "composerData;")
        query = "SELECT key, rowid, length(CAST(value AS BLOB)) FROM cursorDiskKV WHERE key BETWEEN ? AND ?"
        found = {}
        for key, row, length in self.rows(query, *keys):
            name = key.partition(":")[2]
            query = "SELECT count(*), max(rowid) FROM cursorDiskKV WHERE key BETWEEN ? AND ?"
            ((size, newest),) = self.rows(query, f"bubbleId:{name}:", f"bubbleId:{name};")
            if (version := (self.path, key, row, length, size)) not in self._times:
                self._times[version] = self._time_of(row)
            found[name] = Cursor(size=size, modified=self._times[version], fingerprint=f"{row} {length} {newest}")
        return found

    def _time_of(self, row: int) -> int:
        times = "json_extract(chat, '$.lastUpdatedAt'), json_extract(chat, '$.createdAt')"
        chat = "SELECT CAST(value AS TEXT) AS chat FROM cursorDiskKV WHERE rowid = ?"
        return max(
            map(nanoseconds, chain(*self.rows(f"SELECT {times} FROM ({chat}) WHERE json_valid(chat)", row))), default=0
        )

    def records(self, session: str) -> Iterator[Record]:
        chat = self._value(f"composerData:{session}")
        headers, inline = records_at(chat, "fullConversationHeadersOnly"), records_at(chat, "conversation")
        if not (headers or inline):
            return
        folder = path_of(at(chat, "workspaceIdentifier", "uri")) or _workspace_of(self.path, session)
        yield {"composerId": session, "folder": folder, "subagentInfo": chat.get("subagentInfo")}
        time = time_at(chat, "createdAt") or time_at(chat, "lastUpdatedAt")
        by_id = {text_at(bubble, "bubbleId"): bubble for bubble in inline}
        for header in headers or inline:
            name = text_at(header, "bubbleId")
            bubble = header | (self._value(f"bubbleId:{session}:{name}") or by_id.get(name, {})) if headers else header
            times = (
                time_at(bubble, *keys) for keys in (["createdAt"], ["timingInfo", "clientStartTime"], ["timestamp"])
            )
            time = next(filter(None, times), time)
            yield bubble | {"bubbleId": name, "time": time}

    def _value(self, key: str) -> Record:
        return next(
            (self.decode(value) for (value,) in self.rows("SELECT value FROM cursorDiskKV WHERE key = ?", key)), {}
        )


def _workspace_of(database: Path, session: str) -> str:
    """Before version 3.12 a chat does not name its folder. The database of each workspace lists its chats instead."""
    storage = database.parent.parent / "workspaceStorage"
    with suppress(OSError), os.scandir(storage) as workspaces:
        for workspace in workspaces:
            file = f"{workspace.path}/state.vscdb"
            if session in _chats_listed_in(file, signature(file), signature(f"{file}-wal")):
                return workspace_folder(Path(workspace))
    return ""


@lru_cache(maxsize=4096)
def _chats_listed_in(file: str, *signatures: object) -> frozenset[str]:
    query = "SELECT CAST(value AS TEXT) FROM ItemTable WHERE key = ? OR key GLOB ?"
    with suppress(OSError), connect(Path(file)) as connection:
        rows = connection.execute(query, ("composer.composerData", "workbench.panel.composerChatViewPane*"))
        return frozenset(name for (value,) in rows for name in _LISTED_CHAT.findall(value or ""))
    return frozenset()


def _home(places: Places) -> Path:
    return places.folder("CURSOR_CONFIG_DIR", places.home / ".cursor")


def _log_roots(places: Places) -> list[Path]:
    """The database comes first, because its copy of a turn has the exact time."""
    databases = (folder / "globalStorage" / "state.vscdb" for folder in user_folders(places, "Cursor"))
    return [*databases, _home(places) / "projects"]


AGENT = Agent(
    name="cursor",
    title="Cursor",
    home=_home,
    log_roots=_log_roots,
    log_patterns=tuple(f"*/{_TRANSCRIPTS}/{name}" for name in ("*/*.jsonl", "*.jsonl", "*.txt")),
    is_side_file=lambda path: "/.cursor/" in path and bool(_SIDE_FILES.search(path)),
    is_text_log=lambda path: path.endswith(".txt") and f"/{_TRANSCRIPTS}/" in path,
    is_excluded=_is_excluded,
    readers=(TranscriptReader, EditorReader),
    databases=(EditorDatabase,),
    instructions=CursorInstructions(),
)
