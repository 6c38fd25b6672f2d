"""Whether an agent will really load what a file holds: size caps, override files and shadowing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from ..agents.instructions import Cap, PlannedFile
from ..config import Config
from ..errors import WriteError
from ..ids import count
from ..markdown.text import decode, split_lines
from ..model import Form, Rule
from .agents import INSTRUCTIONS
from .formats import FORMATS, globs_in, globs_of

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
    caps = _caps(path)
    line_cap = min((cap.lines for cap in caps if cap.lines), default=None)
    return Budget(lines, len(content), line_cap, min((cap.size for cap in caps if cap.size), default=None))


def loading_notes(config: Config, path: Path, content: bytes, form: Form, rules: Sequence[Rule]) -> list[str]:
    """Warnings for the rules that are going into a file which will then hold `content`."""
    decoded = decode(content)
    planned = PlannedFile(path, decoded.text, len(content), form, globs_in(decoded.text, form), rules)
    notes = [*islice(_size_notes(path, content), 1), *_scope_notes(planned)]
    notes += (note for each in INSTRUCTIONS.values() for note in each.warnings(config, planned))
    if _GENERATED.search(content[:500]):
        notes.append("This file says that it is generated, so its tool may write over the rule.")
    if decoded.encoding != "utf-8":
        notes.append(f"The file stays in {decoded.encoding}. Agents read UTF-8 and may garble it.")
    return notes


def _caps(path: Path) -> list[Cap]:
    return [cap for each in INSTRUCTIONS.values() for cap in each.caps(path)]


def _size_notes(path: Path, content: bytes) -> Iterator[str]:
    budget = budget_of(path, content)
    for cap in _caps(path):
        if cap.effect and replace(budget, line_cap=cap.lines, size_cap=cap.size).over:
            yield cap.effect
        elif cap.lines and budget.lines > cap.lines:
            yield f"{budget.lines:,} lines is over the advised {cap.lines}. It loads, but is followed less closely."


def _scope_notes(planned: PlannedFile) -> Iterator[str]:
    wants_globs = [bool(globs_of(rule.scope)) for rule in planned.rules]
    if planned.globs and not all(wants_globs):
        yield f"This file loads only for files that match {', '.join(planned.globs)}."
    elif FORMATS[planned.form].globs_field and not planned.globs and any(wants_globs):
        yield "This file names no paths, so the rule will load for every file."
