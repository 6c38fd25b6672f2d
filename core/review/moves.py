"""Approving moves of whole sections and items, and suggesting which to move out of a file that is too long."""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ..config import Config
from ..errors import InputError, NotFoundError, StaleError, WriteError
from ..ids import fresh_id, slugify
from ..labels import count
from ..llm.prices import count_tokens
from ..markdown.escaping import escape
from ..markdown.outline import Outline, parse
from ..markdown.parts import Part, check_movable, fingerprint, part_at, sections_in
from ..markdown.text import decode
from ..markdown_files import exists, identity, read_bytes, real_file, resolved
from ..memory.agents import folder_for, readers_of, reads
from ..memory.formats import FORMATS, globs_of, shorten
from ..memory.inventory import memory_files
from ..memory.known import known_memory, known_projects
from ..memory.loading import budget_of
from ..memory.moves import POINTERS, find_parts
from ..memory.plan import Plan, plan_rules
from ..memory.targets import choose_targets
from ..model import Decision, Form, Move, Target, Verb
from ..projects import checkout_of
from ..proposals.history import history_of, new_decision, record
from ..text.redact import redact
from .drafts import Draft, in_file
from .review import Review

_REFERENCE = ("fence", "code_block", "table")
_LONGEST = 200
_ROOM = 0.9
"""A slimmed file is to fill no more of its budget than this, so that the next rule does not put it over again."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Destination:
    """Where lines are to go: a named file if there is one, else the file for a scope, else a new note or skill."""

    kind: Literal["note", "skill", "retire"] = "note"
    scope: str = ""
    file: str = ""


class Mover:
    """What front ends call to move parts of memory files. Like every decision, a move waits for `apply`."""

    def __init__(self, review: Review) -> None:
        self._config, self._store = review.config, review.store

    def draft(self, lines: Mapping[Path, Collection[int]], to: Destination, *, items: bool = True) -> list[Move]:
        """The moves of the sections, and the `items`, that start on these lines of these files, counted from 1."""
        moves: list[Move] = []
        waiting = history_of(self._store).waiting_moves()
        for file, numbers in lines.items():
            moves += _draft(self._config, [*waiting, *moves], file, self._owner(file), numbers, to, items)
        return moves

    def suggest(self, file: Path) -> list[int]:
        """The lines of the headings whose sections, moved to notes, would bring a file within its budget."""
        project, file = self._owner(file), real_file(self._config.places, file)
        relapsed = {relapse.line for relapse in self._store.relapses.all()}
        memory = known_memory(self._config, self._store, filter(None, [project]))
        spare = [line.line for line in memory if line.file == str(file) and line.id in relapsed]
        return _sections_to_move(self._config, file, spare)

    def preview(self, moves: Sequence[Move]) -> Plan:
        """What these moves alone would do to the files."""
        written = [rule for rule in self._store.rules.all() if rule.status == "applied"]
        return plan_rules(self._config, written, moves=moves)

    def approve(self, moves: Sequence[Move]) -> Decision:
        """Approve moves as one action. Raises `StaleError` if their lines have changed since they were drafted."""
        for file in {move.file for move in moves}:
            found = find_parts(read_outline(self._config, Path(file)), moves)
            if changed := next((move for move in moves if move.file == file and move.id not in found), None):
                name = self._config.places.shorten(file)
                raise StaleError(f"“{changed.title}” in {name} has changed since the preview. Look at it again.")
        verb: Verb = "move" if any(move.to for move in moves) else "retire"
        return record(self._store, new_decision(verb, moves=tuple(moves)))

    def _owner(self, file: Path) -> str:
        """The checkout in which a file loads; "" for one of the user's own. A link may lead to a folder of dotfiles."""
        config = self._config
        if file == resolved(file):  # the Memory screen knows a file by its real path
            for each in memory_files(config, known_projects(config, self._store)):
                if each.path == file and not (each.project and file.is_relative_to(each.project)):
                    return each.project
        return "" if in_file(config, Draft(text=""), file).scope == "user" else checkout_of(file.parent)


