"""Memory as a tree of files, sections and rules, with their sizes and what each agent loads when a session starts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from ..agents.registry import AGENTS
from ..config import Config
from ..labels import count
from ..llm.prices import count_tokens
from ..markdown.outline import parse
from ..markdown.parts import Part, part_at, sections_in
from ..markdown.text import split_lines
from ..markdown_files import read_text
from ..memory.loading import budget_of, loaded_at_start
from ..memory.moves import find_parts
from ..model import Move
from ..proposals.history import history_of
from ..review import Review
from .listing import Row, memory_rows, search


@dataclass(frozen=True, slots=True, kw_only=True)
class Node:
    """A file, a section or a rule. The rules that no file holds come under a node with no file."""

    key: str
    """It stays the same while the lines around it change."""
    title: str
    above: tuple[str, ...] = ()
    """The keys of the nodes that hold it, outermost first."""
    file: str = ""
    project: str = ""
    """For a file: whose it is. Empty for the user's own."""
    line: int = 0
    """Where it starts, from 1; 0 for a whole file."""
    lines: int = 0
    tokens: int = 0
    budget: str = ""
    """For a file: `42 of 200 lines`."""
    over_budget: bool = False
    row: Row | None = None
    move: Move | None = None
    """The approved move that will take it away."""

    @property
    def depth(self) -> int:
        return len(self.above)

    @property
    def size(self) -> str:
        return f"{self.budget or count(self.lines, 'line')}, {count(self.tokens, 'token')}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Start:
    """What one agent reads at the start of every session."""

    agent: str
    title: str
    files: tuple[str, ...]
    lines: int
    tokens: int

    @property
    def size(self) -> str:
        return f"{count(self.lines, 'line')}, {count(self.tokens, 'token')}"


@dataclass(frozen=True, slots=True)
class MemoryTree:
    rows: Sequence[Row]
    moves: Sequence[Move]

    @classmethod
    def of(cls, review: Review, nearby: Sequence[str], project: str = "") -> "MemoryTree":
        """The user's own memory with one project's, or with that of all known projects and those `nearby`."""
        rows = memory_rows(review, nearby)
        if project:
            rows = [row for row in rows if row.line.applies_to(project)]
        return cls(rows, history_of(review.store).waiting_moves())

    def nodes(self, query: str = "") -> list[Node]:
        """Each node before those that it holds. With a query, only the rules that match, and what holds them."""
        found = []
        for (place, file), group in groupby(search(self.rows, query), lambda row: (row.place, row.line.file)):
            rows = list(group)
            found += _file_nodes(place, file, rows, self.moves) if file else _loose_nodes(place, rows)
        wanted = {key for node in found if node.row for key in (node.key, *node.above)}
        return [node for node in found if not query or node.key in wanted]


def text_of(node: Node) -> str:
    """All that a node holds, as its file has it: for a rule, its sub-items too."""
    if not node.file:
        return node.title
    outline = parse(read_text(Path(node.file)))
    part = part_at(outline, node.line - 1) if node.line else None
    return "".join(outline.lines[part.start : part.end]) if part else outline.text


def starts_in(config: Config, folder: str) -> list[Start]:
    """What each agent loads when a session starts in this folder or, for "", in any, if it loads anything."""
    starts = []
    for name, agent in AGENTS.items():
        files = loaded_at_start(config, name, Path(folder) if folder else None)
        if texts := [read_text(file) for file in files]:
            lines, tokens = sum(len(split_lines(text)) for text in texts), sum(map(count_tokens, texts))
            starts.append(
                Start(agent=name, title=agent.title, files=tuple(map(str, files)), lines=lines, tokens=tokens)
            )
    return starts


def _loose_nodes(title: str, rows: Iterable[Row]) -> list[Node]:
    return [Node(key=title, title=title), *(Node(key=row.key, title=row.text, above=(title,), row=row) for row in rows)]


def _file_nodes(place: str, file: str, rows: Sequence[Row], moves: Sequence[Move]) -> list[Node]:
    text = read_text(Path(file))
    outline, budget = parse(text), budget_of(file, text.encode())
    own = [move for move in moves if move.file == file]
    parts = find_parts(outline, own) if own else {}
    leaving = {n + 1: move for move in own if (part := parts.get(move.id)) for n in range(part.start, part.end)}
    top = Node(key=file, title=place, file=file, lines=budget.lines, tokens=count_tokens(text))
    top = replace(
        top,
        project="" if rows[0].line.scope == "user" else rows[0].line.project,
        budget=budget.label,
        over_budget=budget.over,
    )
    nodes, open_nodes, keys = [top], [top], set[str]()
    starts: list[tuple[int, Part | Row]] = [(part.start + 1, part) for part in sections_in(outline)]
    for line, each in sorted([*starts, *((row.line.line, row) for row in rows)], key=lambda entry: entry[0]):
        while open_nodes[-1].line and line >= open_nodes[-1].line + open_nodes[-1].lines:
            open_nodes.pop()
        above = tuple(node.key for node in open_nodes)
        if isinstance(each, Row):
            node = Node(
                key=each.key, title=each.text, above=above, file=file, line=line, row=each, move=leaving.get(line)
            )
        else:
            key = f"{above[-1]}#{each.heading}"
            while key in keys:
                key += "'"
            keys.add(key)
            node = Node(
                key=key,
                title=each.heading,
                above=above,
                file=file,
                line=line,
                lines=each.end - each.start,
                tokens=count_tokens("".join(outline.lines[each.start : each.end])),
                move=leaving.get(line),
            )
            open_nodes.append(node)
        nodes.append(node)
    return nodes
