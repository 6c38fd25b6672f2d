"""One writer at a time, among threads and processes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import StoreError

PATIENCE = 120
"""Seconds that a writer waits for its turn."""


class StoreLock:
    """Re-entrant within a thread. The system releases it when its holder dies."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = FileLock(folder / "store.lock", timeout=PATIENCE, mode=0o600)

    @contextmanager
    def held(self) -> Iterator[None]:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire(poll_interval=0.01)
        except Timeout as error:
            raise StoreError(
                f"Another saidonce has held the store in {self._folder} for {PATIENCE} seconds. End it and try again."
            ) from error
        except OSError as error:
            raise StoreError(
                f"Cannot write to the store in {self._folder}: {error.strerror}. "
                "Mend that, or set SAIDONCE_HOME to a folder that you can write."
            ) from error
        try:
            yield
        finally:
            self._lock.release()
