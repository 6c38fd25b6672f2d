"""Everything that memory says at present, hand-written lines and ours alike."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..config import Config
from ..ids import digest
from ..markdown import front_matter
from ..markdown.negative_lists import ban_of, ends_in_colon
from ..markdown.outline import Item, parse
from ..markdown_files import exists, find_files, identity, read_text, real_file, resolved
from ..model import Form, MemoryLine, Placement, Rule
from .agents import folder_for, form_of, imports_of
from .formats import FORMATS, INDEX, WHOLE_FILE, globs_in
from .locate import key_at, locate, neighbours_in, text_at, with_moved_lines
from .single_rule_files import linked_entries, statement
from .targets import project_files, user_files

_NO_STATEMENT = re.compile(r"@\S+(?: @\S+)*|(?:!?\[[^\]]*\]\(#[^)]*\))|\[?!\[.*|[\W\d]*")


@dataclass(frozen=True, slots=True)
class MemoryFile:
    """A real file that some agent loads."""

    path: Path
    form: Form
    project: str
    """Empty for the user's own."""


def memory_files(config: Config, projects: Iterable[str], rules: Iterable[Rule] = ()) -> list[MemoryFile]:
    """The memory files of the user and of these projects, with any other in which one of the rules stands."""
    places = config.places
    owners = ["", *sorted({project for project in projects if project and not config.excludes(project)})]
    named = [file for project in owners for file in _named_files(config, project)]
    held = {each.file: (each.form, _owner(rule)) for rule in rules for each in rule.placements}
    named += [MemoryFile(Path(file), form, project) for file, (form, project) in held.items()]
    found: dict[object, MemoryFile] = {}
    for file in named:
        if exists(file.path):
            real = resolved(file.path) if file.form in WHOLE_FILE else real_file(places, file.path)
            found.setdefault(identity(real), replace(file, path=real))
    return list(found.values())


def read_memory(config: Config, projects: Iterable[str], rules: Iterable[Rule]) -> list[MemoryLine]:
    """Every line of every memory file, then the approved rules that no file holds yet.

    A line of ours carries its rule's id, also after it was lightly edited by hand, or moved, even to another file.
    """
    rules = list(rules)
    by_name: dict[str, list[tuple[Rule, Placement]]] = {}
    for rule in rules:
        for placement in rule.placements:
            by_name.setdefault(placement.file, []).append((rule, placement))
    held: dict[object, list[tuple[Rule, Placement]]] = {}
    for name, pairs in by_name.items():
        is_whole = pairs[0][1].form in WHOLE_FILE
        held.setdefault(identity(Path(name) if is_whole else real_file(config.places, Path(name))), []).extend(pairs)
    lines = [
        line
        for file in memory_files(config, projects, rules)
        for line in _lines(file, held.get(identity(file.path), []))
    ]
    lines = with_moved_lines(lines, rules)
    written = {line.rule for line in lines}
    return lines + [_unwritten(rule) for rule in rules if rule.status == "approved" and rule.id not in written]


def _owner(rule: Rule) -> str:
    return "" if rule.scope == "user" else rule.project


def _named_files(config: Config, project: str) -> Iterator[MemoryFile]:
    places, root = config.places, Path(project) if project else None
    listed = list(filter(exists, project_files(places, root) if root else user_files(places)))
    imported = [each for file in listed for each in imports_of(places, file)]
    for file in (*listed, *(each for each in imported if each.name not in ("README.md", "SKILL.md"))):
        yield MemoryFile(file, form_of(places, file), project)
    for form in WHOLE_FILE:
        folder = folder_for(config, form, root)
        for file in find_files(folder, FORMATS[form].pattern.format("*")) if folder else ():
            yield MemoryFile(file, "list" if file.name == INDEX else form, project)


def _lines(file: MemoryFile, held: Sequence[tuple[Rule, Placement]]) -> Iterator[MemoryLine]:
    text = read_text(file.path)
    name = str(file.path)
    globs = globs_in(text, file.form)
    scope = f"path:{','.join(globs)}" if globs else "project" if file.project else "user"
    found = locate(parse(text), [placement for _, placement in held]) if held else []
    ours = {item: pair for item, pair in zip(found, held, strict=True) if item}
    neighbours = neighbours_in(parse(text))
    seen: Counter[str] = Counter()
    for item in _statements(file, text, ours):
        rule, placement = ours.get(item, (None, None))
        said = item.sentence
        seen[said] += 1
        copy = [str(seen[said])] if seen[said] > 1 else []
        yield MemoryLine(
            id=rule.id if rule else digest(name, said, *copy),
            text=text_at(rule, placement) if rule and placement and item.key == key_at(placement) else said,
            file=name,
            line=item.start + 1,
            section=item.section,
            form=file.form,
            scope=rule.scope if rule else scope,
            project=rule.project if rule else file.project,
            rule=rule.id if rule else "",
            neighbours=neighbours.get(item, ("", "")),
        )


def _statements(file: MemoryFile, text: str, ours: Iterable[Item]) -> list[Item]:
    """The items that say something. A file that is one rule gives one, and a skill speaks through its description."""
    ours = set(ours)
    if file.form not in WHOLE_FILE:
        return [item for item in parse(text).items if item in ours or _says_something(item, file.path.name == INDEX)]
    if ours:
        return sorted(ours, key=lambda item: item.start)
    first = statement(text)
    if first and file.form == "skill" and (description := " ".join(front_matter.values(text, "description"))):
        return [replace(first, text=description, start=0, section="")]
    return [first] if first else []


def _says_something(item: Item, in_index: bool) -> bool:
    if _NO_STATEMENT.fullmatch(item.text) or (in_index and item.text.startswith("[") and linked_entries(item.text)):
        return False
    if item.children_end > item.end and ban_of(item.text):
        return False  # its children say it
    return item.listed or not ends_in_colon(item.text)


def _unwritten(rule: Rule) -> MemoryLine:
    target = next(iter(rule.targets), None)
    return MemoryLine(
        id=rule.id,
        text=rule.text,
        section=target.section if target else "",
        form=target.form if target else "list",
        scope=rule.scope,
        project=rule.project,
        rule=rule.id,
    )
