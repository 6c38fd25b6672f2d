"""Whether an agent will really load what a file holds: size caps, override files and shadowing."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..config import Config
from ..errors import WriteError
from ..ids import count
from ..markdown import front_matter
from ..markdown.text import decode, read_bytes, read_text, split_lines
from ..model import Form, Rule
from .agents import CLAUDE_FILES, INDEX, auto_memory_is_on, claude_files_over, working_folder
from .formats import WHOLE_FILE, form_of, globs_in, globs_of
from .links import exists, identity, imported_files, real_file, resolved

_CODEX_BYTES = 32 << 10
_GENERATED = re.compile(rb"<!--(?![^>]*(?:begin|start))[^>]*(?:auto-?generated|generated (?:by|from))", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Budget:
    """A file's size against what its agent loads or advises. A cap of None is no cap."""

    lines: int
    size: int
    line_cap: int | None
    size_cap: int | None

    @property
    def label(self) -> str:
        """`42 of 200 lines`."""
        if self.line_cap:
            return f"{self.lines:,} of {self.line_cap} lines"
        return count(self.lines, "line")

    @property
    def over(self) -> bool:
        return self.lines > (self.line_cap or self.lines) or self.size > (self.size_cap or self.size)


def budget_of(file: Path | str, content: bytes | None) -> Budget:
    """The budget of a file that holds this content."""
    path, content = Path(file), content or b""
    try:
        lines = len(split_lines(decode(content).text))
    except WriteError:
        lines = content.count(b"\n")
    caps: tuple[int | None, int | None] = (None, None)
    if path.name == INDEX:
        caps = 200, 25_000
    elif path.name.startswith("AGENTS."):
        caps = 200, _CODEX_BYTES
    elif path.name.startswith("CLAUDE.") or form_of(path) == "claude-rule":
        caps = 200, 4 << 20
    elif path.name == "SKILL.md" or path.suffix == ".mdc":
        caps = 500, None
    return Budget(lines, len(content), *caps)


def loading_notes(config: Config, path: Path, content: bytes, form: Form, rules: Sequence[Rule]) -> list[str]:
    """Warnings for the rules that are going into a file which will then hold `content`."""
    notes = [*_size_notes(path, content), *_scope_notes(decode(content).text, form, rules)]
    if path.name == "AGENTS.md":
        notes += _codex_notes(config, path, len(content), rules)
        notes += _shadow_notes(config, path, rules)
    if form == "auto-memory" and not all(auto_memory_is_on(config, rule.project) for rule in rules):
        notes.append("Auto memory is turned off in Claude Code's settings, so this will not load.")
    if path.name == "copilot-instructions.md" and any(rule.scope == "user" for rule in rules):
        notes.append("Copilot keeps personal instructions in its settings, so there this holds for one project only.")
    unserved = (name for rule in rules if rule.scope == "user" for name in _unserved(rule))
    notes += [f"{name} keeps personal rules in its settings, so add this there by hand." for name in unserved]
    if path.name == "CLAUDE.local.md" and not exists(path):
        notes.append("This file is meant for you alone: add it to .gitignore.")
    if _GENERATED.search(content[:500]):
        notes.append("This file says that it is generated, so its tool may write over the rule.")
    if (encoding := decode(content).encoding) != "utf-8":
        notes.append(f"The file stays in {encoding}. Agents read UTF-8 and may garble it.")
    return notes


def _unserved(rule: Rule) -> Iterator[str]:
    """The rule's agents that have no file outside a project, and were given none."""
    if "cursor" in rule.agents and not any(target.form == "cursor" for target in rule.targets):
        yield "Cursor"
    if "copilot" in rule.agents and not any(".github" in Path(target.file).parts for target in rule.targets):
        yield "Copilot"


def _size_notes(path: Path, content: bytes) -> Iterator[str]:
    budget = budget_of(path, content)
    if not budget.over:
        return
    if path.name == INDEX:
        yield f"Claude Code loads only the first 200 lines or 25 KB of {INDEX}, so lines at its end will not load."
    elif budget.size > 4 << 20:
        yield "Claude Code skips a file of over 4 MiB, so nothing in it will load."
    elif budget.line_cap and budget.lines > budget.line_cap:
        yield f"{budget.lines:,} lines is over the advised {budget.line_cap}. It loads, but is followed less closely."


def _scope_notes(text: str, form: Form, rules: Sequence[Rule]) -> Iterator[str]:
    globs = globs_in(text, form)
    wants_globs = [bool(globs_of(rule.scope)) for rule in rules]
    if globs and not all(wants_globs):
        yield f"This file loads only for files that match {', '.join(globs)}."
    elif form == "cursor" and not globs and front_matter.values(text, "alwaysApply") != ["true"]:
        yield "Cursor loads this file only on request: it has no globs, and alwaysApply is not true."
    elif form == "copilot-path" and not front_matter.values(text, "applyTo"):
        yield "Copilot does not load this file by itself: it has no applyTo."
    elif form not in ("list", *WHOLE_FILE) and not globs and any(wants_globs):
        yield "This file names no paths, so the rule will load for every file."
    if form == "cursor" and any(rule.scope == "user" for rule in rules):
        yield "Cursor keeps user rules in its settings, not in a file, so there this holds for one project only."


def _codex_notes(config: Config, path: Path, size: int, rules: Sequence[Rule]) -> Iterator[str]:
    if read_text(path.with_name("AGENTS.override.md")).strip():
        yield "Codex reads AGENTS.override.md in place of this file, so the rule will not load there."
        return
    cap = _CODEX_BYTES
    with suppress(ValueError, TypeError):
        cap = int(tomllib.loads(read_text(config.places.codex / "config.toml")).get("project_doc_max_bytes", cap))
    projects = [resolved(rule.project) for rule in rules if rule.project]
    earlier = {folder for folder in path.parent.parents if any(map(folder.is_relative_to, projects))}
    size += sum(map(_codex_size, (earlier | {resolved(config.places.codex)}) - {path.parent}))
    if size > cap:
        yield f"Codex stops after {cap:,} bytes of AGENTS.md files, and these make {size:,}: the end will not load."


def _codex_size(folder: Path) -> int:
    with suppress(WriteError):
        return len(read_bytes(folder / "AGENTS.override.md") or read_bytes(folder / "AGENTS.md") or b"")
    return 0


def _shadow_notes(config: Config, path: Path, rules: Sequence[Rule]) -> Iterator[str]:
    places = config.places
    if path.parent == resolved(places.codex) or not any(_relies_on_agents_file(config, rule) for rule in rules):
        return
    files = claude_files_over(places, working_folder(path))
    loaded = (each for file in files for each in (real_file(places, file), *imported_files(places, file)))
    if files and identity(path) not in map(identity, loaded):
        yield (
            f"Claude Code does not read this AGENTS.md while {places.shorten(files[0])} exists. "
            "Add the line @AGENTS.md there, or choose that file."
        )


def _relies_on_agents_file(config: Config, rule: Rule) -> bool:
    served = any(
        target.form in ("claude-rule", "auto-memory", "skill") or Path(target.file).name in CLAUDE_FILES
        for target in rule.targets
    )
    return "claude-code" in (rule.agents or config.agents) and not served
