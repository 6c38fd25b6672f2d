"""Everything that memory says at present, hand-written lines and ours alike."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..config import Config, Places
from ..ids import digest
from ..markdown import front_matter
from ..markdown.negative_lists import ban_of, ends_in_colon
from ..markdown.outline import Item, parse
from ..markdown_files import exists, find_files, identity, read_text, real_file, resolved
from ..model import Form, MemoryLine, Placement, Rule
from ..projects import checkout_of, same_project
from .agents import INSTRUCTIONS, folder_for, form_of, imports_of, imports_with_rules, working_folder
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
    """Empty for the user's own. For a file above a project, the folder that holds it."""
    folder: str = ""
    """The subfolder of the project for which it speaks."""


def memory_files(config: Config, projects: Iterable[str], rules: Iterable[Rule] = ()) -> list[MemoryFile]:
    """The memory files of the user and of these projects, with any other in which one of the rules stands."""
    places = config.places
    owners = ["", *sorted({project for project in projects if project and not config.excludes(project)})]
    named = [file for project in owners for file in _named_files(config, project)]
    named += [file for project in owners[1:] for file in _files_above(places, Path(project))]
    held = {each.file: (each.form, rule) for rule in rules for each in rule.placements}
    named += [_held_file(Path(file), form, rule) for file, (form, rule) in held.items()]
    found: dict[object, MemoryFile] = {}
    for file in named:
        if exists(file.path):
            real = resolved(file.path) if file.form in WHOLE_FILE else real_file(places, file.path)
            found.setdefault(identity(real), replace(file, path=real))
    return list(found.values())


def read_memory(
    config: Config, projects: Iterable[str], rules: Iterable[Rule], *, labels: bool = False
) -> list[MemoryLine]:
    """Every line of every memory file, then the approved rules that no file holds yet.

    A line of ours carries its rule's id while it has the rule's words. With `labels`, headings and table cells are
    lines too: few are rules, but an agent reads them.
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
        for line in _lines(file, held.get(identity(file.path), []), labels)
    ]
    lines = with_moved_lines(config.places, lines, rules)
    written = {line.rule for line in lines}
    return lines + [_unwritten(rule) for rule in rules if rule.status == "approved" and rule.id not in written]


def _held_file(file: Path, form: Form, rule: Rule) -> MemoryFile:
    """A file in another checkout counts as that checkout's, so that its lines are no doubles of the main one's."""
    if rule.scope == "user" or not rule.project:
        return MemoryFile(file, form, "")
    checkout = checkout_of(file.parent)
    return MemoryFile(file, form, checkout if same_project(checkout, rule.project) else rule.project)


def _subfolder(file: Path, root: Path | None) -> str:
    folder = working_folder(file)
    return "/".join(folder.relative_to(root).parts) if root and folder.is_relative_to(root) else ""


def _files_above(places: Places, root: Path) -> Iterator[MemoryFile]:
    """The files of the folders above a project that some agent loads in it."""
    for file in dict.fromkeys(file for each in INSTRUCTIONS.values() for file in each.inherited(places, root)):
        owner = str(working_folder(file))
        yield from (
            MemoryFile(each, form_of(places, each), owner) for each in (file, *imports_with_rules(places, file))
        )


def _named_files(config: Config, project: str) -> Iterator[MemoryFile]:
    places, root = config.places, Path(project) if project else None
    listed = list(filter(exists, project_files(places, root) if root else user_files(places)))
    folders = {file: _subfolder(file, root) for file in listed}
    for file in listed:
        imported = (
            each for each in imports_of(places, file, surely=False) if each.name not in ("README.md", "SKILL.md")
        )
        folders |= {each: min(folders[file], folders.get(each, folders[file]), key=len) for each in imported}
    yield from (MemoryFile(file, form_of(places, file), project, folder) for file, folder in folders.items())
    for form in WHOLE_FILE:
        folder = folder_for(config, form, root)
        for file in find_files(folder, FORMATS[form].pattern.format("*")) if folder else ():
            yield MemoryFile(file, "list" if file.name == INDEX else form, project)


def _lines(file: MemoryFile, held: Sequence[tuple[Rule, Placement]], labels: bool) -> Iterator[MemoryLine]:
    text = read_text(file.path)
    name = str(file.path)
    if (
        file.form == "note"
        and all(each.form != "note" for _, each in held)
        and any(i.listed for i in parse(text).items)
    ):
        file = replace(file, form="list")  # a section that was moved here, or a list written by hand: not one rule
    globs = globs_in(text, file.form)
    scope = f"path:{','.join(globs)}" if globs else "project" if file.project else "user"
    found = locate(parse(text), [placement for _, placement in held]) if held else []
    ours = {item: pair for item, pair in zip(found, held, strict=True) if item}
    neighbours = neighbours_in(parse(text))
    seen: Counter[str] = Counter()
    for item in _statements(file, text, ours, labels):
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
            neighbours=neighbours.get(item.start, ("", "")),
            folder=file.folder,
        )


def _statements(file: MemoryFile, text: str, ours: Iterable[Item], labels: bool) -> list[Item]:
    """The items that say something. A file that is one rule gives one, and a skill speaks through its description."""
    ours = set(ours)
    if file.form not in WHOLE_FILE:
        outline = parse(text)
        parts = sorted((item for item in ours if item.part), key=lambda item: len(item.preceded_by))
        others = [rest for item in outline.statements if item not in ours for rest in _besides(item, parts)]
        taken = {item.start for item in parts}
        others += (item for item in outline.labels if labels and item.start not in taken)
        said = (item for item in others if _says_something(item, file.path.name == INDEX))
        return sorted((*ours, *said), key=lambda item: (item.start, item not in ours))
    if ours:
        return sorted(ours, key=lambda item: item.start)
    first = statement(text)
    if first and file.form == "skill" and (description := " ".join(front_matter.values(text, "description"))):
        return [replace(first, text=description, start=0, section="")]
    return [first] if first else []


def _besides(item: Item, parts: Sequence[Item]) -> list[Item]:
    """What is left of an item, given the sentences in the file that are rules' own."""
    inside = [part for part in parts if part.start == item.start]
    if not inside:
        return [item]
    ends = (len(part.preceded_by) - len(item.preceded_by) + offset for part in inside for offset in (0, len(part.text)))
    cuts = [0, *ends, len(item.text)]
    return [item.excerpt(start, end) for start, end in zip(cuts[::2], cuts[1::2], strict=True) if start < end]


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
