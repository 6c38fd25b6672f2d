"""Adding saidonce to an agent's user settings, taking it out again, and telling whether it is there."""

import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from filelock import FileLock

from .. import clock
from ..agents.base import Agent
from ..agents.connection import Connection
from ..agents.registry import AGENTS
from ..config import Places
from ..errors import InputError, StaleError, WriteError
from ..files import regular_status, remove_leftovers, replace_file
from ..memory.plan import FileEdit
from . import settings
from .hook import FOLDER
from .settings import value_at

SERVER = "saidonce"
LARGEST_FILE = 64 << 20
_PASSED_ON = ("SAIDONCE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME")
"""These move our folders, and agents start an MCP server without them."""
_MARK = "Added by `saidonce connect`, and removed by `saidonce disconnect`."
_ATTEMPTS = 5
_PROMPT_DELAY = timedelta(minutes=15)
"""How long after its hook ran a turn may still be written to the log."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Setup:
    """The edits that connect or disconnect one agent."""

    agent: Agent
    connecting: bool
    edits: tuple[FileEdit, ...]
    notes: tuple[str, ...]
    created: frozenset[str]
    """The files, and the objects in them, that exist only for our sake. Disconnecting removes those that are empty."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    agent: str
    hook: bool
    server: bool
    """Whether the agent's settings name our MCP server."""
    last_ran: str
    """When the agent last called the hook; empty if it never has."""
    last_failed: str
    failure: str
    faults: tuple[str, ...]
    """What keeps a connection from working."""


def connectable() -> dict[str, Agent]:
    """By each of its names, every agent that has hooks."""
    return {name: agent for agent in AGENTS.values() if agent.connection for name in (agent.name, *agent.aliases)}


def plan(places: Places, name: str, *, connecting: bool) -> Setup:
    agent = connectable().get(name.lower())
    if agent is None:
        known = ", ".join(dict.fromkeys(each.name for each in connectable().values()))
        raise InputError(f"`{name}` is not an agent that saidonce can connect to. Choose among {known}.")
    draft = _Draft(places, agent)
    if connecting:
        draft.connect()
    else:
        draft.disconnect()
    edits = draft.edits()
    for edit in edits:
        _require_writable(Path(edit.path))
    notes = (*draft.notes, *draft.switched_off()) if connecting else tuple(draft.notes)
    return Setup(agent=agent, connecting=connecting, edits=edits, notes=notes, created=frozenset(draft.created))


