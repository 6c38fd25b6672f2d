"""Approved rules as topic files under `/memories`, and the memory tool's six commands over any such set of files.

The files exist only in memory, so no path that an agent gives can lead to the disk.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Protocol
from urllib.parse import unquote

from ..errors import InputError, NotFoundError
from ..markdown.headings import FALLBACK, topic_of
from ..markdown.negative_lists import ban_of
from ..model import Rule
from ..text.words import STOP_WORDS, words

ROOT = "/memories"
LONGEST_PATH = 200

_SEGMENT = re.compile(r"\w(?:[\w .+,()-]*[\w)])?")


def memory_path(path: str) -> str:
    """A path in its one spelling, `/memories/...`. A relative one is taken from there, and any other is refused."""
    if len(path) > LONGEST_PATH:
        raise InputError(f"That path has {len(path):,} characters, and the limit is {LONGEST_PATH}. Use a shorter one.")
    parts = [part for part in unquote(path).split("/") if part not in ("", ".")]
    rooted = parts[:1] == [ROOT[1:]]
    if (path.startswith("/") and parts and not rooted) or not all(map(_SEGMENT.fullmatch, parts)):
        raise InputError(
            f"The path {path!r} is outside {ROOT}, or is no plain name. Use one such as {ROOT}/testing.md."
        )
    return "/".join([ROOT, *parts[rooted:]])


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")


PAGE_RULES = 40
PAGE_CHARACTERS = 16_000
"""A topic with more becomes a folder, so that reading one file stays cheap."""


@dataclass(frozen=True, slots=True)
class Hit:
    """A rule that a search found."""

    id: str
    text: str
    score: float
    """From 0 to 1."""
    scope: str


@dataclass(frozen=True, slots=True)
class Page:
    """One topic file."""

    topic: str
    rules: tuple[Rule, ...]

    @property
    def text(self) -> str:
        return f"# {self.topic}\n\n" + "".join(f"- {served(rule)}\n" for rule in self.rules)


def served(rule: Rule | Hit) -> str:
    """A rule as an agent reads it: on one line, with the paths that it is limited to."""
    return " ".join(rule.text.split()) + limit_of(rule)


def limit_of(rule: Rule | Hit) -> str:
    return f" (Only for {rule.scope.removeprefix('path:')}.)" if rule.scope.startswith("path:") else ""


def topic_for(rule: Rule) -> str:
    """The heading that the rule stands under, or else what it speaks of. A heading such as "Never" would reverse it."""
    sections = [target.section for target in rule.targets] + [place.section for place in rule.placements]
    named = next((section for section in sections if section and not ban_of(section)), "")
    return " ".join((named or topic_of(rule.text) or FALLBACK).split())


def topic_in(path: str) -> str:
    """The topic that a new file's name stands for."""
    return re.sub(r"[-_\s]+", " ", PurePosixPath(path).stem).strip().capitalize()


def build_tree(rules: Iterable[Rule]) -> dict[str, Page]:
    topics: defaultdict[str, list[Rule]] = defaultdict(list)
    for rule in rules:
        topics[_name(topic_for(rule))].append(rule)
    tree = {}
    for name, members in sorted(topics.items()):
        topic = topic_for(members[0])
        if len(list(_runs(members))) == 1:
            tree[f"{ROOT}/{name}.md"] = Page(topic, tuple(members))
            continue
        taken: Counter[str] = Counter()
        for title, run in _subtopics(members):
            taken[title] += 1
            suffix = f"-{taken[title]}" if taken[title] > 1 else ""
            tree[f"{ROOT}/{name}/{title}{suffix}.md"] = Page(topic, tuple(run))
    return tree


