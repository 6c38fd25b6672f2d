"""Saving exported files, and the staging folder: an index, and one file a rule.

The store keeps a digest of each exported file, so that only one that nobody has edited is replaced or removed.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from ..config import Places
from ..errors import InputError, WriteError
from ..files import replace_file
from ..model import Kind
from ..store import Store, TableSpec
from .document import Item
from .markdown import index_page, staged_page


@dataclass(frozen=True, slots=True, kw_only=True)
class Exported:
    """A file as we wrote it. Its id is its path."""

    id: str
    digests: tuple[str, ...]
    """Of its content, and of what that was to replace: the record comes first, so a crash may leave either."""
    folder: str = ""
    """The staging folder that it belongs to."""
    rule: str = ""


@dataclass(frozen=True, slots=True)
class Page:
    """A file that is to be exported."""

    path: Path
    content: bytes
    rule: str = ""


EXPORTED = TableSpec("exported", Exported, "activity")


def is_free(store: Store, path: Path, wanted: bytes | None = None) -> bool:
    """Whether nothing of the user's is at this path: no file, our untouched one, or just what is `wanted`."""
    if path.is_symlink() or not path.is_file():
        return not path.is_symlink() and not path.exists()
    content = path.read_bytes()
    known = store.table(EXPORTED).get(str(path))
    return content == wanted or (known is not None and _digest(content) in known.digests)


def save(store: Store, pages: Sequence[Page], folder: Path | str = "") -> list[Path]:
    """Write pages whose paths are free, in order, and give those that changed. The caller holds the store's lock."""
    present = {page.path: page.path.read_bytes() for page in pages if page.path.is_file()}
    records = []
    for page in pages:
        contents = dict.fromkeys([page.content, present.get(page.path, page.content)])
        digests = tuple(map(_digest, contents))
        records.append(Exported(id=str(page.path), digests=digests, folder=str(folder), rule=page.rule))
    store.table(EXPORTED).put(*records)
    changed = [page for page in pages if present.get(page.path) != page.content]
    for page in changed:
        _write(page)
    return [page.path for page in changed]


def _write(page: Page) -> None:
    try:
        page.path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(page.path, page.content)
    except OSError as error:
        raise WriteError(f"Cannot write {page.path}: {error.strerror}. Mend that, or export elsewhere.") from error


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:32]


def remove(paths: Iterable[Path], top: Path) -> None:
    """Remove files, and the folders below `top` that this leaves empty."""
    for path in paths:
        path.unlink(missing_ok=True)
        with suppress(OSError):
            for folder in path.parents[: len(path.relative_to(top).parts) - 1]:
                folder.rmdir()


INDEX, IGNORE = "INDEX.md", ".gitignore"

_LAYOUT: dict[Kind, str] = {
    "claude-md": "claude-md-additions/{}.md",
    "note": "claude-md-additions/{}.md",
    "memory": "feedback-memories/{}.md",
    "skill": "skill-candidates/{}/SKILL.md",
}
_FOLDERS = sorted({path.partition("/")[0] for path in _LAYOUT.values()})


@dataclass(frozen=True, slots=True)
class Staged:
    """Paths relative to the folder."""

    written: list[str]
    removed: list[str]
    kept: list[str]
    """Files that someone has edited or put there, which are left as they are."""


def stage(store: Store, places: Places, items: Sequence[Item], folder: Path) -> Staged:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and staging needs a folder. Name another, or choose another format.")
    table = store.table(EXPORTED)
    with store.locked():
        earlier = {Path(each.id).relative_to(folder).as_posix(): each for each in table.where(folder=str(folder))}
        pages = _pages(_named(items, earlier), places, folder)
        free = {name: page for name, page in pages.items() if is_free(store, page.path, page.content)}
        saved = set(save(store, list(free.values()), folder))
        stale = [name for name in earlier if name not in pages and is_free(store, folder / name)]
        removed = [name for name in stale if (folder / name).exists()]
        remove((folder / name for name in stale), folder)
        table.remove(*(earlier[name].id for name in stale))
    present = (path.relative_to(folder).as_posix() for name in _FOLDERS for path in (folder / name).rglob("*.md"))
    kept = [*(name for name in pages if name not in free), *sorted(name for name in present if name not in pages)]
    return Staged([name for name, page in free.items() if page.path in saved], removed, kept)


def _pages(files: dict[str, tuple[str, Item]], places: Places, folder: Path) -> dict[str, Page]:
    """The .gitignore comes first, so that no quote is ever there for git to pick up."""
    pages = {IGNORE: Page(folder / IGNORE, _ignore_page(folder).encode())}
    for path, (name, item) in files.items():
        pages[path] = Page(folder / path, staged_page(item, name, places).encode(), item.id)
    return pages | {INDEX: Page(folder / INDEX, index_page(files).encode())}


def _named(items: Sequence[Item], earlier: dict[str, Exported]) -> dict[str, tuple[str, Item]]:
    """Each rule's path and name. A name stays with the rule that had it, so an edited file never changes hands."""
    owners = {path: record.rule for path, record in earlier.items()}
    files = {}
    for item in items:
        own = {item.id, *(offer.id for offer in item.proposals)}  # it may have been staged as a draft
        names = [item.slug, f"{item.slug}-{item.id[:8]}"]
        names.sort(key=lambda name: owners.get(_LAYOUT[item.kind].format(name)) not in own)
        for name in names:
            path = _LAYOUT[item.kind].format(name)
            if path not in files and owners.get(path, item.id) in own:
                break
        files[path] = name, item
    return files


def _ignore_page(folder: Path) -> str:
    """In a folder that holds other things too, such as a repository's root, only our own files are ignored."""
    ours = [IGNORE, INDEX, *_FOLDERS]
    shared = folder.is_dir() and any(entry.name not in ours for entry in folder.iterdir())
    patterns = [f"/{name}" for name in ours] if shared else ["*"]
    return "\n".join(["# Staged rules may quote your sessions.", *patterns, ""])