def apply(places: Places, shown: Setup) -> None:
    """Write the changes that were shown. Each file is old or new after a crash, and a second run does the rest.

    A running agent rewrites its settings often. If it has, the same changes are made to what the file holds now.
    """
    record = _record(places, shown.agent)
    for folder in (places.state, record.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(record.with_name("settings.lock")):
        for _ in range(_ATTEMPTS):
            fresh = plan(places, shown.agent.name, connecting=shown.connecting)
            if unseen := [edit for edit in fresh.edits if _changed_lines(edit) not in map(_changed_lines, shown.edits)]:
                raise StaleError(f"{unseen[0].path} has changed since the preview. Run the command again.")
            with suppress(StaleError):
                if fresh.connecting:
                    _write(FileEdit(str(record), _read(record), json.dumps(sorted(fresh.created)).encode()))
                for edit in fresh.edits:
                    _write(edit)
                if not fresh.connecting:
                    for file in record.parent.glob(f"{fresh.agent.name}.*"):
                        file.unlink()
                    _remove_empty_folders(fresh.created)
                return
    raise StaleError(f"{shown.agent.title} keeps changing its settings. Close it, and run the command again.")


def statuses(places: Places, last_used: Mapping[str, str] | None = None) -> list[Status]:
    """`last_used` gives the time of each agent's latest turn, by which a dead hook is noticed."""
    used = last_used or {}
    return [_status(places, agent, used.get(agent.name, "")) for agent in AGENTS.values() if agent.connection]


class _Draft:
    """The agent's files as they are, and as they will be."""

    def __init__(self, places: Places, agent: Agent) -> None:
        assert agent.connection
        self._places = places
        self._agent = agent
        self._how: Connection = agent.connection
        self._before: dict[Path, bytes | None] = {}
        self._texts: dict[Path, str] = {}
        self._hooks, self._servers, self._command = (
            Path(os.path.realpath(file(places)))
            for file in (self._how.hooks_file, self._how.servers_file, self._how.command_file)
        )
        self._is_toml = self._how.servers_file(places).suffix == ".toml"
        self.notes: list[str] = []
        self.created: set[str] = set()
        with suppress(WriteError, ValueError, TypeError):
            self.created = set(json.loads(_read(_record(places, agent)) or "[]"))

    def connect(self) -> None:
        program, how = _program(), self._how
        # The folders are named, so that no variable which a repository sets can point the hook at other checks.
        words = [program, "hook", self._agent.name, "--state", self._places.state, "--config", self._places.config_file]
        # Some agents take a failure to start, as after an uninstall, for a block.
        handler = {"type": "command", "command": f"{shlex.join(map(str, words))} || exit 0", "timeout": how.timeout}
        for event, moment in how.events.items():
            group = ({"matcher": how.tools} if moment.endswith("tool") else {}) | {"hooks": [handler]}
            groups = self._get(self._hooks, ["hooks", event], list) or []
            if group not in groups or len(list(self._our_handlers(event))) > 1:
                self._remove_hooks(event)
                self._put(self._hooks, ["hooks", event, len(groups)], group)
        keys = [how.servers_key, SERVER]
        present = self._get(self._servers, keys, dict) or {}
        server: dict[str, Any] = {"command": program, "args": present.get("args") or ["mcp"], **how.server_options}
        if variables := {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}:
            absolute = {name: str(Path(value).expanduser().absolute()) for name, value in variables.items()}
            server["env"] = (self._get(self._servers, [*keys, "env"], dict) or {}) | absolute
        if server["args"][:1] != ["mcp"]:  # it was started through another program
            server["args"] = ["mcp"]
        if changed := {name: value for name, value in server.items() if present.get(name) != value}:
            if self._is_toml:
                self._texts[self._servers] = settings.put_toml(self._text(self._servers), keys, changed)
            else:
                self._put(self._servers, keys, present | changed)
        if self._owns_command():
            self._texts[self._command] = how.command_text.replace("$mark", _MARK)
        else:
            self.notes.append(f"{self._places.shorten(self._command)} is your own, so it is left as it is.")
        for file in self._texts:
            self.created |= {str(each) for each in (file, *file.parents) if not os.path.lexists(each)}

    def disconnect(self) -> None:
        for event in self._get(self._hooks, ["hooks"], dict) or ():
            self._remove_hooks(event)
            self._prune(self._hooks, ["hooks", event])
        self._prune(self._hooks, ["hooks"])
        keys = [self._how.servers_key, SERVER]
        if self.has_server():
            remove = settings.remove_toml if self._is_toml else settings.remove_json
            self._texts[self._servers] = remove(self._text(self._servers), keys)
            self._prune(self._servers, keys[:1])
        if self._owns_command():
            self._texts[self._command] = ""
            self.created.add(str(self._command))

    def edits(self) -> tuple[FileEdit, ...]:
        edits = []
        for file, text in self._texts.items():
            gone = text.strip() in ("", "{}") and (str(file) in self.created or self._before[file] is None)
            edits.append(FileEdit(str(file), self._before[file], None if gone else text.encode()))
        return tuple(edit for edit in edits if edit.changes)

    def hook_commands(self) -> list[str]:
        events = self._get(self._hooks, ["hooks"], dict) or ()
        return [command for event in events for _, _, command in self._our_handlers(event)]

    def has_server(self) -> bool:
        return self._get(self._servers, [self._how.servers_key, SERVER], dict) is not None

    def switched_off(self) -> list[str]:
        file, setting, off = self._how.hooks_off
        path = Path(os.path.realpath(file(self._places)))
        if self._get(path, setting.split("."), object) is not off:
            return []
        return [f"{self._agent.title} runs no hooks while `{setting}` is {json.dumps(off)} in {file(self._places)}."]

    def _our_handlers(self, event: str) -> Iterator[tuple[int, int, str]]:
        """The position of each one's group, its own position in that, and its command."""
        ours = re.compile(rf"\bsaidonce(?:\.exe)?['\"]? hook {self._agent.name}(?!\S)")
        groups = self._get(self._hooks, ["hooks", event], object)
        for outer, group in enumerate(groups if isinstance(groups, list) else ()):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for inner, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if isinstance(handler, dict) and ours.search(command := str(handler.get("command"))):
                    yield outer, inner, command

    def _remove_hooks(self, event: str) -> None:
        for outer, inner, _ in reversed(list(self._our_handlers(event))):
            keys: list[str | int] = ["hooks", event, outer]
            shared = len(self._get(self._hooks, [*keys, "hooks"], list)) > 1
            self._texts[self._hooks] = settings.remove_json(self._text(self._hooks), keys + ["hooks", inner] * shared)

    def _owns_command(self) -> bool:
        content = self._before[self._command] = _read(self._command)
        return content is None or _MARK.encode() in content

    def _put(self, file: Path, keys: list[Any], value: object) -> None:
        missing = (keys[:depth] for depth in (1, 2) if self._get(file, keys[:depth], object) is None)
        self.created |= {"#".join([str(file), *each]) for each in missing}
        self._texts[file] = settings.put_json(self._text(file), keys, value)

    def _prune(self, file: Path, keys: list[str]) -> None:
        if "#".join([str(file), *keys]) in self.created and self._get(file, keys, object) in ({}, []):
            self._texts[file] = settings.remove_json(self._text(file), keys)

    def _get(self, file: Path, keys: settings.Keys, kind: type) -> Any:
        read = settings.read_toml if self._is_toml and file == self._servers else settings.read_json
        try:
            value = value_at(read(self._text(file)), keys)
            if value is not None and not isinstance(value, kind):
                raise ValueError(f"`{'.'.join(map(str, keys))}` must be {'a list' if kind is list else 'an object'}")
        except UnicodeDecodeError as error:
            raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8, and try again.") from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file} cannot be used: {error}. Mend that, and try again.") from error
        return value

    def _text(self, file: Path) -> str:
        if file not in self._texts:
            self._before[file] = _read(file)
            self._texts[file] = (self._before[file] or b"").decode()
        return self._texts[file]


