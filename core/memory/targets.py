"""Choosing the files in which a rule is to stand, for each agent, kind and scope."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import get_args

from ..config import AgentName, Config, Places
from ..errors import InputError
from ..ids import digest, slugify
from ..markdown.outline import parse
from ..markdown.text import read_text
from ..model import Form, Kind, Placement, Target
from .agents import (
    AGENTS_FILES,
    CLAUDE_FILES,
    INDEX,
    auto_memory_folder,
    files_below,
    gemini_file,
    has_imports,
    is_users_own,
    turned_off_by,
)
from .formats import expand_braces, form_of, globs_in, globs_of
from .links import exists, find_files, identity, imported_files, real_file, resolved

NOTES = ".agents/notes"
CLAUDE_RULES = ".claude/rules/project.md"
"""Always loaded by Claude Code and, unlike a CLAUDE.md, it turns no AGENTS.md off."""

_CURSOR_RULES = ".cursor/rules/project.mdc"
_COPILOT = ".github/copilot-instructions.md"
_RULE_FOLDERS: dict[str, tuple[str, str, Form]] = {
    "claude-code": (".claude/rules", ".md", "claude-rule"),
    "cursor": (".cursor/rules", ".mdc", "cursor"),
    "copilot": (".github/instructions", ".instructions.md", "copilot-path"),
}
_AGENTS = get_args(AgentName)


def choose_targets(
    config: Config,
    *,
    slug: str,
    kind: Kind,
    scope: str,
    project: str,
    agents: Sequence[str],
    file: str = "",
    section: str = "",
) -> tuple[Target, ...]:
    """Where a rule goes. With no project, every scope is the user's. Raises `InputError` if there is no such place."""
    if scope not in ("user", "project") and not globs_of(scope):
        raise InputError(f"{scope!r} is not a scope. Use `user`, `project` or `path:GLOB`, such as `path:src/**`.")
    if file:
        return (_named_target(config, kind, project, file, section),)
    agents = agents or config.agents
    if unknown := [agent for agent in agents if agent not in _AGENTS]:
        raise InputError(f"There is no memory file for {unknown[0]!r}. The agents are {', '.join(_AGENTS)}.")
    root = Path(project) if project else None
    personal = scope == "user" or root is None
    own = _own_file(config, slugify(slug, 60), kind, None if personal else root, agents)
    if own and own.form != "note":
        agents = [agent for agent in agents if agent != "claude-code"]  # it finds these by itself
    files = [_agent_file(config.places, agent, agents, root, personal, globs_of(scope)) for agent in agents]
    listed = _distinct(config.places, filter(None, files))
    imported = {identity(each) for path in listed if has_imports(path) for each in imported_files(config.places, path)}
    kept = {path: form for path, form in listed.items() if not _repeats(config.places, path, listed, imported)}
    targets = (
        *filter(None, [own]),
        *(Target(file=str(path), form=form, section=section) for path, form in kept.items()),
    )
    if not targets:
        raise InputError("Cursor and Copilot load rules only from a project. Run this inside one, or name a file.")
    return targets


def target_of(placement: Placement) -> Target:
    """The wish that a rule stay where it stands."""
    return Target(file=placement.file, form=placement.form, section=placement.section)


def candidate_files(config: Config, project: str) -> list[Target]:
    """The files of items that a rule could go to: those that exist first, the project's before the user's."""
    places = config.places
    files = [*(project_files(places, Path(project)) if project else ()), *user_files(places)]
    offered = [file for file in files if exists(file) or _worth_creating(file)]
    listed = _distinct(places, sorted(offered, key=lambda file: not exists(file)))
    return [Target(file=str(path), form=form) for path, form in listed.items()]


def sections_of(file: Path | str) -> list[str]:
    """The headings under which a rule may go."""
    return list(dict.fromkeys(section.title for section in parse(read_text(Path(file))).sections if section.title))


def user_files(places: Places) -> Iterator[Path]:
    """Every file of items that agents load in all projects. The fixed names come whether they exist or not."""
    yield places.claude / "CLAUDE.md"
    yield from find_files(places.claude / "rules", "**/*.md")
    yield from (places.codex / "AGENTS.md", places.codex / "AGENTS.override.md", gemini_file(places, places.gemini))


def project_files(places: Places, root: Path) -> Iterator[Path]:
    """The same for one project."""
    yield from (root / name for name in (*CLAUDE_FILES, *AGENTS_FILES, "AGENTS.override.md", _COPILOT))
    yield gemini_file(places, root)
    for folder, suffix, _ in _RULE_FOLDERS.values():
        yield from find_files(root / folder, f"**/*{suffix}")
    yield root / _CURSOR_RULES
    if exists(root / ".git"):
        yield from files_below(root, ("CLAUDE.md", "AGENTS.md", "GEMINI.md"))


