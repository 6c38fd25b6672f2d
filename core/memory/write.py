"""Writing several files as one step that a crash cannot leave half done.

The order is: a marker that names the write, the write's record with every file before and after, the files, the
caller's decision, and the marker's removal. So a marker with no decision behind it means "roll back".
"""

import os
import stat
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..config import Places
from ..errors import SaidonceError, StaleError, WriteError
from ..files import remove_leftovers, replace_file, sync_folder
from ..ids import fresh_id
from ..markdown_files import exists, identity, read_bytes, real_file, resolved
from ..store import Store, TableSpec
from .undo import reverse
from .workspace import FileEdit, check_writable

KEPT_WRITES = 500
"""How many writes keep their files' contents. The undo of an older one is worked out from its rules."""

_MARKER = "write.pending"


@dataclass(frozen=True, slots=True, kw_only=True)
class WrittenFile:
    """`before` and `after` are compressed with zlib; None stands for no file."""

    path: str
    before: bytes | None
    after: bytes | None
    section: str = ""
    mode: int | None = None
    """Of the file before, so that one which is removed can come back as it was."""

    @property
    def edit(self) -> FileEdit:
        before, after = (None if side is None else zlib.decompress(side) for side in (self.before, self.after))
        return FileEdit(self.path, before, after, self.section)


@dataclass(frozen=True, slots=True, kw_only=True)
class Write:
    id: str
    files: tuple[WrittenFile, ...]
    folders: tuple[str, ...] = ()
    """Those that were made for it."""


WRITES = TableSpec("writes", Write, "writes")


def write_files(store: Store, edits: Iterable[FileEdit], record: Callable[[str], None]) -> str:
    """Make all the edits or none, and give the write's id. Raises `StaleError` if a file is not as it was planned.

    `record` is called with that id once the files are written. It must commit a decision whose `write` is the id:
    from then on the write counts. So do not call this inside a transaction, which would hold that commit back.
    """
    changing = [edit for edit in edits if edit.changes]
    with store.locked():
        _recover(store)
        for edit in changing:
            _check_fresh(edit)
        write = _describe(changing)
        try:
            _mark(store, write.id)
            _remember(store, write)
            for edit in sorted(changing, key=_growth, reverse=True):
                _check_fresh(edit)  # again, since editors do not take our lock
                _put(store, Path(edit.path), edit.after)
            record(write.id)
        except BaseException:
            with suppress(SaidonceError):  # the marker stays, so the next start tries again
                _conclude(store)
            raise
        _finish(store, write)
    return write.id


def reconcile(store: Store) -> None:
    """Roll back a write that a crash cut short. With nothing pending, this costs one look at the disk."""
    if exists(store.folder / _MARKER):
        with store.locked():
            try:
                _recover(store)
            except WriteError as error:
                store.warn(str(error))


def plan_reversal(places: Places, store: Store, write_id: str) -> tuple[FileEdit, ...]:
    """The edits that take back one write and keep all that was done to its files since.

    Where our lines are gone or were changed by hand, an edit says so in its notes, and may change nothing.
    Raises `WriteError` while one of the files cannot be read or written.
    """
    write = store.table(WRITES).get(write_id)
    edits = []
    for path, file in _where_now(places, write.files if write else ()).items():
        edit = reverse(replace(file.edit, path=str(path)), _read(path))
        if edit.before is None and edit.changes and not _has_place(store, path):
            edit = FileEdit(file.path, None, None, notes=("Its folder is gone, so the file is not brought back.",))
        if edit.changes:
            try:
                check_writable(path)
            except WriteError as error:
                raise WriteError(f"{path} {error}") from error
        edits.append(edit)
    return tuple(edits)


def _where_now(places: Places, files: Iterable[WrittenFile]) -> dict[Path, WrittenFile]:
    """Each file behind any link or pointer that has taken its place. Of two that are now one, the real one counts."""
    found: dict[object, tuple[Path, WrittenFile]] = {}
    for file in files:
        path, edit = resolved(file.path), file.edit
        if _read(path) not in (edit.before, edit.after):
            path = real_file(places, path)
        if identity(path) not in found or str(path) == file.path:
            found[identity(path)] = path, file
    return dict(found.values())


def _last_mode(store: Store, path: Path) -> int | None:
    """The mode that a file had before our latest write to it."""
    files = (file for write in reversed(store.table(WRITES).all()) for file in write.files)
    return next((file.mode for file in files if file.path == str(path) and file.mode), None)


def _read(path: Path) -> bytes | None:
    try:
        return read_bytes(path)
    except WriteError as error:
        raise WriteError(f"{path} {error}") from error


def _check_fresh(edit: FileEdit) -> None:
    if _read(Path(edit.path)) != edit.before:
        raise StaleError(f"{edit.path} has changed since the preview, so nothing was written. Look at a fresh diff.")


def _growth(edit: FileEdit) -> int:
    """Files that gain go first, so that moved lines are in some file even if a full disk stops the roll-back too."""
    return len(edit.after or b"") - len(edit.before or b"")


