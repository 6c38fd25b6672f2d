"""Imports, links and paths that lead nowhere.

A path in prose may be an example, or a file that is yet to be made, so it is reported only where that is ruled out.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path, PurePosixPath

import gitmatch

from ..config import Places
from ..markdown.outline import parse
from ..markdown.references import Reference, references
from ..markdown_files import exists, read_text
from ..memory.formats import shorten
from ..memory.inventory import MemoryFile
from ..model import MemoryLine
from ..text.polarity import has_negation
from ..text.words import word_set
from .findings import Finding, Statement, finding

_MOST_ENTRIES = 200_000
_GENERATED = word_set(
    "node_modules dist build target out tmp temp coverage vendor venv __pycache__ logs obj .git .venv"
)
_USUAL_FOLDERS = word_set("src lib app scripts docs tests test tools config packages internal cmd")
_INTERPRETERS = word_set("bash sh source python python3 node ruby run")
_EXTENSION = re.compile(r"[\w-]\.[a-z][a-z0-9]{0,5}$")
_IMPORTED = re.compile(r"\.(?:mdc?|markdown|txt|rst|json|toml|ya?ml)$|^(?:~|\.\.?)/.*\.\w+$")
_PLACEHOLDER = re.compile(
    r"path/to|\.\.\.|[<>{}*$\[]|(?:\b|_)(?:foo|bar|baz|x+|xyz|your|my|example|name|some\w*)(?:\b|_)|\b[Mm]y[A-Z]"
    r"|YYYY|NN|XX|YOUR|^[\w-]+\.(?:com|org|io|dev|net|ai)/"
    r"|^(?:node|next|vue|react|express)\.js/|^(?:origin|upstream|refs)/"
)
_AN_EXAMPLE = re.compile(r"\be\.g\b|\b(?:examples?|such as|for instance|templates?|patterns?|naming|named)\b|❌", re.I)
_NEED_NOT_EXIST = re.compile(
    r"→|->|\b(?:like|creat\w+|generat\w+|writ\w+ (?:\w+ ){0,3}to|sav\w+|outputs?|into|new|if|optional\w*|removed"
    r"|deleted|renamed|moved|formerly|old|legacy|planned|todo|\w*ignored|instead of|branch\w*|repo(?:sitory)?"
    r"|import\w*)\b",
    re.IGNORECASE,
)
_GUARDS_A_FILE = re.compile(r"\b(?:edit|modify|touch|change)\b", re.IGNORECASE)


class _Checkout:
    """What a project holds and ignores. It is walked only if some path is not where it says."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._ignores: dict[Path, gitmatch.Gitignore[str]] = {}

    @cached_property
    def _by_name(self) -> dict[str, list[str]] | None:
        """Every path, by its last part with and without its extension. None if there are too many to be sure."""
        names = defaultdict(list)
        seen = 0
        for parent, folders, files in os.walk(self.root):
            for name in (*folders, *files):
                path = f"{parent}/{name}".replace(os.sep, "/")
                names[name].append(path)
                if "." in name[1:]:  # code names a module without its extension
                    names[name.rpartition(".")[0]].append(path.rpartition(".")[0])
            seen += len(folders) + len(files)
            if seen > _MOST_ENTRIES:
                return None
            folders[:] = [name for name in folders if name not in _GENERATED and name != "worktrees"]
        return dict(names)

    def may_hold(self, path: Path) -> bool:
        """Whether it is there, or could be in another clone: outside the project, ignored, or in a submodule."""
        path = Path(os.path.normpath(path))
        if exists(path) or not path.is_relative_to(self.root):
            return True
        inner = path.relative_to(self.root)
        in_submodule = any(each.as_posix() in self._submodules for each in inner.parents)
        return in_submodule or not _GENERATED.isdisjoint(inner.parts) or self._is_ignored(inner)

    def has_one_ending_in(self, name: str) -> bool:
        """Whether the path is right from some subfolder, as those of a package's own files are."""
        tail = PurePosixPath(name)
        return self._by_name is None or any(each.endswith(f"/{tail}") for each in self._by_name.get(tail.name, ()))

    def moved_to(self, name: str) -> Path | None:
        """The only file of this name, if there is just one."""
        found = (self._by_name or {}).get(PurePosixPath(name).name, []) if _EXTENSION.search(name) else []
        return Path(found[0]) if len(found) == 1 else None

    @cached_property
    def _submodules(self) -> set[str]:
        return set(re.findall(r"(?m)^\s*path\s*=\s*(.+?)\s*$", read_text(self.root / ".gitmodules")))

    def _is_ignored(self, inner: Path) -> bool:
        """As git decides it: the nearest .gitignore that has a word on it wins. It may be a file or a folder."""
        for folder in inner.parents:
            if folder not in self._ignores:
                lines = read_text(self.root / folder / ".gitignore").splitlines()
                self._ignores[folder] = gitmatch.compile(lines)
            below = inner.relative_to(folder).as_posix()
            # A folder whose whole content is ignored is in no clone either.
            tried = (below, f"{below}/", *(() if inner.suffix else (f"{below}/file",)))
            said = [match for name in tried if (match := self._ignores[folder].match(name)) is not None]
            if said:
                return any(said)
        return False


