"""opencode. Its three generations of storage and its exports are all read in the shape of an export."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from ..config import Places
from ..logs.calls import NamedToolCalls
from ..logs.database import Database, nanoseconds
from ..logs.jsonl import Record, as_text, at, read_object, records_at, text_at, texts_at, time_at
from ..logs.reader import Cursor, Reader
from ..markdown_files import find_files, read_text
from .base import Agent
from .instructions import Instructions

_REJECTED = "The user rejected permission"
_FEEDBACK = "with the following feedback:"
_DENIALS = (_REJECTED, "The user has specified a rule")
_RUN_BY_USER = "The following tool was executed by the user"
_BUILT_IN_PROMPTS = (
    "Create or update `AGENTS.md` for this repository.",
    "Please analyze this codebase and create an AGENTS.md file",
    "You are a code reviewer. Your job is to review code changes",
)
_PLACEHOLDER = re.compile(r"\$ARGUMENTS|\$\d+|!`[^`]+`")
_SHORTEST_TEMPLATE = 20
"""Characters of a command's own text that must match. With fewer, a typed prompt could match by chance."""
_SESSIONS_CHECKED_FULLY = 20
_SIDE_FILES = re.compile(
    r"/storage/(?:message|part|project|session_diff|session_share|share|todo)/$"
    r"|/opencode/(?:(?:snapshot|worktree|repos|bin|log|tool-output)/|(?:mcp-)?auth\.json)$"
)


def _session_in(record: Record) -> Record | None:
    """The description of the session, if this record holds it."""
    info = record.get("info")
    return info if isinstance(info, dict) and "messages" in record else None


def _messages_in(record: Record) -> list[Record]:
    return records_at(record, "messages") if "messages" in record else [record]


def _error_of(state: object) -> str:
    return (text_at(state, "error") or text_at(state, "error", "message")).removeprefix("Error: ")


class OpencodeCalls(NamedToolCalls):
    runs = ("bash", "shell")
    edits = ("edit", "multiedit", "write")
    delegates = ("task", "subagent")
    _by_user = False

    def take(self, record: Record) -> None:
        if session := _session_in(record):
            self.subagent = bool(parent := text_at(session, "parentID"))
            self.session, self.folder = parent or text_at(session, "id"), text_at(session, "directory")
        for message in _messages_in(record):
            self.folder = self.folder or text_at(message, "info", "path", "cwd")
            parts = records_at(message, "parts")
            for part in () if self._by_user else parts:
                if part.get("type") == "tool":
                    self._call(
                        part, time_at(part, "state", "time", "start") or time_at(message, "info", "time", "created")
                    )
            self._by_user = any(part.get("synthetic") and part.get("text") == _RUN_BY_USER for part in parts)

    def _call(self, part: Record, time: str) -> None:
        call, state = text_at(part, "callID"), part.get("state")
        self.used(call, time, text_at(part, "tool"), at(state, "input"))
        if at(state, "status") == "error":
            self.ended(call, "denied" if _error_of(state).startswith(_DENIALS) else "failed", _error_of(state))
        elif at(state, "status") == "completed":
            self.ended(call, "failed" if at(state, "metadata", "exit") else "ok", text_at(state, "output"))