def _draft(
    config: Config,
    waiting: Sequence[Move],
    file: Path,
    project: str,
    lines: Collection[int],
    to: Destination,
    items: bool,
) -> list[Move]:
    file = real_file(config.places, file)
    outline = read_outline(config, file)
    parts = sorted({_part(config, file, outline, line, items) for line in lines}, key=lambda part: part.start)
    taken = {move.to for move in waiting if not _is_among(move, file, outline, parts)}
    places: dict[object, tuple[Path, Form]] = {}
    moves = []
    for part in (part for part in parts if not any(other != part and other.holds(part) for other in parts)):
        first = " ".join(outline.lines[part.start].split())
        move = Move(
            id=fresh_id(),
            file=str(file),
            line=part.start + 1,
            fingerprint=fingerprint(outline, part),
            title=shorten(redact(part.heading if part.level else first), 80),
        )
        if to.kind != "retire":
            key = part if part.level else part.heading  # the items of one section stay together
            if key not in places:
                places[key] = _place(config, file, project, part, to, taken)
                taken.add(str(places[key][0]))
            move = _aimed(config, move, project, _topic(outline, part), *places[key], to.scope)
        moves.append(move)
    return moves


def describe_saving(moves: Sequence[Move], plan: Plan) -> str:
    """A sentence on how much smaller the plan leaves each file that the moves start from."""
    sentences = []
    for edit in (edit for edit in plan.edits if any(move.file == edit.path for move in moves)):
        before, after = (count_tokens(decode(side).text) for side in (edit.before, edit.after))
        sizes = f"{budget_of(edit.path, edit.before).lines:,} lines to {budget_of(edit.path, edit.after).lines:,}"
        change = f"{count(abs(before - after), 'token')} {'fewer' if after < before else 'more'}"
        sentences.append(f"{Path(edit.path).name} goes from {sizes}: about {change}.")
    return " ".join(sentences)


def _sections_to_move(config: Config, file: Path, spare: Collection[int]) -> list[int]:
    """As few as will do: the largest go first, and code and tables count double, being looked up rather than obeyed.

    Sections that hold one of the `spare` lines go last, since a rule that is ignored already needs to be seen.
    """
    outline = read_outline(config, file)
    budget = budget_of(file, outline.text.encode(errors="replace"))
    name = config.places.shorten(file)
    if not budget.over:
        raise InputError(f"{name} has {budget.label}, which is within its budget.")
    reference = {n for block in outline.blocks if block.kind in _REFERENCE for n in range(block.start, block.end)}

    def order(part: Part) -> tuple[bool, int]:
        span = range(part.start, part.end)
        return any(line - 1 in span for line in spare), -len(span) - len(reference.intersection(span))

    lines, size, chosen = budget.lines + 3, budget.size + len(POINTERS), []
    for part in sorted(_main_sections(outline), key=order):
        if not replace(budget, lines=round(lines / _ROOM), size=round(size / _ROOM)).over:
            break
        chosen.append(part.start + 1)
        lines -= part.end - part.start  # a pointer comes, and a blank line goes
        size -= len("".join(outline.lines[part.start : part.end]).encode(errors="replace")) - 200
    if not chosen:
        raise InputError(f"{name} has no section that could move. Give it headings, or move its items.")
    return sorted(chosen)


def read_outline(config: Config, file: Path) -> Outline:
    try:
        content = read_bytes(file)
        if content is None:
            raise NotFoundError(
                f"There is no file {config.places.shorten(file)}. Name a memory file, such as CLAUDE.md."
            )
        return parse(decode(content).text)
    except WriteError as error:
        raise InputError(f"{config.places.shorten(file)} {error}") from error


