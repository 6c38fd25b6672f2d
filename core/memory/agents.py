"""What the agents' own settings and habits say about which files they load."""

import json
import os
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..config import Config, Places
from ..markdown.text import read_text
from .links import NOT_FOR_RULES, exists, find_files, imported_files, resolved

CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
AGENTS_FILES = ("AGENTS.md", ".claude/AGENTS.md")
INDEX = "MEMORY.md"

_SLUG_LIMIT = 200
_SEARCH_DEPTH, _SEARCH_FOLDERS = 4, 400
_NOT_OURS = frozenset({"node_modules", "vendor", "venv", "target", "build", "dist", "__pycache__"})


def _settings(*files: Path) -> dict[str, Any]:
    """JSON settings, the later file winning. A broken file counts as empty."""
    merged: dict[str, Any] = {}
    for file in files:
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(read_text(file) or "{}"), dict):
                merged |= found
    return merged


def auto_memory_folder(config: Config, project: str) -> Path:
    """Where Claude Code keeps this project's auto memory. The folder need not exist."""
    places = config.places
    # Not the checked-in settings: a cloned repository must not choose where we write.
    settings = _settings(places.claude / "settings.json", Path(project, ".claude", "settings.local.json"))
    custom = settings.get("autoMemoryDirectory")
    if isinstance(custom, str) and "\0" not in custom and places.expand(custom).is_absolute():
        return places.expand(custom)
    return places.claude / "projects" / _project_slug(project) / "memory"


def auto_memory_folders(config: Config, projects: Iterable[str]) -> dict[Path, str]:
    """Each auto-memory folder that exists, with its project: "" if it is none of those given."""
    known = {auto_memory_folder(config, project): project for project in projects if project}
    others = dict.fromkeys(find_files(config.places.claude / "projects", "*/memory"), "")
    return {folder: project for folder, project in (others | known).items() if exists(folder)}


def auto_memory_is_on(config: Config, project: str) -> bool:
    own = Path(project, ".claude")
    settings = _settings(config.places.claude / "settings.json", own / "settings.json", own / "settings.local.json")
    return settings.get("autoMemoryEnabled") is not False


def _project_slug(project: str) -> str:
    path = unicodedata.normalize("NFC", str(resolved(project)))
    slug = re.sub("[^a-zA-Z0-9]", "-", path)
    if len(slug) <= _SLUG_LIMIT:
        return slug
    number = 0
    for character in path:
        number = (31 * number + ord(character) + 2**31) % 2**32 - 2**31
    number, digits = abs(number), ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{slug[:_SLUG_LIMIT]}-{digits or '0'}"


def gemini_file(places: Places, folder: Path) -> Path:
    """GEMINI.md in this folder, or the file that the `context.fileName` setting puts in its place."""
    context = _settings(places.gemini / "settings.json", folder / ".gemini" / "settings.json").get("context")
    named = context.get("fileName") if isinstance(context, dict) else None
    names = [name for name in (named if isinstance(named, list) else [named]) if isinstance(name, str)]
    files = [folder / name for name in names if re.fullmatch(r"[\w.-]+\.md", name)] or [folder / "GEMINI.md"]
    return next(filter(exists, files), files[0])


def working_folder(file: Path) -> Path:
    """The folder for which an instruction file speaks."""
    return file.parent.parent if file.parent.name == ".claude" else file.parent


def readers_of(places: Places, file: Path) -> set[str]:
    """The agents that load a file. The same line in the files of two agents is a copy that each needs."""
    if file.suffix == ".mdc":
        return {"cursor"}
    if ".github" in file.parts:
        return {"copilot"}
    if file.name == "GEMINI.md":
        return {"gemini"}
    if not file.name.startswith("AGENTS."):
        return {"claude-code"}
    if file.is_relative_to(places.codex) or file.name != "AGENTS.md":
        return {"codex"}
    imported = any(file in imported_files(places, file.parent / name) for name in CLAUDE_FILES)
    return {"codex", "claude-code"} if imported or not claude_files_over(places, file.parent) else {"codex"}


def has_imports(file: Path) -> bool:
    """Whether the agent that reads this file follows its `@path` lines."""
    return file.name in ("CLAUDE.md", "GEMINI.md")


def imports_with_rules(places: Places, file: Path) -> list[Path]:
    """The files in its own folder or below that a file imports, and that do not import it in turn."""
    imported = imported_files(places, file) if has_imports(file) else []
    near = (each for each in imported if each.is_relative_to(working_folder(file)))
    return [
        each for each in near if each.name.lower() not in NOT_FOR_RULES and file not in imported_files(places, each)
    ]


def claude_files_over(places: Places, folder: Path) -> list[Path]:
    """The files in and above a folder that make Claude Code pass over AGENTS.md."""
    files = (each / name for each in (folder, *folder.parents) for name in CLAUDE_FILES)
    return [file for file in files if exists(file) and not is_users_own(places, file)]


def is_users_own(places: Places, file: Path) -> bool:
    """Whether this lies in Claude Code's own folder, and so speaks for every project."""
    return resolved(file.parent) in (resolved(places.claude), resolved(places.home / ".claude"))


def turned_off_by(places: Places, file: Path, coming: Collection[Path] = ()) -> list[Path]:
    """The AGENTS.md files, present or `coming`, that Claude Code would stop reading if this file were created."""
    if file.name not in ("CLAUDE.md", "CLAUDE.local.md") or is_users_own(places, file):
        return []
    folder = working_folder(file)
    if claude_files_over(places, folder):
        return []
    above = [each / name for each in (folder, *folder.parents) for name in AGENTS_FILES]
    below = [each for each in coming if each.name == "AGENTS.md" and each.is_relative_to(folder)]
    below = [each for each in below if each.parent != resolved(places.codex)]
    below += [each for each in files_below(folder, ("AGENTS.md",)) if not claude_files_over(places, each.parent)]
    return list(dict.fromkeys([*(each for each in above if exists(each) or each in coming), *below]))


def files_below(folder: Path, names: Collection[str]) -> list[Path]:
    """Files of these names in the nearest few hundred subfolders, leaving out other repositories."""
    found: list[Path] = []
    queue = [(str(folder), 0)]
    for visited, (current, depth) in enumerate(queue):
        if visited == _SEARCH_FOLDERS:
            break
        with suppress(OSError), os.scandir(current) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
            if depth and any(entry.name == ".git" for entry in entries):
                continue
            for entry in entries:
                if entry.name in names and depth:
                    found.append(Path(entry.path))
                elif depth < _SEARCH_DEPTH and entry.is_dir(follow_symlinks=False) and _is_source(entry.name):
                    queue.append((entry.path, depth + 1))
    return found


def _is_source(name: str) -> bool:
    return not name.startswith(".") and name not in _NOT_OURS
