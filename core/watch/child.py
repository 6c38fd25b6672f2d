"""The process that `Background` starts."""

import os
import pickle
import threading
from contextlib import suppress
from typing import IO

from ..errors import SaidonceError
from ..processes import end_group
from ..review import Review
from ..store import Store
from .background import send
from .events import Event, Notice
from .watcher import Watcher

NICENESS = 5
GRACE = 1.5
"""Seconds for requests to a model to be given up."""


def main() -> None:
    settings, events = _take_pipes()
    sending = threading.Lock()

    def emit(event: Event) -> None:
        with sending, suppress(OSError):
            send(events, event)

    with suppress(OSError, AttributeError):
        os.nice(NICENESS)
    config, request, agreed = pickle.load(settings)
    try:
        store = Review.open(config).store
        watcher = Watcher(config, store, request, emit)
        watcher.redirect(config, request, agreed)
        threading.Thread(target=_follow_settings, args=(settings, watcher, store), daemon=True).start()
        watcher.run()
    except SaidonceError as error:
        emit(Notice(str(error), error=True))
        raise


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes off the standard streams, where a stray `print` or a worker could spoil them."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    return pipes


def _follow_settings(settings: IO[bytes], watcher: Watcher, store: Store) -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            config, request, agreed = pickle.load(settings)
            watcher.redirect(config, request, agreed)
    # The parent has gone. Requests that are given up in good order are recorded as spending.
    watcher.stop()
    if watcher.uses_model:
        threading.main_thread().join(GRACE)
    with suppress(SaidonceError), store.locked():  # so that no write is cut short; all else resumes next time
        end_group(os.getpid())
    end_group(os.getpid())


if __name__ == "__main__":
    main()
