"""Claude Code's memory: CLAUDE.md, AGENTS.md, rule files, skills and auto memory."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from ...config import Config, Places
from ...markdown_files import exists, files_below, find_files, identity, imported_files, resolved
from ...model import Form, Rule, Target
from ..instructions import Cap, Instructions, PlannedFile, RuleFolder, read_settings

_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_AGENTS_FILES = ("AGENTS.md", ".claude/AGENTS.md")
_ALWAYS_LOADED = ".claude/rules/project.md"
"""Unlike a CLAUDE.md, it turns no AGENTS.md off."""
_SLUG_LIMIT = 200


class ClaudeInstructions(Instructions):
    """It reads AGENTS.md only while there is no CLAUDE.md in the working folder or above it."""

    folder = ".claude"
    names = (*_CLAUDE_FILES, *_AGENTS_FILES)
    nested_names = ("CLAUDE.md", "AGENTS.md")
    importing_names = ("CLAUDE.md", "CLAUDE.local.md")
    rule_folder = RuleFolder(".claude/rules", ".md", "claude-rule")
    above_repository = True

    def found(self, places: Places, folder: Path | None, coming: Collection[Path] = ()) -> list[Path]:
        files = super().found(places, folder, coming)
        is_off = any(file.name.startswith("CLAUDE.") and not _is_users_own(places, file) for file in files)
        return [file for file in files if not (is_off and file.name == "AGENTS.md")]

    def imports(self, places: Places, file: Path, folder: Path | None) -> list[Path]:
        """A project's import from outside the working folder waits for the user's approval."""
        files = imported_files(places, file)
        return (
            files
            if not folder or file in self.user_files(places)
            else [each for each in files if each.is_relative_to(folder)]
        )

    def user_files(self, places: Places) -> list[Path]:
        return [places.claude / "CLAUDE.md", *find_files(places.claude / "rules", "**/*.md")]

    def project_target(self, places: Places, root: Path, shared: Collection[Path] = ()) -> Path:
        for name in ("CLAUDE.md", ".claude/CLAUDE.md", *_AGENTS_FILES):
            if os.path.lexists(root / name) and not _is_users_own(places, root / name):
                return root / name
        can_share = root / "AGENTS.md" in shared
        if self.hidden_by(places, root / "CLAUDE.md"):
            return root / ("AGENTS.md" if can_share else _ALWAYS_LOADED)
        return root / ("AGENTS.md" if can_share and not exists(root / "CLAUDE.local.md") else "CLAUDE.md")

    def folder_for(self, config: Config, form: Form, root: Path | None) -> Path | None:
        if form == "auto-memory":
            return root and auto_memory_folder(config, str(root))
        name = {"skill": "skills", "claude-rule": "rules"}.get(form)
        return (root / ".claude" if root else config.places.claude) / name if name else None

    def form_of(self, places: Places, file: Path) -> Form | None:
        users = (places.claude / "rules", resolved(places.claude / "rules"))
        return "claude-rule" if "/.claude/rules/" in file.as_posix() or any(map(file.is_relative_to, users)) else None

    def is_written_for(self, places: Places, file: Path) -> bool:
        if file.name != "AGENTS.md" or file.is_relative_to(places.codex):
            return False
        imported = any(file in imported_files(places, file.parent / name) for name in _CLAUDE_FILES)
        return imported or not _claude_files_over(places, file.parent)

    def is_worth_creating(self, file: Path) -> bool:
        return file.parent.name != ".claude" or not (file.name == "AGENTS.md" or exists(file.parent.parent / ".git"))

    def hidden_by(self, places: Places, file: Path, coming: Collection[Path] = ()) -> list[Path]:
        if file.name not in ("CLAUDE.md", "CLAUDE.local.md") or _is_users_own(places, file):
            return []
        folder = _working_folder(file)
        if _claude_files_over(places, folder):
            return []
        above = [each / name for each in (folder, *folder.parents) for name in _AGENTS_FILES]
        below = [each for each in coming if each.name == "AGENTS.md" and each.is_relative_to(folder)]
        below = [each for each in below if each.parent != resolved(places.codex)]
        below += [each for each in files_below(folder, ("AGENTS.md",)) if not _claude_files_over(places, each.parent)]
        return list(dict.fromkeys([*(each for each in above if exists(each) or each in coming), *below]))

    def harmless_target(self, file: Path, hidden: Sequence[Path]) -> Target | None:
        folder = _working_folder(file)
        if file.name != "CLAUDE.md" or set(hidden) <= {folder / name for name in _AGENTS_FILES}:
            return None
        return Target(file=str(folder / _ALWAYS_LOADED), form="claude-rule")

    def caps(self, file: Path) -> Sequence[Cap]:
        if file.name == "MEMORY.md":
            cut = "loads only the first 200 lines or 25 KB of MEMORY.md, so lines at its end will not load"
            return (Cap(200, 25_000, f"Claude Code {cut}."),)
        if file.name.startswith(("CLAUDE.", "AGENTS.")) or "/.claude/rules/" in file.as_posix():
            return Cap(None, 4 << 20, "Claude Code skips a file of over 4 MiB, so nothing in it will load."), Cap(200)
        return (Cap(500),) if file.name == "SKILL.md" else ()

    def warnings(self, config: Config, planned: PlannedFile) -> Iterator[str]:
        path, places = planned.path, config.places
        if planned.form == "auto-memory" and not all(
            _auto_memory_is_on(config, each.project) for each in planned.rules
        ):
            yield "Auto memory is turned off in Claude Code's settings, so this will not load."
        if path.name == "CLAUDE.local.md" and not exists(path):
            yield "This file is meant for you alone: add it to .gitignore."
        is_projects = path.name == "AGENTS.md" and path.parent != resolved(places.codex)
        if is_projects and any(_relies_on_agents_file(config, rule) for rule in planned.rules):
            files = _claude_files_over(places, _working_folder(path))
            loaded = (each for file in files for each in (resolved(file), *imported_files(places, file)))
            if files and identity(path) not in map(identity, loaded):
                yield (
                    f"Claude Code does not read this AGENTS.md while {places.shorten(files[0])} exists. "
                    "Add the line @AGENTS.md there, or choose that file."
                )


def auto_memory_folder(config: Config, project: str) -> Path:
    """Where Claude Code keeps this project's auto memory. The folder need not exist."""
    places = config.places
    # Not the checked-in settings: a cloned repository must not choose where we write.
    settings = read_settings(places.claude / "settings.json", Path(project, ".claude", "settings.local.json"))
    custom = settings.get("autoMemoryDirectory")
    if isinstance(custom, str) and "\0" not in custom and places.expand(custom).is_absolute():
        return places.expand(custom)
    return places.claude / "projects" / _project_slug(project) / "memory"


