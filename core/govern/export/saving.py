"""Writing exported files such that only a file which is still as we left it is ever replaced or removed."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from ...errors import WriteError
from ...files import replace_file
from ...store import Shelf, Store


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


EXPORTED = Shelf("exported", Exported, "activity")


def is_free(store: Store, path: Path, wanted: bytes | None = None) -> bool:
    """Whether nothing of the user's is at this path: no file, our untouched one, or just what is `wanted`."""
    if path.is_symlink() or not path.is_file():
        return not path.is_symlink() and not path.exists()
    content = path.read_bytes()
    known = store.shelf(EXPORTED).get(str(path))
    return content == wanted or (known is not None and _digest(content) in known.digests)


def save(store: Store, pages: Sequence[Page], folder: Path | str = "") -> list[Path]:
    """Write pages whose paths are free, in order, and give those that changed. The caller holds the store's lock."""
    present = {page.path: page.path.read_bytes() for page in pages if page.path.is_file()}
    records = []
    for page in pages:
        contents = dict.fromkeys([page.content, present.get(page.path, page.content)])
        digests = tuple(map(_digest, contents))
        records.append(Exported(id=str(page.path), digests=digests, folder=str(folder), rule=page.rule))
    store.shelf(EXPORTED).put(*records)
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
