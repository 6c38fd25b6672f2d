"""Which project a folder belongs to, and which projects are one repository.

A project is named by the path of its main checkout. Git's files are read directly: this runs for every log, and git
need not be installed.
"""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path, PurePath, PureWindowsPath

from .files import signature

_WORKTREES_INSIDE = re.compile(r"[/\\]\.claude[/\\]worktrees[/\\]")
_WORKTREES_BESIDE = re.compile(r"(.*[^/\\._-])(?:[._-]+(?:worktrees?|trees|wt)|[/\\]\.worktrees)[/\\]")
"""`shop.worktrees/fix` or `shop/.worktrees/fix`. The group is the repository."""
_WORKTREES_APART = re.compile(
    r"(.*?)[/\\](?:\.codex[/\\]worktrees[/\\][^/\\]+|conductor[/\\]workspaces"
    r"|(?:\.[\w-]+[/\\-]|\.)?worktrees)[/\\]([^/\\]+)"
)
"""`~/.cursor/worktrees/shop/fix`. The groups are the folder to search, and the repository's name."""
_DRIVE = re.compile(r"(?:\\\\\?\\|/)?([A-Za-z]):(?:[/\\]|$)")
_MOUNTED_DRIVE = re.compile(r"/(?:mnt/|cygdrive/)?([a-z])/")
_REMOTE = re.compile(r'^\s*\[remote "([^"]*)"\][^[]*?^\s*url\s*=\s*"?([^"\r\n]+)', re.MULTILINE | re.IGNORECASE)
_URL = re.compile(r"(?:[a-z+]+://(?:[^/@]*@)?([^/:]+)(?::\d+)?|(?:[^/@]*@)?([^/:]{2,}):)/*(.+?)(?:\.git)?/*")
_SEARCHED_FOLDERS = 500
_ONLY_HERE = re.compile(
    r"\b(?:this|our|the current) (?:particular |specific |one )?"
    r"(?:(?:mono)?repo(?:sitory)?|project|code ?base|app|service|package|workspace)\b"
    r"|\b(?:diese[ms]|es[ts]e|neste|ce|questo) (?:repo|proje[ckt]|proyecto|progetto|dépôt)|это[мт] (?:проект|репо)"
    r"|この(?:プロジェクト|リポジトリ)|(?:这个|本)(?:项目|仓库)|이 (?:프로젝트|저장소)",
)
_EVERYWHERE = re.compile(
    r"\b(?:all|every|any)(?: of)?(?: my| our)? (?:repo|project|code ?base)|\bnot (?:just|only) (?:in |for )?this\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def project_of(folder: str | Path) -> str:
    """The main checkout of the repository that holds `folder`, which may be a subfolder or a deleted worktree.

    A folder outside any repository is its own project, and so is one that is named as on another system.
    """
    name = _plain_spelling(_WORKTREES_INSIDE.split(str(folder), maxsplit=1)[0])
    try:
        if not Path(name).is_absolute():
            return beside[1] if (beside := _WORKTREES_BESIDE.match(name)) else name
        path = Path(os.path.realpath(name))
        checkout = _checkout(path) or (None if path.exists() else _origin_of_deleted(path))
        return str(_main_checkout(checkout) if checkout else path)
    except (OSError, ValueError):  # unreadable, too long, or holding a NUL
        return name


def likely_project(project: str) -> str:
    """Like `project_of`, but a missing `shop-fix` is taken for a worktree of the `shop` beside it.

    It may as well have been a project of its own, so this is only for suggesting where a rule goes.
    """
    project = project_of(project)
    if not Path(project).is_absolute() or os.path.lexists(project.replace("\0", "")):
        return project
    with suppress(OSError, ValueError):
        above = next(each for each in Path(project).parents if each.exists())
        siblings = (str(each) for each in _repositories_in(above, 1) if may_be_worktree_of(project, str(each)))
        return project_of(max(siblings, key=len, default=project))
    return project


def checkout_of(folder: str | Path) -> str:
    """Like `project_of`, but a worktree that exists stands for itself."""
    with suppress(OSError, ValueError):
        if Path(folder).is_absolute() and (checkout := _checkout(Path(os.path.realpath(folder)))):
            return str(checkout)
    return project_of(folder)


@lru_cache(maxsize=4096)
def subfolder_of(folder: str) -> str:
    """Where a folder lies within its checkout, such as `packages/web`; "" for the top, or if that is not known."""
    with suppress(OSError, ValueError):
        path = Path(os.path.realpath(folder))
        if Path(folder).is_absolute() and path.exists() and (checkout := _checkout(path)):
            return "/".join(path.relative_to(checkout).parts)
    return ""


@lru_cache(maxsize=4096)
def repository_of(project: str) -> str:
    """A key that is equal for all clones and worktrees of a repository, and for all spellings of its path."""
    name = _plain_spelling(project)
    with suppress(OSError, ValueError):
        if Path(name).is_absolute():
            return _repository_at(Path(name))
    name = _MOUNTED_DRIVE.sub(r"\1:/", name, count=1) if _MOUNTED_DRIVE.match(name) else name
    return str(PureWindowsPath(name)).casefold() if _DRIVE.match(name) else unicodedata.normalize("NFC", name)


def remotes_of(project: str) -> set[str]:
    """The `owner/repo` of each of a checkout's remotes, in lower case."""
    with suppress(OSError, ValueError):
        urls = (url.strip() for _, url in _REMOTE.findall(_read(_git_folder(Path(project)) / "config")))
        return {address[3].casefold() for address in map(_URL.fullmatch, urls) if address}
    return set()


def same_project(one: str, other: str) -> bool:
    return one == other or bool(one and other and repository_of(one) == repository_of(other))


def may_be_worktree_of(folder: str, project: str) -> bool:
    """Whether a folder that is gone is named like a worktree of the project. Enough to exclude it, not to merge it."""
    if not (name := PurePath(project).name) or os.path.lexists(folder.replace("\0", "")):
        return False
    apart = _WORKTREES_APART.match(folder)
    below = PurePath(folder[apart.start(2) :]).parts[:2] if apart else ()  # `shop/fix`, `fix/shop` or `shop-fix`
    if name in below or (below and re.match(rf"{re.escape(name)}[._@+-]", below[0])):
        return True
    return re.match(rf"{re.escape(project)}[._@+-]", folder) is not None


def says_only_here(text: str) -> bool:
    """Whether the text names "this repo". That only ever narrows a rule, so a wrong match does little harm."""
    return _ONLY_HERE.search(text.lower()) is not None


def says_everywhere(text: str) -> bool:
    return _EVERYWHERE.search(text) is not None


def _plain_spelling(name: str) -> str:
    """One spelling for a Windows path, or the place where its drive is mounted if the folder is there."""
    if not (drive := _DRIVE.match(name)):
        return name
    rest = PureWindowsPath(name[drive.end() :])
    mounted = f"/mnt/{drive[1].lower()}/{rest.as_posix()}"
    return mounted if os.path.isdir(mounted) else str(PureWindowsPath(f"{drive[1].upper()}:\\", rest))  # noqa: PTH112


def _checkout(path: Path) -> Path | None:
    """The nearest folder with a `.git`. One in or above the home folder holds dotfiles, not the folders below it."""
    home = Path(os.path.realpath(Path.home()))
    for folder in (path, *path.parents):
        if folder != path and home.is_relative_to(folder):
            break
        if (folder / ".git").exists():
            return folder
    return path if _is_bare(path) else None


def _is_bare(folder: Path) -> bool:
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir()


def _read(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).strip() if file.is_file() else ""


def _git_folder(checkout: Path) -> Path:
    """The folder that all worktrees share. A submodule has a `.git` file too, but it leads to a folder of its own."""
    if not (pointer := _read(checkout / ".git")):
        return checkout if _is_bare(checkout) else checkout / ".git"
    private = Path(os.path.realpath(checkout / pointer.removeprefix("gitdir:").strip()))
    return private.parent.parent if private.parent.name == "worktrees" else private


def _worktrees(git: Path) -> dict[Path, str]:
    """The linked worktrees that git has on record, deleted or not, each with its HEAD."""
    records = sorted(git.glob("worktrees/*/gitdir"))
    return {Path(os.path.realpath(each.parent / _read(each))).parent: _read(each.with_name("HEAD")) for each in records}


def _main_checkout(checkout: Path) -> Path:
    """A bare repository has none, so its worktree of the default branch stands in, or else its first."""
    git = _git_folder(checkout)
    config = _read(git / "config")
    if re.search(r"^\s*bare\s*=\s*true", config, re.MULTILINE) or git.name == ".bare":
        live = {tree: head for tree, head in _worktrees(git).items() if tree.is_dir()}
        return min(live, key=lambda tree: live[tree] != _read(git / "HEAD"), default=checkout)
    if elsewhere := re.search(r"^\s*worktree\s*=\s*(.+)", config, re.MULTILINE):  # a submodule
        return Path(os.path.realpath(git / elsewhere[1].strip()))
    return git.parent if git.name == ".git" else checkout


def _origin_of_deleted(path: Path) -> Path | None:
    """The repository of which a missing folder was a worktree, by git's records or by the names that tools give."""
    gone = next(each for each in (path, *path.parents) if each.parent.exists())
    for repository in (*_repositories_in(gone.parent, 1), *_repositories_in(gone.parent.parent, 1)):
        if any(map(path.is_relative_to, _worktrees(_git_folder(repository)))):
            return repository
    if apart := _WORKTREES_APART.match(str(path)):
        named = [each for each in _repositories_in(Path(apart[1] or "/"), 3) if each.name == apart[2]]
        if len(named) == 1:
            return named[0]
    if beside := _WORKTREES_BESIDE.match(str(path)):
        return _checkout(Path(f"{beside[1]}.git")) if Path(f"{beside[1]}.git").is_dir() else Path(beside[1])
    return None


def _repositories_in(folder: Path, depth: int) -> list[Path]:
    """Those among the nearest few hundred subfolders."""
    return list(_cached_repositories(folder, depth, signature(folder)))


@lru_cache(maxsize=64)
def _cached_repositories(folder: Path, depth: int, _state: object) -> tuple[Path, ...]:
    found, queue = [], [(folder, 0)]
    for current, level in islice(queue, _SEARCHED_FOLDERS):
        with suppress(OSError):
            if level and ((current / ".git").exists() or _is_bare(current)):
                found.append(current)
            elif level < depth:
                queue += [(each, level + 1) for each in _subfolders(current)]
    return tuple(found)


def _subfolders(folder: Path) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        names = sorted(each.name for each in entries if each.is_dir(follow_symlinks=False) and each.name[0] != ".")
    return (folder / name for name in names)


def _repository_at(checkout: Path, hops: int = 4) -> str:
    """Its remote's address, or else the inode of git's folder. Raises `OSError` if the checkout is gone."""
    git = _git_folder(checkout)
    remotes = dict(_REMOTE.findall(_read(git / "config")))
    url = remotes.get("origin", next(iter(remotes.values()), "")).strip().removeprefix("file://")
    if address := _URL.fullmatch(url):
        return f"{address[1] or address[2]}/{address[3]}".casefold()
    if url and hops:
        source = Path(os.path.realpath(checkout / url))
        return _repository_at(source, hops - 1) if source.exists() else str(source)
    status = (git if git.exists() else checkout).stat()
    return f"{status.st_dev}:{status.st_ino}" if status.st_ino else str(git)
