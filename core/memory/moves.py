"""Planning moves: whole sections or items leave a memory file for another, or for good, with every line as it was."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from ..errors import WriteError
from ..markdown.edit import insert_items
from ..markdown.front_matter import quote
from ..markdown.outline import Outline, parse
from ..markdown.parts import Part, check_movable, fingerprint, items_in, pasted, sections_in, without_lines
from ..model import Move, Placement, Rule
from .formats import FORMATS, WHOLE_FILE, globs_of
from .locate import locate
from .workspace import FileDraft, Workspace, check_writable

POINTERS = "Read on demand"
"""The heading under which a file says where its sections went."""

_RELATIVE = re.compile(r"(?:^|\s)@[\w~./][^\s`]*\.\w+|\]\((?![a-z]+:|/)[^)\s]+\)", re.MULTILINE)


class ChangedError(WriteError):
    """The lines that were approved for a move are not there as they were."""


@dataclass
class Moved:
    """What came of some moves."""

    rules: list[Rule]
    """All the rules, with those that stood in the moved lines brought along."""
    settled: list[str] = field(default_factory=list)
    """The ids of the moves that are made, or that can no longer be made."""
    refused: list[tuple[str, str]] = field(default_factory=list)
    """The file that is in the way of a move, and words that go on from that file's name."""


def make_moves(workspace: Workspace, moves: Sequence[Move], rules: Sequence[Rule]) -> Moved:
    """Make the moves in the workspace's drafts. Lines leave a file only if they have arrived in the other."""
    moved = Moved(list(rules))
    for path, group in groupby(sorted(moves, key=lambda move: move.file), lambda move: workspace.real(move.file)):
        wanted = list(group)
        try:
            source = workspace.draft(path)
            outline = parse(source.text)
            check_writable(path)
        except WriteError as error:
            moved.refused += [(str(path), str(error))]
        else:
            _move_out(workspace, source, outline, wanted, moved)
    return moved


def find_parts(outline: Outline, moves: Sequence[Move]) -> dict[str, Part]:
    """By the move's id, the part that has exactly the approved lines. Of two such, only the one on the same line."""
    alike: dict[str, list[Part]] = {}
    for part in (*sections_in(outline), *items_in(outline)):
        alike.setdefault(fingerprint(outline, part), []).append(part)
    found = {}
    for move in moves:
        parts = alike.get(move.fingerprint, [])
        if len(parts) > 1:
            parts = [part for part in parts if part.start + 1 == move.line]
        if parts:
            found[move.id] = parts[0]
    return found


def _move_out(workspace: Workspace, source: FileDraft, outline: Outline, moves: Sequence[Move], moved: Moved) -> None:
    parts = find_parts(outline, moves)
    placed = list(_placed_in(workspace, source.path, outline, moved.rules))
    taken: set[int] = set()
    pointers: list[str] = []
    stuck: list[Part] = []

    def depth(move: Move) -> int:
        part = parts.get(move.id)
        return sum(other != part and other.holds(part) for other in parts.values()) if part else 0

    for move in sorted(moves, key=depth, reverse=True):  # an item goes its own way before its section leaves
        file = move.file
        try:
            part = parts.get(move.id)
            if part is None or part.start in taken:
                raise ChangedError(
                    f"has changed at “{move.title}” since that was approved, so it stays. Move it again."
                )
            if any(map(part.holds, stuck)):
                raise WriteError(f"keeps “{move.title}” until the part of it that goes elsewhere can be written.")
            check_movable(outline, part)
            numbers = [number for number in range(part.start, part.end) if number not in taken]
            if move.pointer:
                source.encoded(move.pointer)
            if file := move.to:
                _paste(workspace, source, move, part, [outline.lines[number] for number in numbers])
        except WriteError as error:
            again = any(each.title == move.title and each.id in parts for each in moves if part is None)
            moved.refused += [] if again else [(file, str(error))]
            moved.settled += [move.id] if isinstance(error, ChangedError) else []
            stuck += [part] if part and not isinstance(error, ChangedError) else []
            continue
        for index, placement, line in placed:
            if line in numbers:
                moved.rules[index] = _brought_along(moved.rules[index], placement, move)
        taken.update(numbers)
        pointers += [move.pointer] if move.pointer else []
        moved.settled.append(move.id)
    if taken:
        rest = parse(without_lines(outline, taken))
        present = {item.text for item in rest.items}
        new = [(pointer, POINTERS) for pointer in dict.fromkeys(pointers) if pointer not in present]
        source.after = source.encoded(insert_items(rest, new)[0] if new else rest.text)


def _paste(workspace: Workspace, source: FileDraft, move: Move, part: Part, lines: Sequence[str]) -> None:
    path = workspace.real(move.to)
    if path == source.path:
        raise ChangedError("is now the same file as the one that the lines are in, so they stay.")
    draft = workspace.draft(path)
    if draft.after is None:
        workspace.check_place(path)
    check_writable(path)
    text = draft.text
    if draft.after is None and move.form == "skill":
        text = f"---\nname: {quote(path.parent.name)}\ndescription: {quote(move.description)}\n---\n"
    elif draft.after is None:
        text = FORMATS[move.form].header(globs_of(move.scope))
    draft.after = draft.encoded(pasted(text, part, lines))
    if ".local." in source.path.name and ".local." not in path.name:
        draft.notes.append(f"{source.path.name} is yours alone. If these lines are private, do not commit this file.")
    if (reference := _RELATIVE.search("".join(lines))) and path.parent != source.path.parent:
        draft.notes.append(
            f"`{reference[0].strip().lstrip(']')}` was written for the old file. See that it still works."
        )


def _placed_in(
    workspace: Workspace, path: Path, outline: Outline, rules: Sequence[Rule]
) -> Iterator[tuple[int, Placement, int]]:
    """The rules that stand in a file: each by its index, with its placement and its line."""
    held = [(n, each) for n, rule in enumerate(rules) for each in rule.placements if workspace.file_of(each) == path]
    for (index, placement), item in zip(held, locate(outline, [each for _, each in held]), strict=True):
        if item:
            yield index, placement, item.start


def _brought_along(rule: Rule, old: Placement, move: Move) -> Rule:
    """The rule once its line has gone where the move takes it. If that is nowhere, the rule is retired."""
    others = tuple(each for each in rule.placements if each != old)
    if rule.targets and not any(each.file == old.file and each.section in ("", old.section) for each in rule.targets):
        if not move.to:  # it was approved for another place, and still goes there
            return replace(rule, placements=others)
        form = "list" if move.form in WHOLE_FILE else move.form
        return replace(rule, placements=(*others, replace(old, file=move.to, form=form, created=False)))
    if not move.to:
        return replace(rule, placements=others, targets=(), status="retired")
    form = "list" if move.form in WHOLE_FILE or globs_of(rule.scope) else move.form
    new = replace(old, file=move.to, form=form, created=False, created_section=False, started_with="")
    targets = (replace(each, file=move.to, form=form) if each.file == old.file else each for each in rule.targets)
    scope = move.scope if move.scope and not others and form == move.form and not globs_of(rule.scope) else rule.scope
    if globs_of(scope) and form == "list":
        scope = rule.scope
    return replace(rule, placements=(*others, new), targets=tuple(targets), scope=scope)
