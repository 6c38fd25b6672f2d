"""Noticing which logs and memory folders have changed. The system's events may be lost, so polling backs them up."""

import heapq
import os
import stat
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from ..config import Config
from ..files import Signature, signature
from ..ingest.tables import Bookmark
from ..sources import Root, find_logs, is_database, is_log, split_log
from .events import WatchState

_POLLED_LOGS = 24
"""How many of the most recently written logs are polled."""
_POLLED_FOLDERS = 4
"""How many of the most recently changed folders are polled at each depth of a root that has patterns."""
_WAL = "-wal"
"""The suffix of the file to which a database's changes go first."""
_SETTLE = 0.5
"""Seconds for which a file in the inbox must lie still. Half a row of a table looks like a whole one."""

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


class FileEvents(events.FileSystemEventHandler):
    """Collects the operating system's events under a set of folders that may come and go."""

    def __init__(self, wake: Callable[[], None], *, polling: bool = False) -> None:
        self.fallback_reason = "polling is set in the config" if polling else ""
        """Why events cannot be relied on, or ""."""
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
            self.fallback_reason = f"the system will not watch {folder} ({error.strerror or error})"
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
        status = os.stat(folder)  # noqa: PTH116  this runs twice a second
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISDIR(status.st_mode) else None


class Poller:
    """Polls a few paths, which is cheap enough to do even while the system's events arrive."""

    def __init__(self) -> None:
        self._known: dict[str, Signature] = {}

    def track(self, paths: Iterable[Path]) -> None:
        """Poll just these from now on. A new one counts as changed once, as it may have changed a moment ago."""
        self._known = {path: self._known.get(path) for path in map(str, paths)}

    def take(self) -> set[Path]:
        """Those that changed since the last call. A folder changes when a file is made in it."""
        now = {path: signature(path) for path in self._known}
        changed = {Path(path) for path in now if now[path] != self._known[path]}
        self._known = now
        return changed


@dataclass(frozen=True, slots=True)
class Changes:
    logs: list[Path]
    memory: bool


class ChangeDetector:
    """Joins the system's events with polling, and tells which logs to read again."""

    def __init__(self, config: Config, roots: Sequence[Root], wake: Callable[[], None]) -> None:
        self._inbox = config.places.inbox.resolve()
        self._projects = config.places.claude.resolve() / "projects"
        self._roots = [root.path for root in roots]
        # An agent's list of prompts is left to the sweep, so that the transcript's fuller copy of a turn comes first.
        self._followed_roots = [
            root.path for root in roots if not (root.patterns or (root.agent and root.path.name == "history.jsonl"))
        ]
        # An editor's folder is large and busy with other things, so it is only polled, where its logs may appear.
        self._polled_roots = {root: _recently_changed(root) for root in roots if root.patterns}
        self._recent_logs: list[Path] = []
        self._memory: set[Path] = set()
        self._unsettled: set[Path] = set()
        self._events = FileEvents(wake, polling=config.polling)
        self._poller = Poller()
        self._events.follow(self._followed_roots)
        self._events.take()  # the first scan is about to read all of them

    @property
    def state(self) -> WatchState:
        roots = sum(root != self._inbox and signature(root) is not None for root in self._roots)
        return WatchState(
            "polling" if self._events.fallback_reason else "watching", roots, self._events.fallback_reason
        )

    def follow_memory(self, memory: Iterable[Path]) -> None:
        """Follow these folders of agents' own memory too."""
        # Each watch costs the system an instance, of which it has few, so those in the usual place share one.
        folders = (folder.resolve() for folder in memory)
        self._memory = {self._projects, *(each for each in folders if not each.is_relative_to(self._projects))}

    def poll_recent(self, marks: Iterable[Bookmark]) -> None:
        """Poll the places where the next change is likeliest."""
        ours = tuple(map(str, (*self._followed_roots, *(root.path for root in self._polled_roots))))
        recent = heapq.nlargest(
            _POLLED_LOGS, (m for m in marks if m.id.startswith(ours)), key=lambda m: m.cursor.modified
        )
        self._recent_logs = [Path(split_log(mark.id)[0]) for mark in recent]
        self._track()

    def _track(self) -> None:
        folders = (log.parent for log in self._recent_logs if not is_database(log))
        paths = [*self._followed_roots, *self._recent_logs, *folders, *chain(*self._polled_roots.values())]
        self._poller.track(
            [*paths, *(Path(f"{path}{_WAL}") for path in paths if is_database(path) and signature(path))]
        )

    def survey(self) -> None:
        """Look again for the folders in which logs are likeliest to appear."""
        self._polled_roots = {root: _recently_changed(root) for root in self._polled_roots}

    def changes(self) -> Changes:
        self._events.follow({*self._followed_roots, *self._memory})
        changed = self._events.take() | self._poller.take() | self._unsettled
        logs = self._logs_among(changed)
        self._unsettled = {log for log in logs if log.is_relative_to(self._inbox) and _is_fresh(log)}
        memory = any(path.suffix == ".md" or path.name == "memory" or path in self._memory for path in changed)
        return Changes([log for log in logs if log not in self._unsettled], memory)

    def close(self) -> None:
        self._events.close()

    def _logs_among(self, changed: set[Path]) -> list[Path]:
        logs: dict[Path, None] = {}
        changed = {Path(str(path).removesuffix(_WAL)) for path in changed}
        for root in self._polled_roots if changed else ():
            inside = [path for path in changed if path.is_relative_to(root.path)]
            files = [path for path in inside if path.is_file()]
            logs |= dict.fromkeys(
                root.logs()
                if len(files) < len(inside)
                else (file for file in files if is_log(file) or file == root.path)
            )
            if len(files) < len(inside) or root.path in files:
                self._polled_roots[root] = _recently_changed(root)
                self._track()
        for path in sorted(changed):
            if not any(path.is_relative_to(root) for root in self._followed_roots):
                continue
            if path.is_dir():
                logs |= dict.fromkeys(filter(is_log, find_logs([path], missing_ok=True)))
            elif (is_log(path) or path in self._followed_roots) and path.is_file():
                logs[path] = None
        return list(logs)


def _recently_changed(root: Root) -> list[Path]:
    """The root, and the most recently changed of the files and folders on the way to its logs."""
    return [
        Path(path)
        for matches in root.matches().values()
        for path in heapq.nlargest(_POLLED_FOLDERS, matches, key=lambda each: (signature(each) or (0, 0, 0))[2])
    ]


def _is_fresh(path: Path) -> bool:
    found = signature(path)
    return found is not None and 0 <= time.time() - found[2] / 1e9 < _SETTLE