def find_dead_paths(files: Sequence[MemoryFile], found: Sequence[Statement], places: Places) -> Iterator[Finding]:
    """One finding for each paragraph, item or table row that names something missing."""
    lines = {(each.line.file, each.line.line): each for each in found}
    checkouts = {
        root: _Checkout(Path(root)) for root in {file.project for file in files} if root and exists(Path(root))
    }
    for file in files:
        checkout = checkouts.get(file.project)
        if file.form == "skill" or (file.project and not checkout):  # a skill's paths are those of where it is used
            continue
        text = read_text(file.path)
        foreign = {number for block in parse(text).foreign for number in block}
        dead = (
            each for each in references(text) if each.line not in foreign and _is_dead(each, file, checkout, places)
        )
        for number, group in groupby(dead, lambda each: each.line):
            statement = lines.get((str(file.path), number + 1))
            yield _finding(list(group), file, statement.line if statement else None, checkout)


def _is_dead(reference: Reference, file: MemoryFile, checkout: _Checkout | None, places: Places) -> bool:
    name, beside = reference.target, file.path.parent
    if not name or not name.isprintable() or _PLACEHOLDER.search(name):
        return False
    if reference.kind == "import" and not _IMPORTED.search(name):
        return False  # a package or a person
    if reference.kind == "link" and not (_EXTENSION.search(name) or ("/" in name and not name.startswith("/"))):
        return False  # a page of the project's site
    if _AN_EXAMPLE.search(_words_round(reference)):
        return False
    if checkout is None:  # the user's own file, which loads in every project
        return reference.kind == "import" and not exists(beside / places.expand(name))
    if name.startswith(("~", "/") if reference.kind == "import" else "~"):
        return False
    if checkout.may_hold(beside / name.lstrip("/")):
        return False
    if reference.kind == "import" and file.path.name.startswith(("CLAUDE", "GEMINI")):
        return True  # these agents look only beside the file
    if checkout.may_hold(checkout.root / name.lstrip("/")) or (name.startswith("../") and reference.kind != "link"):
        return False
    if reference.kind == "link":
        return True
    is_claimed = reference.kind == "import" or _is_claimed_to_exist(reference, (checkout.root, beside), checkout)
    return is_claimed and not checkout.has_one_ending_in(name)


def _words_round(reference: Reference) -> str:
    return re.sub(r"\S+/\S*", "", reference.sentence)


def _is_claimed_to_exist(reference: Reference, bases: Sequence[Path], checkout: _Checkout) -> bool:
    """Whether the words are surely a path of this project, and the sentence takes it to be there."""
    name, words = reference.target, _words_round(reference)
    parts, is_file = PurePosixPath(name).parts, _EXTENSION.search(name) is not None
    if len(parts) < 2 or _NEED_NOT_EXIST.search(words) or _AN_EXAMPLE.search(reference.lead):
        return False
    if reference.lead.rstrip("*_ ").endswith(":") and _NEED_NOT_EXIST.search(reference.lead):
        return False
    if has_negation(f"{reference.lead} {words}") and not _GUARDS_A_FILE.search(words):
        return False
    if reference.kind == "argument" and reference.command.rpartition(" ")[2] not in {"", *_INTERPRETERS}:
        return False  # a command's argument is often a sample, as in `pytest tests/test_thing.py`
    if (
        reference.kind == "prose"
        and not is_file
        and not re.search(rf"\b(?:in|under) {re.escape(name)}", reference.sentence)
    ):
        return False  # "docs/comments" may be two words
    if any(exists(base / parts[0]) for base in bases):
        # `pkg/store.open` names a function, and `lib/api.js` may be compiled from `lib/api.ts`.
        return not (is_file and checkout.has_one_ending_in(name.rpartition(".")[0]))
    return is_file and parts[0] in _USUAL_FOLDERS


def _finding(
    dead: Sequence[Reference], file: MemoryFile, line: MemoryLine | None, checkout: _Checkout | None
) -> Finding:
    names = list({each.target.rstrip("/"): each.target for each in dead}.values())
    verb = {"import": "imports", "link": "links to"}.get(dead[0].kind, "names")
    missing = "which the project does not have" if checkout else "which is not there"
    message = f'"{shorten(line.text if line else dead[0].sentence, 120)}" {verb} {", ".join(names)}, {missing}.'
    moves = {}
    for each in dead:
        if checkout and (moved := checkout.moved_to(each.target)):
            base = file.path.parent if each.kind in ("import", "link") else checkout.root
            moves[each.target] = Path(os.path.relpath(moved, base)).as_posix()
    if len(moves) == len(names):
        message += f" It has {', '.join(moves.values())}."
    if line is None or not all(name in line.text for name in names):
        return Finding(
            problem="vanished-path", message=message, file=str(file.path), line=dead[0].line + 1, remedy=None
        )
    if len(moves) < len(names):
        return finding("vanished-path", message, "retire", [line])
    mended = re.sub(
        "|".join(map(re.escape, sorted(moves, key=len, reverse=True))), lambda old: moves[old[0]], line.text
    )
    return finding("vanished-path", message, "replace", [line], [mended] * 3)