class OpencodeReader(Reader):
    """Takes `{"info": session, "messages": [...]}`, and then any further `{"info": message, "parts": [...]}`."""

    format = "opencode"
    agent = "opencode"
    call_reader = OpencodeCalls
    is_read_whole = True
    _by_program = False

    @classmethod
    def recognises(cls, record: Record) -> bool:
        session = _session_in(record) or record
        return (
            isinstance(session.get("time"), dict)
            and "id" in session
            and not {"projectID", "directory"}.isdisjoint(session)
        )

    @classmethod
    def assemble(cls, path: Path, records: Iterable[Record], damaged: Callable[[str], None]) -> Iterator[Record]:
        """`storage/session/PROJECT/ID.json` has its messages, and each of those its parts, in folders of their own."""
        storage = path.absolute().parent.parent.parent

        def objects_in(kind: str, name: str) -> Iterator[Record]:
            for file in find_files(storage / kind / name, "*.json") if re.fullmatch(r"[\w-]{1,200}", name) else ():
                if not (found := read_object(file)):
                    damaged(f"{file} is damaged or cannot be read. The rest was read.")
                yield {"id": as_text(file.stem)} | found

        for record in records:
            if "info" in record:
                yield record
                continue
            yield {"info": record, "messages": []}
            messages = objects_in("message", text_at(record, "id"))
            for message in sorted(messages, key=lambda each: time_at(each, "time", "created")):
                yield {"info": message, "parts": list(objects_in("part", text_at(message, "id")))}

    @classmethod
    def last_change(cls, path: Path) -> int:
        with suppress(OSError):
            return (path.parent.parent.parent / "message" / path.stem).stat().st_mtime_ns
        return 0

    def take(self, record: Record) -> None:
        if session := _session_in(record):
            self.session, self.folder = text_at(session, "id"), text_at(session, "directory")
            # `opencode run` has nobody to ask, so it denies the session these tools.
            denied = {
                text_at(rule, "permission")
                for rule in records_at(session, "permission")
                if rule.get("action") == "deny"
            }
            self._by_program = bool(session.get("parentID")) or {"question", "plan_exit"} <= denied
        for message in () if self._by_program else _messages_in(record):
            info, parts = message.get("info"), records_at(message, "parts")
            time = time_at(info, "time", "created")
            if at(info, "role") == "user":
                typed = (
                    part
                    for part in parts
                    if part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored"))
                )
                self._prompt("\n".join(text_at(part, "text") for part in typed).strip(), time, text_at(info, "id"))
            elif at(info, "role") == "assistant" and at(info, "summary") is not True:
                for part in parts:
                    self._part(part, time)
                self.interrupted |= at(info, "error", "name") == "MessageAbortedError"

    def _prompt(self, text: str, time: str, record: str) -> None:
        """A command is stored as its whole text, with no mark. Only its arguments were typed."""
        if not text or text.startswith(_BUILT_IN_PROMPTS):
            return
        for template in self._templates:
            if (arguments := _arguments_in(text, template)) is not None:
                self.human(arguments, time=time, record=record, channel="slash-command")
                return
        self.prompt(text, time=time, record=record)

    def _part(self, part: Record, time: str) -> None:
        if part.get("type") == "text":
            self.said(text_at(part, "text"), time)
        if part.get("type") != "tool":
            return
        call, state = text_at(part, "callID"), part.get("state")
        self.called(text_at(part, "tool"), at(state, "input"), time, call)
        ended = time_at(state, "time", "end") or time
        if (error := _error_of(state)).startswith(_REJECTED):
            self.interrupted = True
            self.human(error.partition(_FEEDBACK)[2], time=ended, record=call, channel="tool-refusal")
        answers = at(state, "metadata", "answers") if part.get("tool") == "question" else None
        for asked, answer in zip(
            records_at(state, "input", "questions"), answers if isinstance(answers, list) else (), strict=False
        ):
            offered = {text_at(option, "label") for option in records_at(asked, "options")}
            typed = ", ".join(text for text in texts_at(answer) if text not in offered)
            self.human(typed, time=ended, record=call, channel="answer", question=text_at(asked, "question"))

    @cached_property
    def _templates(self) -> list[str]:
        """The texts of the user's and the project's commands, as they are now."""
        shared = (
            folder.parent.parent for folder in self.path.absolute().parents if folder.parts[-2:] == (".local", "share")
        )
        folders = [home / ".config" / "opencode" for home in shared]
        roots = [Path(root) for root in {self.folder, self.project} if Path(root).is_absolute() and "\0" not in root]
        folders += [root / ".opencode" for root in roots]
        files = (
            file
            for folder in folders
            for name in ("command", "commands")
            for file in find_files(folder / name, "**/*.md")
        )
        templates = [re.sub(r"(?s)\A---\r?\n.*?\n---", "", read_text(file)) for file in files]
        for folder in (*folders, *roots):
            commands = read_object(folder / "opencode.json").get("command")
            templates += [text_at(each, "template") for each in commands.values()] if isinstance(commands, dict) else []
        return [template.strip() for template in templates]


def _arguments_in(text: str, template: str) -> str | None:
    """What was typed after a command, if `text` is that command's template filled in."""
    if len(max(pieces := [piece.strip() for piece in _PLACEHOLDER.split(template)], key=len)) < _SHORTEST_TEMPLATE:
        return None
    if not text.startswith(pieces[0]):
        return None
    rest, typed = text.removeprefix(pieces[0]), []
    for placeholder, piece in zip(_PLACEHOLDER.findall(template), pieces[1:], strict=True):
        if piece and piece not in rest:
            return None
        filled, _, rest = rest.partition(piece) if piece else (rest, "", "")
        typed += [filled.strip()] if placeholder.startswith("$") else []
    return " ".join(dict.fromkeys([*typed, rest.strip()]))


