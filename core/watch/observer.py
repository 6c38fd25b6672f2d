"""Hints from the operating system about which paths changed. Nothing depends on a hint arriving."""

import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

# Opening and closing are left out, or our own reading would wake us.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


@dataclass(frozen=True, slots=True)
class _Followed:
    identity: tuple[int, int]
    watch: ObservedWatch | None
    """None for a folder that the system refused to watch."""


class Hints(events.FileSystemEventHandler):
    """Collects changed paths under a set of folders that may come and go."""

    def __init__(self, wake: Callable[[], None], *, polling: bool = False) -> None:
        self.refusal = "polling is set in the config" if polling else ""
        """Why hints cannot be relied on, or ""."""
        self._polling = polling
        self._wake = wake
        self._observer = Observer()
        self._followed: dict[Path, _Followed] = {}
        self._guard = threading.Lock()
        self._changed: set[Path] = set()
        self._gone: set[Path] = set()
        self._observer.start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path) if path]
        with self._guard:
            self._changed.update(paths)
            if event.is_directory and event.event_type in ("deleted", "moved"):
                self._gone.update(paths[:1])
        self._wake()

    def follow(self, folders: Iterable[Path]) -> None:
        """Watch those of the folders that exist. One that is new, or was made again, counts as changed."""
        present = {folder: identity for folder in folders if (identity := _identity(folder))}
        with self._guard:
            gone, self._gone = self._gone, set()
        for folder, followed in list(self._followed.items()):
            # A folder that is made again may get its old inode back, so the event of its deletion counts too.
            if folder in gone or present.get(folder) != followed.identity:
                del self._followed[folder]
                if followed.watch:
                    with suppress(KeyError, OSError):
                        self._observer.unschedule(followed.watch)
        for folder in present.keys() - self._followed.keys():
            self._followed[folder] = _Followed(present[folder], self._schedule(folder))
            with self._guard:
                self._changed.add(folder)

    def _schedule(self, folder: Path) -> ObservedWatch | None:
        if self._polling:
            return None
        try:
            return self._observer.schedule(self, str(folder), recursive=True, event_filter=_WANTED)
        except OSError as error:
            self.refusal = f"the system will not watch {folder} ({error.strerror or error})"
            return None

    def take(self) -> set[Path]:
        """The files and folders that changed since the last call."""
        with self._guard:
            changed, self._changed = self._changed, set()
        return changed

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if folder.is_dir() else None