def _main_sections(outline: Outline) -> Iterator[Part]:
    """The outermost sections that can move. The file's title, or a section too long for one note, goes by its parts."""
    sections = sections_in(outline)
    parents = {part for part, following in itertools.pairwise(sections) if part.holds(following)}
    sections = [
        part for part in sections if part not in parents or (part != sections[0] and part.end - part.start < _LONGEST)
    ]
    outer: Part | None = None
    for part in sections:
        if part.heading != POINTERS and part.end - part.start > 3 and not (outer and outer.holds(part)):
            try:
                check_movable(outline, part)
            except WriteError:
                continue
            yield (outer := part)


def _part(config: Config, file: Path, outline: Outline, line: int, items: bool) -> Part:
    name = config.places.shorten(file)
    if not 1 <= line <= len(outline.lines):
        raise NotFoundError(f"{name} has no line {line}: it has {count(len(outline.lines), 'line')}.")
    part = part_at(outline, line - 1)
    if part is None or not (part.level or items):
        above = [each for each in sections_in(outline) if each.start < line]
        hint = f" The heading above it is on line {above[-1].start + 1}." if above else ""
        raise InputError(f"Line {line} of {name} is not {'an item or ' * items}a heading that can be moved.{hint}")
    try:
        check_movable(outline, part)
    except WriteError as error:
        raise InputError(f"{name} {error}") from error
    return part


def _is_among(move: Move, file: Path, outline: Outline, parts: Sequence[Part]) -> bool:
    return move.file == str(file) and any(fingerprint(outline, part) == move.fingerprint for part in parts)


def _place(
    config: Config, file: Path, project: str, part: Part, to: Destination, taken: Collection[str]
) -> tuple[Path, Form]:
    if to.file or to.scope:
        agents = sorted(readers_of(config.places, file))
        named = str(config.places.expand(to.file).absolute()) if to.file else ""
        scope = to.scope or "project"
        targets = choose_targets(
            config, slug="", kind="claude-md", scope=scope, project=project, agents=agents, file=named
        )
        if (
            globs_of(scope) and not to.file
        ):  # an agent without path rules gets a note, and a pointer that names the paths
            targets = tuple(target for target in targets if FORMATS[target.form].globs_field)
        if targets and identity(Path(targets[0].file)) == identity(file):
            raise InputError(f"The lines are in {config.places.shorten(file)} already. Choose another place.")
        if targets:
            return Path(targets[0].file), targets[0].form
    form: Form = "skill" if to.kind == "skill" else "note"
    folder = folder_for(config, form, Path(project) if project else None)
    assert folder, "every project, and the user, has a place for notes and one for skills"
    slug = slugify(redact(part.heading) or file.stem)
    paths = (folder / FORMATS[form].pattern.format(f"{slug}-{n}" if n > 1 else slug) for n in itertools.count(1))
    return next(path for path in paths if not exists(path) and str(path) not in taken), form


def _topic(outline: Outline, part: Part) -> str:
    """What an agent is told that the lines are about: their heading, and those under it."""
    inner = [title for start, (_, title) in outline.headings.items() if part.start < start < part.end]
    topic = part.heading or outline.lines[part.start].strip(" -*+\r\n")
    return shorten(redact(f"{topic} ({', '.join(inner)})" if inner else topic), 160)


def _aimed(config: Config, move: Move, project: str, topic: str, path: Path, form: Form, scope: str) -> Move:
    """The move with its destination, and with a pointer if an agent that read the old file would not find the new."""
    places, file = config.places, Path(move.file)
    root = Path(project) if project else None
    found = all(reads(config, agent, [Target(file=str(path), form=form)]) for agent in readers_of(places, file))
    name = path.relative_to(root).as_posix() if root and path.is_relative_to(root) else places.shorten(path)
    paths = ", ".join(f"`{glob}`" for glob in globs_of(scope))
    pointer = f"Read `{name}` when {f'you work on {paths}' if paths else 'this comes up'}: {escape(topic)}"
    return replace(
        move,
        to=str(path),
        form=form,
        scope=scope,
        description=f"Use when this comes up: {topic}",
        pointer="" if found else pointer,
    )
