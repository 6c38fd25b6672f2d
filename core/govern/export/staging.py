"""The staging folder: an index, and one file a rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...config import Places
from ...errors import InputError
from ...model import Kind
from ...store import Store
from .items import Item
from .pages import index_page, staged_page
from .saving import EXPORTED, Exported, Page, is_free, remove, save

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
    shelf = store.shelf(EXPORTED)
    with store.locked():
        earlier = {Path(each.id).relative_to(folder).as_posix(): each for each in shelf.where(folder=str(folder))}
        pages = _pages(_named(items, earlier), places, folder)
        free = {name: page for name, page in pages.items() if is_free(store, page.path, page.content)}
        saved = set(save(store, list(free.values()), folder))
        stale = [name for name in earlier if name not in pages and is_free(store, folder / name)]
        removed = [name for name in stale if (folder / name).exists()]
        remove((folder / name for name in stale), folder)
        shelf.remove(*(earlier[name].id for name in stale))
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