def _worth_creating(file: Path) -> bool:
    is_second_name = file.parent.name == ".claude" and exists(file.parent.parent / ".git")
    return file.name != "AGENTS.override.md" and not is_second_name and file.parts[-2:] != (".claude", "AGENTS.md")


def _named_target(config: Config, kind: Kind, project: str, file: str, section: str) -> Target:
    if "\0" in file:
        raise InputError("A file's name cannot hold a null character. Name another file.")
    path = Path(project, config.places.expand(file)).absolute()
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"{config.places.shorten(path)} is a folder. Name a file in it, such as CLAUDE.md.")
    if not exists(path):
        if kind == "skill" and path.name == "SKILL.md":
            return Target(file=str(path), form="skill")
        if kind == "memory" and path.parent.name == "memory" and path.suffix == ".md" and path.name != INDEX:
            return Target(file=str(path), form="auto-memory")
    ((real, form),) = _distinct(config.places, [path]).items()
    return Target(file=str(real), form=form, section=section)


def _own_file(config: Config, name: str, kind: Kind, root: Path | None, agents: Sequence[str]) -> Target | None:
    """The file that is this rule alone. Auto memory exists only for Claude Code, and only within a project."""
    places = config.places
    if kind == "skill":
        folder = root / ".claude" if root else places.claude
        return Target(file=str(folder / "skills" / name / "SKILL.md"), form="skill")
    if kind == "note":
        return Target(file=str((root or places.home) / NOTES / f"{name}.md"), form="note")
    if kind == "memory" and root and "claude-code" in agents:
        name = "memory-entry" if name == "memory" else name  # where case is ignored, that would be the index
        return Target(file=str(auto_memory_folder(config, str(root)) / f"{name}.md"), form="auto-memory")
    return None


def _agent_file(
    places: Places, agent: str, agents: Sequence[str], root: Path | None, personal: bool, globs: list[str]
) -> Path | None:
    if agent == "codex":
        return (root if root and not personal else places.codex) / "AGENTS.md"
    if agent == "gemini":
        return gemini_file(places, root if root and not personal else places.gemini)
    if agent == "claude-code" and personal:
        return _file_for_globs(places.claude / "rules", agent, globs) if globs else places.claude / "CLAUDE.md"
    if root is None:
        return None
    if globs:
        return _file_for_globs(root / _RULE_FOLDERS[agent][0], agent, globs)
    if agent == "claude-code":
        return _claude_file(places, root, with_codex="codex" in agents)
    return root / (_CURSOR_RULES if agent == "cursor" else _COPILOT)


def _claude_file(places: Places, root: Path, with_codex: bool) -> Path:
    for name in ("CLAUDE.md", ".claude/CLAUDE.md", *AGENTS_FILES):
        if os.path.lexists(root / name) and not is_users_own(places, root / name):
            return root / name
    if turned_off_by(places, root / "CLAUDE.md"):
        return root / ("AGENTS.md" if with_codex else CLAUDE_RULES)
    return root / ("AGENTS.md" if with_codex and not exists(root / "CLAUDE.local.md") else "CLAUDE.md")


def _file_for_globs(folder: Path, agent: str, globs: list[str]) -> Path:
    """The file that covers exactly these patterns already, or a new one that is named for them."""
    _, suffix, form = _RULE_FOLDERS[agent]
    wanted = set(expand_braces(globs))
    for file in find_files(folder, f"**/*{suffix}"):
        if set(expand_braces(globs_in(read_text(file), form))) == wanted:
            return file
    # The digest keeps `src/*.py` and `src/**/*.py` apart.
    return folder / f"{slugify(' '.join(globs), 32)}-{digest(*sorted(wanted), length=4)}{suffix}"


def _distinct(places: Places, files: Iterable[Path]) -> dict[Path, Form]:
    """The real files behind these names, each once."""
    found: dict[object, tuple[Path, Form]] = {}
    for file in files:
        real = real_file(places, file)
        is_rule = resolved(places.claude / "rules") in real.parents
        form: Form = "claude-rule" if is_rule else form_of(file if real == resolved(file) else real)
        found.setdefault(identity(real), (real, form))
    return dict(found.values())


def _repeats(places: Places, file: Path, others: Iterable[Path], imported: set[object]) -> bool:
    """Whether this file imports another target, so that its agent would read the rule twice."""
    if not has_imports(file) or identity(file) in imported:
        return False
    return not set(map(identity, others)).isdisjoint(map(identity, imported_files(places, file)))
