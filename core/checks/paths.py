"""Where a call took place: its repository, its branch, and globs from the repository's root.

The hook imports this, so it works on strings and does without `pathlib`.
"""

# ruff: noqa: PTH110, PTH111, PTH113, PTH118, PTH120, PTH123
import os
import re
from functools import cached_property, lru_cache

# Where agents keep the worktrees that they make. These are soon deleted, so only the name is left to go by.
_WORKTREE = re.compile(r".*?/(?:\.claude/worktrees|\.worktrees)/[^/]+")
_GLOB_PARTS = re.compile(r"\*\*/|\*\*|\{[^{}]*,[^{}]*\}|.", re.DOTALL)
_GLOB_MEANINGS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class Place:
    """A folder, and the working tree that holds it."""

    def __init__(self, folder: str) -> None:
        known = folder.startswith("/") and "\0" not in folder and len(folder) < 4096
        self.folder = os.path.realpath(folder) if known else folder
        self.tree = self.folder
        """The root of the repository or of its worktree; outside any, the folder itself."""
        self.is_repository = False
        worktree = _WORKTREE.match(self.folder)
        parent = self.folder
        while known and not self.is_repository and parent != "/":
            if os.path.exists(f"{parent}/.git") or (worktree and parent == worktree[0]):
                self.tree, self.is_repository = parent, True
            parent = os.path.dirname(parent)

    @cached_property
    def project(self) -> str:
        from ..projects import project_of  # it loads pathlib, which the hook can seldom afford

        return project_of(self.folder)

    def is_in(self, project: str) -> bool:
        """Whether a rule of this project applies here. One of no project applies everywhere."""
        if not project or project == self.tree != os.path.expanduser("~") or self.project == project:
            return True
        if not self.is_repository:
            return self.folder.startswith(f"{project}/")
        from ..projects import same_project

        return same_project(self.project, project)


@lru_cache(maxsize=4096)
def locate(folder: str) -> Place:
    return Place(folder.replace("\\", "/"))


def resolve(folder: str, path: str) -> str:
    """`path` as seen from `folder`, with forward slashes."""
    if not path:
        return folder
    path = path.replace("\\", "/")
    if path == "~" or path.startswith("~/"):
        path = os.path.expanduser("~") + path[1:]
    if "\0" in path:
        return "\0"
    return os.path.normpath(path if path[1:2] == ":" else os.path.join(folder.replace("\\", "/"), path))


def branch_of(folder: str) -> str:
    """The branch that is checked out there now: `HEAD` if none is, and "" outside a repository."""
    git = f"{locate(folder).tree}/.git"
    try:
        if os.path.isfile(git):
            git = os.path.join(os.path.dirname(git), _first_line(git).removeprefix("gitdir:").strip())
        head = _first_line(f"{git}/HEAD")
    except (OSError, ValueError):
        return ""
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else "HEAD"


def glob_matches(glob: str, name: str) -> bool:
    """Whether a path from the root fits. `*` stays within a folder, `**` does not, and a folder covers all in it."""
    return bool(_compiled(glob).fullmatch(name))


@lru_cache(maxsize=1024)
def _compiled(glob: str) -> re.Pattern[str]:
    return re.compile(_translated(glob.removeprefix("./").strip("/")) + "(?:/.*)?", re.DOTALL)


def _translated(glob: str) -> str:
    """Square brackets are taken literally, because web frameworks name folders `[slug]`."""
    return "".join(
        f"(?:{'|'.join(map(_translated, part[1:-1].split(',')))})"
        if len(part) > 1 and part[0] == "{"
        else _GLOB_MEANINGS.get(part) or re.escape(part)
        for part in _GLOB_PARTS.findall(re.sub(r"\*{3,}", "**", glob))
    )


def _first_line(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.readline(4096).strip()
