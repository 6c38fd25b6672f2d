"""Which project a folder belongs to."""

import os
import re
from functools import lru_cache
from pathlib import Path

# Where agents keep the worktrees that they make. These are soon deleted, so only the name is left to go by.
_WORKTREES = re.compile(r"[/\\](?:\.claude[/\\]worktrees|\.worktrees)[/\\]")


@lru_cache(maxsize=4096)
def project_of(folder: str | Path) -> str:
    """The root of the repository that holds `folder`; worktrees and subfolders count as their repository.

    A folder outside any repository is its own project, and so is one that is named as on another system.
    """
    name = _WORKTREES.split(str(folder), maxsplit=1)[0]
    if not Path(name).is_absolute():
        return name
    try:
        start = Path(os.path.realpath(name))
        for parent in (start, *start.parents):
            marker = parent / ".git"
            if marker.is_dir():
                return str(parent)
            if marker.is_file():
                return str(_main_tree(marker))
    except (OSError, ValueError):  # unreadable, too long, or holding a NUL
        return name
    return str(start)


def _main_tree(marker: Path) -> Path:
    """Follow a worktree's `.git` file home. A submodule has such a file too, but is a repository of its own."""
    pointer = os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
    private = Path(os.path.realpath(marker.parent / pointer))
    if private.parent.name != "worktrees":
        return marker.parent
    common = private.parent.parent
    return common.parent if common.name in (".git", ".bare") else common