class OpencodeDatabase(Database):
    """1.x has `session`, `message` and `part`, and 2.x `session_v2` and `session_message`.

    An upgraded database has both under the same ids, and a table may exist unused, so each session is asked.
    """

    reader = OpencodeReader

    @classmethod
    def recognises(cls, tables: set[str]) -> bool:
        return {"message", "part"} <= tables or "session_message" in tables

    def _present(self, *names: str) -> list[str]:
        return [name for name in names if name in self.tables]

    def sessions(self, only: str = "") -> dict[str, Cursor]:
        values = (only,) if only else ()
        sizes: dict[str, int] = {}
        times: dict[str, int] = {}
        for table in self._present("message", "session_message"):
            where = "WHERE session_id = ?" if only else ""
            query = f"SELECT session_id, count(*), max(time_created) FROM {table} {where} GROUP BY session_id"
            for name, size, created in self.rows(query, *values):
                sizes[name], times[name] = sizes.get(name, 0) + size, max(times.get(name, 0), nanoseconds(created))
        for table in self._present("session", "session_v2"):
            for name, updated in self.rows(
                f"SELECT id, time_updated FROM {table} {'WHERE id = ?' if only else ''}", *values
            ):
                times[name] = max(times.get(name, 0), nanoseconds(updated))
        # Rows also change in place. No index tells when, so only the latest sessions have all their rows looked at.
        names = sorted((name for name in sizes if isinstance(name, str)), key=times.__getitem__, reverse=True)
        return {
            name: Cursor(
                size=sizes[name],
                modified=times[name],
                fingerprint=self._fingerprint(name) if rank < _SESSIONS_CHECKED_FULLY else "",
            )
            for rank, name in enumerate(names)
        }

    def _fingerprint(self, session: str) -> str:
        query = "SELECT count(*), total(time_updated) FROM {} WHERE session_id = ?"
        return str(
            [
                self.rows(query.format(table), session)[0]
                for table in self._present("message", "part", "session_message")
            ]
        )

    def records(self, session: str) -> Iterator[Record]:
        yield {"info": self._session(session), "messages": []}
        asked = "SELECT 1 FROM session_message WHERE session_id = ? AND type = 'user' LIMIT 1"
        if "session_message" in self.tables and ("message" not in self.tables or self.rows(asked, session)):
            query = "SELECT id, type, time_created, data FROM session_message WHERE session_id = ? ORDER BY seq"
            for name, kind, created, data in self.rows(query, session):
                yield _as_exported({"time": {"created": created}} | self.decode(data) | {"id": name, "role": kind})
            return
        query = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id"
        for name, created, data in self.rows(query, session):
            parts = self.rows("SELECT data FROM part WHERE message_id = ? ORDER BY id", name)
            info = {"time": {"created": created}} | self.decode(data) | {"id": name}
            yield {"info": info, "parts": [self.decode(part) for (part,) in parts]}

    def _session(self, session: str) -> Record:
        found: Record = {"id": session}
        for table in self._present("session", "session_v2"):
            columns = [
                name
                for _, name, *_ in self.rows(f"PRAGMA table_info({table})")
                if name in ("parent_id", "directory", "permission")
            ]
            for row in self.rows(f"SELECT {', '.join(('id', *columns))} FROM {table} WHERE id = ?", session):
                found |= {name: value for name, value in zip(columns, row[1:], strict=True) if value}
        rules = self.decode(f'{{"rules":{found.get("permission", "[]")}}}').get("rules")
        return found | {"parentID": found.get("parent_id"), "permission": rules}


def _as_exported(message: Record) -> Record:
    """A message of 2.x, which holds its own parts, in the older shape."""
    parts: list[Any] = [{"type": "text", "text": message.get("text")}]
    for part in records_at(message, "content"):
        state = part["state"] if isinstance(part.get("state"), dict) else {}
        results = {
            "metadata": state.get("structured") or state.get("metadata"),
            "output": "\n".join(texts_at(state, "content")),
        }
        state = state | results | {"time": {"start": at(part, "time", "ran"), "end": at(part, "time", "completed")}}
        parts.append(part | {"tool": part.get("name"), "callID": part.get("id"), "state": state})
    return {"info": message, "parts": parts}


def _log_roots(places: Places) -> list[Path]:
    data = places.folder("XDG_DATA_HOME", places.home / ".local" / "share") / "opencode"
    windows = places.folder("APPDATA", data.parent) / "opencode"
    named = dict(places.variables).get("OPENCODE_DB", ":memory:")
    return [data, windows, *([] if named == ":memory:" else [data / places.expand(named)])]


class OpencodeInstructions(Instructions):
    """It falls back to Claude Code's files where it has none of its own, and follows no imports."""

    names = ("AGENTS.md", "CLAUDE.md")
    one_per_folder = True

    def user_files(self, places: Places) -> list[Path]:
        return [AGENT.home(places) / "AGENTS.md", places.home / ".claude" / "CLAUDE.md"]


AGENT = Agent(
    name="opencode",
    title="opencode",
    home=lambda places: places.folder("XDG_CONFIG_HOME", places.home / ".config") / "opencode",
    log_roots=_log_roots,
    log_patterns=("opencode*.db", "storage/session/*/*.json"),
    is_side_file=lambda path: ("/storage/" in path or "/opencode/" in path) and bool(_SIDE_FILES.search(path)),
    readers=(OpencodeReader,),
    databases=(OpencodeDatabase,),
    instructions=OpencodeInstructions(),
)
