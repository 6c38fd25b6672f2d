"""Which logs and memory folders have changed, from hints and polling together."""

import heapq
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..config import Config
from ..files import signature
from ..ingest.records import Bookmark
from ..sources import Root, find_logs, is_log
from .events import WatchState
from .observer import Hints
from .pulse import Pulse

_HOT = 24
"""How many of the most recently written logs are polled."""
_SETTLE = 0.5
"""Seconds for which a file in the inbox must lie still. Half a row of a table looks like a whole one."""


@dataclass(frozen=True, slots=True)
class Changes:
    logs: list[Path]
    memory: bool


class Lookout:
    def __init__(self, config: Config, roots: Sequence[Root], wake: Callable[[], None]) -> None:
        self._inbox = config.places.inbox.resolve()
        self._projects = config.places.claude.resolve() / "projects"
        self._roots = [root.path for root in roots]
        # An agent's list of prompts is left to the sweep, so that the transcript's fuller copy of a turn comes first.
        self._eager = [root.path for root in roots if not (root.agent and root.path.name == "history.jsonl")]
        self._memory: set[Path] = set()
        self._unsettled: set[Path] = set()
        self._hints = Hints(wake, polling=config.polling)
        self._pulse = Pulse()
        self._hints.follow(self._eager)
        self._hints.take()  # the first scan is about to read all of them

    @property
    def state(self) -> WatchState:
        roots = sum(root != self._inbox and signature(root) is not None for root in self._roots)
        return WatchState("polling" if self._hints.refusal else "watching", roots, self._hints.refusal)

    def mind(self, memory: Iterable[Path]) -> None:
        """Follow these folders of agents' own memory too."""
        # Each watch costs the system an instance, of which it has few, so those in the usual place share one.
        folders = (folder.resolve() for folder in memory)
        self._memory = {self._projects, *(each for each in folders if not each.is_relative_to(self._projects))}

    def focus(self, marks: Iterable[Bookmark]) -> None:
        """Poll the places where the next change is likeliest."""
        ours = tuple(map(str, self._eager))
        recent = heapq.nlargest(_HOT, (m for m in marks if m.id.startswith(ours)), key=lambda m: m.cursor.modified)
        hot = [Path(mark.id) for mark in recent]
        self._pulse.track([*self._eager, *hot, *(log.parent for log in hot)])

    def changes(self) -> Changes:
        self._hints.follow({*self._eager, *self._memory})
        changed = self._hints.take() | self._pulse.take() | self._unsettled
        logs = self._logs_among(changed)
        self._unsettled = {log for log in logs if log.is_relative_to(self._inbox) and _is_fresh(log)}
        memory = any(path.suffix == ".md" or path.name == "memory" or path in self._memory for path in changed)
        return Changes([log for log in logs if log not in self._unsettled], memory)

    def close(self) -> None:
        self._hints.close()

    def _logs_among(self, changed: set[Path]) -> list[Path]:
        logs: dict[Path, None] = {}
        for path in sorted(changed):
            if not any(path.is_relative_to(root) for root in self._eager):
                continue
            if path.is_dir():
                logs |= dict.fromkeys(filter(is_log, find_logs([path], missing_ok=True)))
            elif (is_log(path) or path in self._eager) and path.is_file():
                logs[path] = None
        return list(logs)


def _is_fresh(path: Path) -> bool:
    found = signature(path)
    return found is not None and 0 <= time.time() - found[2] / 1e9 < _SETTLE
