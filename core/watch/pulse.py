"""Polling a few paths, which is cheap enough to do whether or not the system's hints arrive."""

from collections.abc import Iterable
from pathlib import Path

from ..files import Signature, signature


class Pulse:
    def __init__(self) -> None:
        self._known: dict[Path, Signature] = {}

    def track(self, paths: Iterable[Path]) -> None:
        """Poll just these from now on. A new one counts as changed once, as it may have changed a moment ago."""
        self._known = {path: self._known.get(path) for path in paths}

    def take(self) -> set[Path]:
        """Those that changed since the last call. A folder changes when a file is made in it."""
        now = {path: signature(path) for path in self._known}
        changed = {path for path in now if now[path] != self._known[path]}
        self._known = now
        return changed
