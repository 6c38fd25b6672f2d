"""The rules that an agent is served. One that has been written follows its line, which people edit and delete."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..config import Config
from ..ids import slugify
from ..markdown_files import why_unreadable
from ..memory.formats import WHOLE_FILE
from ..memory.inventory import memory_files, read_memory
from ..memory.locate import doubts_of, rule_text_at
from ..model import MemoryLine, Rule
from ..projects import same_project
from ..proposals.relapses import line_of
from ..store import Store


def rules_in_scope(rules: Iterable[Rule], project: str) -> list[Rule]:
    """The user's and this project's, retired ones too: their lines must not be taken for those of others."""
    return [rule for rule in rules if rule.scope == "user" or same_project(rule.project, project)]


def served_rules(config: Config, rules: Sequence[Rule], project: str) -> list[Rule]:
    """The rules as their files now word them, less those that are retired or were deleted from every file."""
    return _served_from(read_memory(config, [project], rules) if any(map(_is_written, rules)) else (), rules)


def _served_from(memory: Iterable[MemoryLine], rules: Sequence[Rule]) -> list[Rule]:
    """`served_rules`, for memory that has been read already."""
    lines: defaultdict[str, list[MemoryLine]] = defaultdict(list)
    for line in memory:
        lines[line.rule].append(line)
    found = (_as_written(rule, lines[rule.id], rules) if _is_written(rule) else rule for rule in rules)
    return [rule for rule in found if rule and rule.status != "retired"]


def served_memory(config: Config, store: Store, project: str) -> list[MemoryLine]:
    """The served rules and the hand-written lines, which an agent's suggestion must not repeat."""
    rules = rules_in_scope(store.rules.all(), project)
    memory = read_memory(config, [project], rules, labels=True)
    return [*map(line_of, _served_from(memory, rules)), *(line for line in memory if not line.rule)]


def files_behind(config: Config, rules: Sequence[Rule], project: str) -> set[str]:
    """The files on which `served_rules` depends."""
    written = list(filter(_is_written, rules))
    present = memory_files(config, [project], written) if written else ()
    return {str(file.path) for file in present} | {place.file for rule in written for place in rule.placements}


def _is_written(rule: Rule) -> bool:
    return rule.status == "applied" and bool(rule.placements)


def _as_written(rule: Rule, lines: Sequence[MemoryLine], rules: Sequence[Rule]) -> Rule | None:
    """Where only a similar line is left, that is served as the hand-written line that it is, under its own id."""
    homes = tuple(place for place in rule.placements if place.form in WHOLE_FILE)  # other lines only point to these
    places = homes or rule.placements
    if any(line.form in WHOLE_FILE or not homes for line in lines) or any(
        why_unreadable(Path(each.file)) for each in places
    ):
        return rule
    for doubt in doubts_of([replace(rule, placements=places)], rules):
        if line := doubt.line:
            text = rule_text_at(rule, doubt.placement, line.text)
            place = replace(doubt.placement, text=line.text)
            return replace(rule, id=line.id, text=text, slug=slugify(text), why="", how="", placements=(place,))
    return None
