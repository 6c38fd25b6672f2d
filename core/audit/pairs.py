"""Lines that say the same or the opposite, among those that an agent has before it at once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from ..config import Places
from ..memory.agents import readers_of
from ..memory.formats import shorten
from ..model import MemoryLine
from ..text.similarity import Relation, is_sentence, likely_relation, similar_pairs
from ..text.words import term_set
from .findings import Finding, Statement, finding

_LONGEST = 400
"""Characters. A longer paragraph makes several points, so neither its likeness nor its side means much."""


def find_pairs(found: Sequence[Statement], places: Places) -> Iterator[Finding]:
    lines = [each.line for each in found if _is_comparable(each)]
    personal = [line for line in lines if not line.project]
    readers = lru_cache(maxsize=None)(lambda file: readers_of(places, Path(file)))
    copies = Counter(line.id for line in lines)
    spent: set[str] = set()
    contested: set[str] = set()
    for project in sorted({line.project for line in lines}):
        group = [*personal, *(line for line in lines if line.project == project)] if project else personal
        for first, second, relation in _similar(group):
            if first.id == second.id or second.project != project or {first.id, second.id} & spent:
                continue
            opposed = relation == "opposite"
            if relation == "unrelated" or not _same_ground(first, second):
                continue
            first, second = sorted((first, second), key=lambda line: (_narrowness(line), -copies[line.id]))
            together = not (first.file and second.file) or readers(first.file) & readers(second.file)
            if opposed and not {first.id, second.id} <= contested:  # or many lines at odds would flood the queue
                contested |= {first.id, second.id}
                yield _contradiction(first, second, places)
            elif not opposed and together and _in_one_context(first, second):
                spent.add(second.id)  # three copies make two findings, not three
                yield _duplicate(first, second, places)


def _similar(lines: Sequence[MemoryLine]) -> Iterator[tuple[MemoryLine, MemoryLine, Relation]]:
    for index, match in similar_pairs([line.text for line in lines]):
        first, second = lines[index], lines[match.index]
        yield first, second, likely_relation(first.text, second.text, match.score)


def _is_comparable(statement: Statement) -> bool:
    line = statement.line
    return statement.stands_alone and line.form != "skill" and len(line.text) <= _LONGEST and bool(term_set(line.text))


def _in_one_context(first: MemoryLine, second: MemoryLine) -> bool:
    """A fragment or a labelled entry takes its meaning from its heading, so under another it says something else."""
    if (first.file, first.section) == (second.file, second.section) or (first.rule and second.rule):
        return True
    return all(is_sentence(line.text) for line in (first, second))


def _folder(line: MemoryLine) -> Path:
    """The folder for which a line speaks."""
    file = Path(line.file)
    nested = line.project and file.name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md") and file.parent.name != ".claude"
    return file.parent if nested and file.is_relative_to(line.project) else Path(line.project or "/")


def _same_ground(first: MemoryLine, second: MemoryLine) -> bool:
    if first.file == second.file and first.scope == second.scope:
        return True
    if first.scope != second.scope and all(line.scope.startswith("path:") for line in (first, second)):
        return False
    return _folder(first).is_relative_to(_folder(second)) or _folder(second).is_relative_to(_folder(first))


def _narrowness(line: MemoryLine) -> tuple[int, bool, bool]:
    """The line that holds more widely, and always loads, comes first and stays."""
    return len(_folder(line).parts), line.scope.startswith("path:"), line.form in ("auto-memory", "note")


def _where(line: MemoryLine, places: Places) -> str:
    if not line.file:
        return "not written yet"
    inside = line.project and Path(line.file).is_relative_to(line.project)
    return f"{Path(line.file).relative_to(line.project) if inside else places.shorten(line.file)}:{line.line}"


def _both(first: MemoryLine, verb: str, second: MemoryLine, places: Places) -> str:
    one, other = (f'"{shorten(line.text, 120)}" ({_where(line, places)})' for line in (first, second))
    return f"{other} {verb} {one}."


def _duplicate(first: MemoryLine, second: MemoryLine, places: Places) -> Finding:
    message = _both(first, "repeats", second, places)
    fuller = max(first.text, second.text, key=lambda text: len(term_set(text)))
    return finding("duplicate", message, "merge", (first, second), (first.text, fuller, second.text), "b")


def _contradiction(first: MemoryLine, second: MemoryLine, places: Places) -> Finding:
    message = _both(first, "contradicts", second, places) + " An agent may follow either."
    if _narrowness(first)[:2] == _narrowness(second)[:2]:
        return finding("contradiction", message, "merge", (first, second), (first.text, second.text, second.text), "b")
    # The narrower line is probably meant as an exception, and merging would spread it or lose it.
    text = second.text.rstrip(".")
    wordings = (f"{text}, as an exception to the general rule.", f"{text}. Here this overrides any general rule.")
    return finding("contradiction", message, "replace", (second,), (*wordings, first.text), "b")
