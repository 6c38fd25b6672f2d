"""Whether an agent will really load what a file holds: size caps, override files and shadowing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..agents.instructions import Cap, PlannedFile
from ..agents.registry import AGENTS
from ..config import Config
from ..errors import WriteError
from ..labels import count
from ..markdown import front_matter
from ..markdown.text import decode, split_lines
from ..markdown_files import exists, find_files, read_text, real_file, resolved
from ..model import Form, Rule, Target
from ..projects import project_of
from .agents import INSTRUCTIONS, form_of, reads, working_folder
from .formats import FORMATS, INDEX, globs_in, globs_of, is_always_loaded

_COMMENT = re.compile(r"<!--(.*?)-->|^\[//\]: # (.*?)$", re.DOTALL | re.MULTILINE)
_GENERATED = re.compile(r"auto-?\s?generated|generated (?:by|from|with|file)|do not (?:edit|modify)|@generated", re.I)
_BANNER = re.compile(
    r"^\W*(?:(?:note|warning|important)\W+)?(?:this (?:file|document) (?:is|was) (?:\w+[ -])?(?:auto)?generated"
    r"|auto-?\s?generated\b|generated (?:by|from)\b|do not (?:edit|modify)(?: this file| directly| by hand|\W*$))",
    re.IGNORECASE | re.MULTILINE,
)
_SOURCE = re.compile(r"(?:source:|from) `?([\w.~/-]+\.\w+)", re.IGNORECASE)
_GENERATORS = {".ruler": "ruler", ".rulesync": "rulesync", ".ai-rulez": "ai-rulez"}
"""The folders from which tools write all agents' files. Some leave no mark in what they write."""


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
    caps = _caps(path)
    line_cap = min((cap.lines for cap in caps if cap.lines), default=None)
    return Budget(lines, len(content), line_cap, min((cap.size for cap in caps if cap.size), default=None))


def loading_notes(config: Config, path: Path, content: bytes, form: Form, rules: Sequence[Rule]) -> list[str]:
    """Warnings for the rules that are going into a file which will then hold `content`."""
    decoded = decode(content)
    planned = PlannedFile(path, decoded.text, len(content), form, globs_in(decoded.text, form), rules)
    notes = [note for each in INSTRUCTIONS.values() for note in each.warnings(config, planned)]
    notes = [*passed_caps(config, path, content), *_scope_notes(planned), *(notes or _unread_notes(config, planned))]
    if decoded.encoding != "utf-8":
        notes.append(f"The file stays in {decoded.encoding}. Agents read UTF-8 and may garble it.")
    return notes


def generated_notes(config: Config, path: Path, content: bytes | None) -> list[str]:
    """A warning if another tool writes this file, and so would undo any change to it."""
    folder, text = working_folder(path), decode(content).text
    if any(name in path.parts for name in _GENERATORS):
        return []
    for name, tool in _GENERATORS.items():
        if sources := find_files(folder / name, "**/*.md") if path.name != INDEX else ():
            source = config.places.shorten(min(sources, key=lambda file: file.name != "AGENTS.md"))
            return [f"{tool} may write over this file. Its source is {source}: choose that file, then run {tool}."]
    top = "".join(split_lines(text)[: front_matter.length(split_lines(text)) + 8])
    comments = ["".join(found) for found in _COMMENT.findall(top)]
    marks = [each for each in comments if not re.search(r"(?i)begin|start", each)]
    marks = [each for each in marks if _GENERATED.search(each) or re.match(r"(?i)\s*source: \S+\.md\s*$", each)]
    marks += [line for line in _COMMENT.sub("", top).splitlines() if _BANNER.match(line)]
    if not marks:
        return []
    named = _SOURCE.search(" ".join(marks))
    cure = f" Its source is {named[1]}: choose that file." if named else ""
    return [f"This file says that it is generated, so its tool may write over the change.{cure}"]


def loaded_at_start(config: Config, agent: str, folder: Path | None) -> list[Path]:
    """The files that an agent loads at the start of every session in this folder, or for None in any."""
    each, places = INSTRUCTIONS[agent], config.places
    files = [file for file in each.loaded(places, folder) if is_always_loaded(read_text(file), form_of(places, file))]
    memory = each.folder_for(config, "auto-memory", folder and Path(project_of(folder)))
    return [*files, memory / INDEX] if memory and exists(memory / INDEX) else files


def _unread_notes(config: Config, planned: PlannedFile) -> Iterator[str]:
    """For a file that an agent's own only mentions, and for one that no agent loads."""
    path, places = planned.path, config.places
    if planned.form != "list" or not planned.rules:
        return
    for rule in planned.rules:
        for agent in (agent for agent in rule.agents if agent in INSTRUCTIONS):
            each, root = INSTRUCTIONS[agent], Path(rule.project) if rule.project else None
            own = each.project_target(places, root) if root else each.user_target(places)
            if own and resolved(own) != path == real_file(places, own) and not reads(config, agent, rule.targets):
                yield f"{AGENTS[agent].title} loads {own.name}, which only mentions this file: it may not load."
    here = [Target(file=str(path))]
    is_source = path.name == INDEX or any(name in path.parts for name in _GENERATORS)
    if not is_source and not any(reads(config, agent, here) for agent in INSTRUCTIONS):
        yield "No agent loads this file by itself. Import it from a file that they do load, or choose another."


def _caps(path: Path) -> list[Cap]:
    return [cap for each in INSTRUCTIONS.values() for cap in each.caps(path)]


def passed_caps(config: Config, path: Path, content: bytes) -> list[str]:
    """Each cap that the file passes, with what the agent does there."""
    budget, notes = budget_of(path, content), []
    for cap in _caps(path):
        if cap.effect and replace(budget, line_cap=cap.lines, size_cap=cap.size).over:
            notes.append(cap.effect)
        elif cap.lines and budget.lines > cap.lines:
            notes.append(
                f"{budget.lines:,} lines is over the advised {cap.lines}. It loads, but is followed less closely."
            )
    return notes + [
        note for each in INSTRUCTIONS.values() for note in each.size_warnings(config.places, path, len(content))
    ]


def _scope_notes(planned: PlannedFile) -> Iterator[str]:
    wants_globs = [bool(globs_of(rule.scope)) for rule in planned.rules]
    if planned.globs and not all(wants_globs):
        yield f"This file loads only for files that match {', '.join(planned.globs)}."
    elif FORMATS[planned.form].globs_field and not planned.globs and any(wants_globs):
        yield "This file names no paths, so the rule will load for every file."