def _name(title: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", title.lower()))[:60].strip("-") or FALLBACK.lower()


def _runs(rules: Sequence[Rule]) -> Iterator[list[Rule]]:
    run: list[Rule] = []
    size = 0
    for rule in rules:
        if run and (len(run) == PAGE_RULES or size + len(rule.text) > PAGE_CHARACTERS):
            yield run
            run, size = [], 0
        run.append(rule)
        size += len(rule.text)
    yield run


def _subtopics(rules: Sequence[Rule]) -> Iterator[tuple[str, list[Rule]]]:
    """Rules that share a word go on one page, which is named for the words that set it apart."""
    said = {rule.id: sorted(set(words(rule.text)) - STOP_WORDS) for rule in rules}
    spread = Counter(word for found in said.values() for word in found)

    def commonest(rule: Rule) -> str:
        return max(said[rule.id], key=lambda word: spread[word] * (spread[word] <= len(rules) / 2), default="")

    for run in _runs(sorted(rules, key=commonest)):
        here = Counter(word for rule in run for word in said[rule.id])
        telling = sorted(here, key=lambda word: -(here[word] ** 2) / spread[word])
        yield _name(" ".join(telling[:3])), run


# The memory tool's commands. Their replies follow the tool's own conventions.

LARGEST_FILE = 40_000
"""Characters that an agent may hand in as one file."""


class Notebook(Protocol):
    """Text files under `/memories`. Paths come from `memory_path`. A change returns the reply for the agent."""

    def sizes(self) -> Mapping[str, int]: ...

    def text_of(self, path: str) -> str: ...

    def write(self, path: str, text: str) -> str: ...

    def edit(self, path: str, change: Callable[[str], str]) -> str: ...

    def remove(self, paths: Sequence[str]) -> str: ...

    def move(self, paths: Mapping[str, str]) -> str: ...


def view(notebook: Notebook, path: str, lines: Sequence[int] | None = None) -> str:
    path = memory_path(path)
    if path not in notebook.sizes():
        return listing(notebook, path)
    numbered = [f"{number:>6}\t{line}" for number, line in enumerate(_lines(notebook.text_of(path)), 1)]
    if lines:
        first, last = lines[0], lines[-1]
        if not 1 <= first <= len(numbered) or (last != -1 and last < first):
            raise InputError(f"Invalid view_range {list(lines)}: {path} has lines 1 to {len(numbered)}.")
        numbered = numbered[first - 1 : None if last == -1 else last]
    return "\n".join([f"Here's the content of {path} with line numbers:", *numbered])


def listing(notebook: Notebook, path: str = ROOT) -> str:
    path, sizes = memory_path(path), notebook.sizes()
    totals = {path: 0}
    for file in sorted(_files_at(sizes, path)):
        parts = file.removeprefix(path).split("/")
        for depth in range(1, min(len(parts), 3) + 1):
            entry = path + "/".join(parts[:depth])
            totals[entry] = totals.get(entry, 0) + sizes[file]
    rows = [f"{math.ceil(size / 102.4) / 10}K\t{entry}" for entry, size in totals.items()]
    return "\n".join(
        [f"Here're the files and directories up to 2 levels deep in {path}, excluding hidden items:", *rows]
    )


def read(notebook: Notebook, path: str) -> str:
    return notebook.text_of(_file(notebook, path))


def create(notebook: Notebook, path: str, text: str) -> str:
    """Make a file, or replace the whole of one."""
    path = memory_path(path)
    _require_room(notebook.sizes(), path)
    return notebook.write(path, _fitting(text))


def replace_text(notebook: Notebook, path: str, old: str, new: str) -> str:
    def replaced(text: str) -> str:
        failed = f"No replacement was performed, old_str `{old[:200]}`"
        if not old or old not in text:
            raise InputError(f"{failed} did not appear verbatim in {path}.")
        if text.count(old) > 1:
            raise InputError(f"{failed} occurs more than once. Make it unique.")
        return _fitting(text.replace(old, new))

    return notebook.edit(_file(notebook, path), replaced)


def insert(notebook: Notebook, path: str, after_line: int, text: str) -> str:
    def inserted(old: str) -> str:
        lines = _lines(old)
        if not 0 <= after_line <= len(lines):
            raise InputError(f"Invalid insert_line {after_line}: it must be from 0 to {len(lines)}.")
        lines.insert(after_line, text.removesuffix("\n"))
        return _fitting("\n".join(lines) + "\n")

    return notebook.edit(_file(notebook, path), inserted)


def delete(notebook: Notebook, path: str) -> str:
    return notebook.remove(_files_at(notebook.sizes(), _below_root(path)))


def rename(notebook: Notebook, old: str, new: str) -> str:
    old, new, sizes = _below_root(old), _below_root(new), notebook.sizes()
    files = _files_at(sizes, old)
    if new in sizes or is_within(new, old):
        raise InputError(f"The destination {new} already exists, or is inside {old}. Choose another name.")
    _require_room(sizes, new)
    return notebook.move({file: new + file.removeprefix(old) for file in files})


def _file(notebook: Notebook, path: str) -> str:
    path, sizes = memory_path(path), notebook.sizes()
    if path not in sizes:
        _files_at(sizes, path)
        raise InputError(f"{path} is a folder. List it, and read one of its files.")
    return path


def _fitting(text: str) -> str:
    if len(text) > LARGEST_FILE:
        raise InputError(f"That text has {len(text):,} characters, and the limit is {LARGEST_FILE:,}. Shorten it.")
    return text.encode(errors="replace").decode()


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _files_at(files: Collection[str], path: str) -> list[str]:
    found = [file for file in files if is_within(file, path)]
    if not found and path != ROOT:
        raise NotFoundError(f"The path {path} does not exist. Please provide a valid path.")
    return found


def _below_root(path: str) -> str:
    if (path := memory_path(path)) == ROOT:
        raise InputError(f"{ROOT} itself cannot be deleted or renamed. Name a file in it.")
    return path


def _require_room(files: Collection[str], path: str) -> None:
    if path == ROOT or any(file != path and (is_within(file, path) or is_within(path, file)) for file in files):
        raise InputError(f"{path} is a folder, or lies below a file. Name a file such as {ROOT}/testing.md.")
