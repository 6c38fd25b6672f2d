"""An agent's notes as real files, for `learn --ungated` and the benchmark, where nobody reviews them."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock

from ..errors import InputError
from ..files import replace_file
from ..recall.virtual_files import LARGEST_FILE, ROOT, memory_path
from ..sources.rows import encoding_of

MOST_NOTES = 500
MOST_ENTRIES = 2_000
"""Files and folders of any kind. A folder with more is somebody's project or home, not a notebook."""
LARGEST_BYTES = 4 * LARGEST_FILE
SUFFIXES = (".md", ".txt")
LEDGER = ".saidonce-notes"
"""Holds digests of what was written here. A file that matches none is somebody else's, and is only read."""


class FolderNotebook:
    """A `Notebook` whose `/memories` is one folder. It follows no link, and changes only what it wrote itself."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(os.path.realpath(folder))
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder} cannot be a folder of notes: {error.strerror}. Name another.") from error
        if not os.access(self.folder, os.W_OK | os.X_OK):
            raise InputError(f"{folder} cannot be written to. Mend its permissions, or name another folder.")

    def sizes(self) -> Mapping[str, int]:
        found, entries = {}, 0
        for parent, folders, names in os.walk(self.folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            if (entries := entries + len(folders) + len(names)) > MOST_ENTRIES:
                raise InputError(f"{self.folder} holds over {MOST_ENTRIES:,} files. Give notes a folder of their own.")
            for file in (Path(parent, name) for name in names):
                path = f"{ROOT}/{file.relative_to(self.folder).as_posix()}"
                with suppress(InputError, OSError):
                    status = self._file(path).lstat()
                    if stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_BYTES:
                        found[path] = status.st_size
        return dict(sorted(found.items()))

    def text_of(self, path: str) -> str:
        with _explained(path):
            content = _content(self._file(path))
        return content.decode(encoding_of(content) or "utf-8", "replace").removeprefix("\ufeff")

    def write(self, path: str, text: str) -> str:
        content = text.encode(errors="replace")
        if len(content) > LARGEST_BYTES:
            raise InputError(f"That text is over the limit of {LARGEST_BYTES:,} bytes. Shorten it.")
        with self._locked(path):
            file, ledger = self._file(path), self._ledger()
            old = [self._require_ours(path, ledger)] if file.exists() else []
            if not old and len(self.sizes()) >= MOST_NOTES:
                raise InputError(f"There are {MOST_NOTES} notes, which is the limit. Edit one, or delete one.")
            file.parent.mkdir(parents=True, exist_ok=True)
            # The ledger goes first and knows both contents, so the note stays ours wherever a crash falls.
            replace_file(self.folder / LEDGER, msgspec.json.encode(ledger | {path: [*old, _digest(content)]}))
            replace_file(file, content)
        return f"Saved {path}."

    def edit(self, path: str, change: Callable[[str], str]) -> str:
        return self.write(path, change(self.text_of(path)))

    def remove(self, paths: Sequence[str]) -> str:
        with self._locked(", ".join(paths)):
            ledger = self._ledger()
            for path in paths:
                self._require_ours(path, ledger)
            for path in paths:
                self._file(path).unlink()
                del ledger[path]
            replace_file(self.folder / LEDGER, msgspec.json.encode(ledger))
        return f"Deleted {', '.join(paths)}."

    def move(self, paths: Mapping[str, str]) -> str:
        for old, new in paths.items():
            with _explained(old):
                self._require_ours(old, self._ledger())
                if self._file(new).exists():
                    raise InputError(f"The destination {new} already exists. Choose another name.")
        for old, new in paths.items():
            self.write(new, self.text_of(old))
        self.remove(list(paths))
        return f"Moved {', '.join(paths)}."

    def _file(self, path: str) -> Path:
        if memory_path(path) != path or not path.lower().endswith(SUFFIXES):
            raise InputError(f"{path} is not the name of a note. Use one such as {ROOT}/topic.md.")
        file = self.folder / path.removeprefix(f"{ROOT}/")
        if os.path.realpath(file) != str(file) or file.is_symlink():
            raise InputError(f"{path} is a link, or lies below one, and links are not followed. Use another name.")
        return file

    def _require_ours(self, path: str, ledger: Mapping[str, list[str]]) -> str:
        file = self._file(path)
        if file.is_file() and (digest := _digest(_content(file))) in ledger.get(path, ()):
            return digest
        raise InputError(f"{path} was written or edited by someone else, so it stays as it is. Use a note of your own.")

    def _ledger(self) -> dict[str, list[str]]:
        try:
            return msgspec.json.decode((self.folder / LEDGER).read_bytes(), type=dict[str, list[str]])
        except (FileNotFoundError, msgspec.DecodeError):
            return {}

    @contextmanager
    def _locked(self, path: str) -> Iterator[None]:
        with _explained(path), FileLock(self.folder / f"{LEDGER}.lock"):
            yield


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be used: {error.strerror or error}. Try another name.") from error


def _content(file: Path) -> bytes:
    """One byte past the limit is enough to tell that a file is not ours."""
    with file.open("rb") as stream:
        return stream.read(LARGEST_BYTES + 1)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
