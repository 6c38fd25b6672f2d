"""Lines that name a file or folder which the project does not have."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from ..markdown_files import exists, read_text
from ..memory.formats import shorten
from .findings import Finding, Statement, finding

_MOST_ENTRIES = 200_000
_GENERATED = frozenset(
    {"node_modules", "dist", "build", "target", "out", "tmp", "temp", "coverage", "vendor", "venv", "__pycache__",
     "logs", "obj", ".git", ".venv", ".next", ".cache"}
)  # fmt: skip
_PATH = re.compile(r"(?<![^\s`(\"'@])(?:\./)?((?:[\w.-]+/)+[\w.-]*)(?=[`)\"'#]|[:,;]?(?:\s|$)|:\d)", re.ASCII)
_EXTENSION = re.compile(r"[\w-]\.[a-z][a-z0-9]{0,5}$")
_PLACEHOLDER = re.compile(
    r"path/to|\.\.|\b(?:foo|bar|baz|xxx+|your|example|name)\b|\b[Mm]y[-_A-Z]|YYYY|NNN|^[\w-]+\.(?:com|org|io|dev|net|ai)/"
    r"|^(?:node|next|vue|react|express)\.js/|^(?:origin|upstream|refs)/"
)
# A line may rightly name what does not exist: to forbid it, to have it made, or as an example.
_NEED_NOT_EXIST = re.compile(
    r"\be\.g\b|→|\b(?:examples?|such as|like|creat\w+|generat\w+|writ\w+ (?:\w+ ){0,3}to|sav\w+|outputs?"
    r"|new|if|optional\w*|removed|deleted|renamed|moved|formerly|no longer|legacy|not commit|never commit"
    r"|\w*ignored|instead of|branch\w*|repo(?:sitory)?|import\w*)\b|, not\b",
    re.IGNORECASE,
)


class _Tree:
    """What a project holds. It is walked only if some path is not where it says."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def _names(self) -> dict[str, list[str]] | None:
        """Every path, by its last part without any extension; None if there are too many to be sure of a miss."""
        names: dict[str, list[str]] = {}
        seen = 0
        for parent, folders, files in os.walk(self.root):
            for name in (*folders, *files):
                path = f"{parent}/{name}".replace(os.sep, "/")
                names.setdefault(name, []).append(path)
                if "." in name[1:]:  # an import names a module without its extension
                    names.setdefault(name.rpartition(".")[0], []).append(path.rpartition(".")[0])
            seen += len(folders) + len(files)
            if seen > _MOST_ENTRIES:
                return None
            folders[:] = [name for name in folders if name not in _GENERATED and name != "worktrees"]
        return names

    @cached_property
    def _ignored(self) -> list[str]:
        lines = (line.strip() for line in read_text(self.root / ".gitignore").splitlines())
        return [line.removeprefix("**/").strip("/") for line in lines if line and not line.startswith(("#", "!"))]

    def lacks(self, name: str, beside: Path) -> bool:
        path = name.rstrip("/")
        parts = path.split("/")
        if _GENERATED.intersection(parts) or any(exists(folder / path) for folder in (self.root, beside)):
            return False
        # `and/or` and `owner/name` are no paths: one starts in a folder that is there, or ends as a file's name does.
        if not (len(parts) > 1 and (_EXTENSION.search(name) or exists(self.root / parts[0]))):
            return False
        leading = ["/".join(parts[:end]) for end in range(2, len(parts) + 1)]
        if any(fnmatch(each, pattern) for pattern in self._ignored for each in (*parts, *leading)):
            return False
        return self._names is not None and not any(each.endswith(f"/{path}") for each in self._names.get(parts[-1], ()))

    def moved_to(self, name: str) -> str:
        """The only file of this name, if there is just one."""
        found = (self._names or {}).get(Path(name).name, []) if _EXTENSION.search(name) else []
        return Path(found[0]).relative_to(self.root).as_posix() if len(found) == 1 else ""


def find_vanished(found: Sequence[Statement]) -> Iterator[Finding]:
    projects = {each.line.project for each in found}
    trees = {project: _Tree(Path(project)) for project in projects if project and exists(Path(project))}
    seen = set()
    for line in (each.line for each in found if not _is_listed_example(each)):
        tree = trees.get(line.project)
        if not tree or "/" not in line.text or line.id in seen or line.form == "skill":
            continue
        seen.add(line.id)
        missing = [name for name in _named_paths(line.text) if tree.lacks(name, Path(line.file).parent)]
        if not missing:
            continue
        message = f'"{shorten(line.text, 120)}" names {", ".join(missing)}, which the project does not have.'
        moves = {name: tree.moved_to(name) for name in missing}
        if all(moves.values()):
            mended = line.text
            for old, new in moves.items():
                mended = mended.replace(old, new)
            message += f" It has {', '.join(moves.values())}."
            yield finding("vanished-path", message, "replace", [line], [mended] * 3)
        else:
            yield finding("vanished-path", message, "retire", [line])


def _is_listed_example(statement: Statement) -> bool:
    """A bare path under another item, which alone could say what is meant by it."""
    return not statement.stands_alone and " " not in statement.line.text


def _named_paths(text: str) -> list[str]:
    """The relative paths that a line takes to exist."""
    if _NEED_NOT_EXIST.search(_PATH.sub("", text)):
        return []
    names = (name.rstrip(".") for name in _PATH.findall(text))
    return list(dict.fromkeys(name for name in names if not _PLACEHOLDER.search(name)))
