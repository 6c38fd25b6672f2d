"""Files on disk: telling when one has changed, and replacing one so that a crash leaves it old or new."""

import errno
import os
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

TEMPORARY = ".saidonce-tmp"

Signature = tuple[int, int, int, int] | None


def signature(path: Path | str) -> Signature:
    """Its inode, size, modification time and change time. None stands for no file."""
    try:
        status = os.stat(path)  # noqa: PTH116  every recall pays for this
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def states_of(files: Iterable[str]) -> dict[str, Signature]:
    return {file: signature(file) for file in files}


def replace_file(path: Path, content: bytes, mode: int = 0o666, last_check: Callable[[], None] | None = None) -> None:
    """Write `content` at `path`. An existing file keeps its mode and owner; a new one gets `mode`, less the umask.

    A symlink at `path` would be replaced, so resolve it first. `last_check` may raise to call the write off.
    """
    temporary = path.with_name(f".{path.name[:64]}.{os.urandom(4).hex()}{TEMPORARY}")
    try:
        old = path.stat()
    except FileNotFoundError:
        old = None
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if old:
            with suppress(OSError, AttributeError):  # only root may give a file away, and Windows has no owners
                os.chown(temporary, old.st_uid, old.st_gid)
            temporary.chmod(stat.S_IMODE(old.st_mode))
        if last_check:
            last_check()
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    sync_folder(path.parent)


def regular_status(path: Path) -> os.stat_result:
    """`stat`, but an `OSError` for anything else than a file: to open a named pipe would wait for ever."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "It is not a regular file", str(path))
    return status


def remove_leftovers(path: Path) -> None:
    """Remove the temporary files of a `replace_file(path)` that was killed. The caller holds the store's lock."""
    with suppress(OSError):
        for other in path.parent.iterdir():
            if other.name.startswith(f".{path.name[:64]}.") and other.name.endswith(TEMPORARY):
                other.unlink()


def sync_folder(folder: Path) -> None:
    """Make a rename durable, where the platform allows it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
