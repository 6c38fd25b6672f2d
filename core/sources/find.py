"""Where logs are."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    from ..config import Config

_SUFFIXES = (".jsonl", ".json", ".ndjson", ".zst", ".csv", ".tsv", ".xlsx", ".xls", ".ods")
# Agents keep these beside their logs. They hold none of a human's words.
_SIDE_FOLDERS = frozenset({"subagents", "tool-results", "node_modules", ".git"})
_SIDE_FILES = (".meta.json", "sessions-index.json", "session_index.jsonl", "bridge-pointer.json")


@dataclass(frozen=True, slots=True)
class Root:
    """A folder or a file in which logs are looked for. It need not exist."""

    agent: str
    """Empty for a folder from the config, which may hold the logs of any agent."""
    path: Path


def default_roots(config: "Config") -> list[Root]:
    """Where each agent keeps its logs, and the folders from the config."""
    places = config.places
    roots = [Root("claude-code", places.claude / name) for name in ("projects", "history.jsonl")]
    former = places.home / ".config" / "claude" / "projects"
    if former.is_dir():
        roots.append(Root("claude-code", former))
    roots += [Root("codex", places.codex / name) for name in ("sessions", "archived_sessions", "history.jsonl")]
    roots.append(Root("gemini", places.gemini / "tmp"))
    roots += [Root("", places.expand(folder)) for folder in config.folders]
    return list(dict.fromkeys(roots))


def is_log(path: Path | str) -> bool:
    """Whether a file in a folder of logs is worth opening, by its name alone."""
    *folders, name = str(path).split(os.sep)  # noqa: PTH206 (making a Path of every name slows a rescan)
    if name.startswith((".", "~$")) or not name.lower().endswith(_SUFFIXES) or name.endswith(_SIDE_FILES):
        return False
    if not _SIDE_FOLDERS.isdisjoint(folders[-3:]):
        return False
    return ".gemini" not in folders or "chats" in folders


def find_logs(paths: Iterable[Path], *, missing_ok: bool = False) -> list[Path]:
    """The files that are named, and the logs in the folders that are named, each once and with its full path."""
    found: dict[Path, None] = {}
    for path in paths:
        if str(path) == "-":
            found[path] = None
        elif path.is_dir():
            found |= dict.fromkeys(_walk(str(path.resolve()), set()))
        elif path.exists():
            found[path.resolve() if path.is_file() else path] = None
        elif not missing_ok:
            raise InputError(f"There is no file or folder at {path}. Check the path.")
    return list(found)


def _walk(folder: str, visited: set[str]) -> Iterator[Path]:
    if folder in visited:
        return
    visited.add(folder)
    try:
        with os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in listing}
    except FileNotFoundError:
        return
    except OSError:
        yield Path(folder)  # reading it will say what is wrong
        return
    for name, entry in sorted(entries.items()):
        try:
            is_folder, is_file = entry.is_dir(), entry.is_file()
        except OSError:  # a loop of links
            continue
        if is_folder and name not in _SIDE_FOLDERS:
            yield from _walk(os.path.realpath(entry.path) if entry.is_symlink() else entry.path, visited)
        elif is_file and is_log(entry.path) and not (name.endswith(".zst") and name[:-4] in entries):
            yield Path(entry.path)