def auto_memory_folders(config: Config, projects: Iterable[str]) -> dict[Path, str]:
    """Each auto-memory folder that exists, with its project: "" if it is none of those given."""
    known = {auto_memory_folder(config, project): project for project in projects if project}
    others = dict.fromkeys(find_files(config.places.claude / "projects", "*/memory"), "")
    return {folder: project for folder, project in (others | known).items() if exists(folder)}


def _auto_memory_is_on(config: Config, project: str) -> bool:
    own = Path(project, ".claude")
    settings = read_settings(config.places.claude / "settings.json", own / "settings.json", own / "settings.local.json")
    return settings.get("autoMemoryEnabled") is not False


def _project_slug(project: str) -> str:
    """The name of a project's folder under `projects/`, as Claude Code works it out."""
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


def _working_folder(file: Path) -> Path:
    """The folder for which an instruction file speaks."""
    return file.parent.parent if file.parent.name == ".claude" else file.parent


def _claude_files_over(places: Places, folder: Path) -> list[Path]:
    """The files in and above a folder that make Claude Code pass over AGENTS.md."""
    files = (each / name for each in (folder, *folder.parents) for name in _CLAUDE_FILES)
    return [file for file in files if exists(file) and not _is_users_own(places, file)]


def _is_users_own(places: Places, file: Path) -> bool:
    """Whether this lies in Claude Code's own folder, and so speaks for every project."""
    return resolved(file.parent) in (resolved(places.claude), resolved(places.home / ".claude"))


def _relies_on_agents_file(config: Config, rule: Rule) -> bool:
    served = any(
        target.form in ("claude-rule", "auto-memory", "skill") or Path(target.file).name in _CLAUDE_FILES
        for target in rule.targets
    )
    return "claude-code" in (rule.agents or config.agents) and not served