def _status(places: Places, agent: Agent, last_used: str) -> Status:
    ran, failed = (places.state / FOLDER / f"{agent.name}.{kind}" for kind in ("ran", "failed"))
    status = Status(
        agent=agent.name,
        hook=False,
        server=False,
        last_ran=_modified(ran),
        last_failed=_modified(failed),
        failure=failed.read_text(errors="replace") if _modified(failed) else "",
        faults=(),
    )
    draft, faults = _Draft(places, agent), list[str]()
    try:
        commands = draft.hook_commands()
        status = replace(status, hook=bool(commands), server=draft.has_server())
        faults += draft.switched_off() if commands else ()
    except (InputError, WriteError) as error:
        return replace(status, faults=(str(error),) if _modified(_record(places, agent)) else ())
    again = f"Run `saidonce connect {agent.name}`."
    for words in map(_words, commands[:1]):
        if "hook" in words[1:] and not shutil.which(program := words[words.index("hook", 1) - 1]):
            faults.append(f"{agent.title}'s hook calls {program}, which is gone. {again}")
        if "--state" in words[:-1] and (state := words[words.index("--state") + 1]) != str(places.state):
            faults.append(f"{agent.title}'s hook enforces the checks of another store, in {state}. {again}")
    if not (status.hook and status.server) and _modified(_record(places, agent)):
        faults.append(f"{agent.title}'s settings have lost our {'MCP server' if status.hook else 'hook'}. {again}")
    alive = max(status.last_ran, _modified(_record(places, agent)))
    if status.hook and not faults and alive and last_used > clock.stamp(clock.parse(alive) + _PROMPT_DELAY):
        cure = agent.connection.trust if agent.connection else ""
        faults.append(f"{agent.title} has been used without calling our hook. Start a new session of it. {cure}")
    return replace(status, faults=tuple(faults))


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return []


def _modified(file: Path) -> str:
    try:
        return clock.stamp(datetime.fromtimestamp(file.stat().st_mtime, UTC))
    except OSError:
        return ""


def _record(places: Places, agent: Agent) -> Path:
    return places.state / FOLDER / f"{agent.name}.created"


def _program() -> str:
    """By its full path, as an agent that is started from a desktop may have another `PATH`."""
    started = Path(sys.argv[0]).absolute()
    return str(started if started.stem == "saidonce" else Path(sysconfig.get_path("scripts"), "saidonce"))


def _changed_lines(edit: FileEdit) -> tuple[str, Counter[bytes], Counter[bytes]]:
    """Those that come and those that go, whatever their indentation and commas."""
    old, new = (
        Counter(line.strip(b" \t,") for line in (side or b"").splitlines()) for side in (edit.before, edit.after)
    )
    return edit.path, new - old, old - new


def _read(file: Path) -> bytes | None:
    try:
        if regular_status(file).st_size > LARGEST_FILE:
            raise WriteError(f"{file} is over the limit of {LARGEST_FILE >> 20} MB for a settings file. Trim it.")
        return file.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise WriteError(f"Cannot read {file}: {error.strerror}. Mend that, and try again.") from error


def _require_writable(file: Path) -> None:
    folder = next(each for each in file.parents if each.exists())
    for each in (file, folder):
        if each.exists() and not (os.access(each, os.W_OK) and each.stat().st_mode & 0o222):
            raise WriteError(f"{each} is read-only, so nothing was changed. Make it writable, and try again.")


def _write(edit: FileEdit) -> None:
    file = Path(edit.path)

    def require_unchanged() -> None:
        if _read(file) != edit.before:
            raise StaleError(f"{file} has changed.")

    try:
        remove_leftovers(file)
        if edit.after is None:
            require_unchanged()
            file.unlink()
        elif edit.before is not None and file.stat().st_nlink > 1:
            require_unchanged()
            _overwrite(file, len(edit.before), edit.after)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            replace_file(file, edit.after, 0o600, last_check=require_unchanged)
    except OSError as error:
        cure = "That file is as it was. Mend that, and run the command again to do the rest."
        raise WriteError(f"Cannot write {file}: {error.strerror}. {cure}") from error


def _overwrite(file: Path, size: int, content: bytes) -> None:
    """In place, as a rename would part the file from its other hard links. Padding keeps it valid at each step."""
    with file.open("r+b", buffering=0) as stream:
        try:
            stream.seek(size)
            while stream.tell() < len(content):
                stream.write(b" " * (len(content) - stream.tell()))
        except OSError:
            stream.truncate(size)
            raise
        stream.seek(0)
        stream.write(content.ljust(size))
        stream.truncate(len(content))
        os.fsync(stream.fileno())


def _remove_empty_folders(paths: frozenset[str]) -> None:
    for path in sorted(paths, reverse=True):
        with suppress(OSError):
            Path(path).rmdir()
