"""Following logs as they grow. Only `Watcher` loads watchdog, and only when it is asked for."""

from typing import TYPE_CHECKING

from .background import Background
from .events import Event, LogsRead, Notice, Progress, WatchState

if TYPE_CHECKING:
    from .watcher import Watcher

__all__ = ["Background", "Event", "LogsRead", "Notice", "Progress", "WatchState", "Watcher"]


def __getattr__(name: str) -> object:
    if name != "Watcher":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .watcher import Watcher

    return Watcher