def _describe(edits: Sequence[FileEdit]) -> Write:
    files = []
    for edit in edits:
        before, after = (None if side is None else zlib.compress(side) for side in (edit.before, edit.after))
        mode = None if before is None else stat.S_IMODE(Path(edit.path).stat().st_mode)
        files.append(WrittenFile(path=edit.path, before=before, after=after, section=edit.section, mode=mode))
    missing = {str(folder) for edit in edits for folder in Path(edit.path).parents if not exists(folder)}
    return Write(id=fresh_id(), files=tuple(files), folders=tuple(sorted(missing)))


def _remember(store: Store, write: Write) -> None:
    table = store.table(WRITES)
    with store.transaction():
        table.put(write)
        table.remove(*table.ids()[:-KEPT_WRITES])


def _mark(store: Store, write_id: str) -> None:
    try:
        with open(store.folder / _MARKER, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as marker:
            marker.write(write_id)
            marker.flush()
            os.fsync(marker.fileno())
    except OSError as error:
        raise WriteError(
            f"Cannot write in {store.folder}: {error.strerror}. No file was changed; mend that."
        ) from error
    sync_folder(store.folder)


def _put(store: Store, path: Path, content: bytes | None) -> None:
    path = resolved(path)
    try:
        if content is None:
            path.unlink()
            sync_folder(path.parent)
        elif not exists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            mode = _last_mode(store, path)
            replace_file(path, content, mode or 0o666)
            if mode:
                path.chmod(mode)  # the umask may have taken bits away
        elif path.stat().st_nlink > 1:
            _overwrite(path, content)
        else:
            replace_file(path, content)
    except OSError as error:
        raise WriteError(
            f"Cannot write {path}: {error.strerror}. Nothing was lost; mend that and try again."
        ) from error


def _overwrite(path: Path, content: bytes) -> None:
    """Write in place, because a rename would part the file from its other hard links. See `_is_torn`."""
    with path.open("r+b") as file:
        file.write(content)
        file.truncate()
        file.flush()
        os.fsync(file.fileno())


def _is_torn(present: bytes, old: bytes, new: bytes) -> bool:
    """Whether this is the start of `new` written over `old`."""
    from rapidfuzz.distance import Prefix  # slow to import, and a scan does without it

    done = Prefix.similarity(present, new)
    return present[done:] == old[done:]


def _recover(store: Store) -> None:
    try:
        restored = _conclude(store) if exists(store.folder / _MARKER) else []
    except WriteError as error:
        raise WriteError(f"An interrupted write has yet to be taken back. {error}") from error
    if restored:
        store.warn(f"A write was interrupted, so it was taken back in {', '.join(restored)}. Run it again.")


def _conclude(store: Store) -> list[str]:
    """Finish or roll back the marked write, and give the files that were put back. The caller holds the lock."""
    write = store.table(WRITES).get((_read(store.folder / _MARKER) or b"").decode(errors="replace"))
    restored = []
    if write and not any(decision.write == write.id for decision in store.decisions.all()):
        edits = sorted((file.edit for file in write.files), key=_growth)
        restored = [edit.path for edit in edits if _roll_back(store, edit)]
        _remove_empty(write.folders)
        store.table(WRITES).remove(write.id)
        write = None
    _finish(store, write)
    return restored


def _roll_back(store: Store, edit: FileEdit) -> bool:
    path = resolved(edit.path)
    remove_leftovers(path)
    present = _read(path)
    old, new = edit.before or b"", edit.after or b""
    wanted = reverse(edit, present).after
    if present and _distance(present, old) < _distance(present, new):
        wanted = present  # the write never got here, and whatever differs is the user's
    if present and new and path.stat().st_nlink > 1 and (_is_torn(present, old, new) or _is_torn(present, new, old)):
        wanted = edit.before
    if wanted != present:
        _put(store, path, wanted)
    return wanted != present


def _distance(one: bytes, other: bytes) -> int:
    from rapidfuzz.distance import Indel

    return Indel.distance(one.splitlines(), other.splitlines())


def _finish(store: Store, write: Write | None) -> None:
    """Folders go only now that the write counts, so a roll-back never has to make one again."""
    if write and (gone := [Path(file.path) for file in write.files if file.after is None]):
        _remove_empty(_our_folders(store) & {str(folder) for path in gone for folder in path.parents})
    with suppress(OSError):  # a marker that stays is harmless
        (store.folder / _MARKER).unlink()


def _our_folders(store: Store) -> set[str]:
    return {folder for write in store.table(WRITES).all() for folder in write.folders}


def _has_place(store: Store, path: Path) -> bool:
    """Whether every missing folder above the file is one that we made, and so may make again."""
    return {str(folder) for folder in path.parents if not exists(folder)} <= _our_folders(store)


def _remove_empty(folders: Iterable[str]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            Path(folder).rmdir()
