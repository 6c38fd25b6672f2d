"""Writing exported files such that only a file which is still as we left it is ever replaced or removed."""

from collections.abc import Iterable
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
    digest: str
    folder: str = ""
    """The staging folder that it belongs to."""
    rule: str = ""


EXPORTED = Shelf("exported", Exported, "activity")


def record_of(path: Path, content: bytes, folder: Path | str = "", rule: str = "") -> Exported:
    return Exported(id=str(path), digest=sha256(content).hexdigest()[:32], folder=str(folder), rule=rule)


def is_free(store: Store, path: Path, wanted: bytes | None = None) -> bool:
    """Whether nothing of the user's is at this path: no file, our untouched one, or just what is `wanted`."""
    if path.is_symlink() or not path.is_file():
        return not path.is_symlink() and not path.exists()
    content = path.read_bytes()
    known = store.shelf(EXPORTED).get(str(path))
    return content == wanted or (known is not None and known.digest == record_of(path, content).digest)


def save(path: Path, content: bytes) -> bool:
    """False if the file held this already."""
    try:
        if path.is_file() and path.read_bytes() == content:
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content)
    except OSError as error:
        raise WriteError(f"Cannot write {path}: {error.strerror}. Mend that, or export to another place.") from error
    return True


def remove(paths: Iterable[Path], top: Path) -> None:
    """Remove files, and the folders below `top` that this leaves empty."""
    for path in paths:
        path.unlink(missing_ok=True)
        with suppress(OSError):
            for folder in path.parents[: len(path.relative_to(top).parts) - 1]:
                folder.rmdir()
