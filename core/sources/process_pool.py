"""A pool of processes that end with this one. It is slow to import, so only a large reading does."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

T = TypeVar("T")

# In a worker: whether it is at a job, and whether the rest are no longer wanted.
_busy = _abandoned = False


def in_processes(work: Callable[[T], bytes], jobs: Sequence[T], workers: int) -> Generator[bytes, None, None]:
    """The results, in order. Stops early if processes cannot be had or a job fails; the caller does the rest itself."""
    if multiprocessing.current_process().daemon:
        return  # it may have no children
    # Forking spares the imports, but is safe only where no other thread may hold a lock.
    method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
    others = set(multiprocessing.active_children())
    try:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context(method), _start)
    except (OSError, NotImplementedError):
        return
    try:
        yield from pool.map(partial(_do, work), jobs)
    except (OSError, UnicodeError, BrokenExecutor):
        return
    except BaseException:
        # One job may be gigabytes long. To kill a worker while it sends its result would hang the pool.
        for worker in set(multiprocessing.active_children()) - others:
            assert worker.pid
            with suppress(OSError):
                os.kill(worker.pid, signal.SIGINT)
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start() -> None:
    gc.freeze()  # or each collection would copy the pages shared with the parent
    signal.signal(signal.SIGINT, _abandon)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _abandon(*_: object) -> None:
    global _abandoned
    _abandoned = True
    if _busy:
        raise KeyboardInterrupt


def _do(work: Callable[[T], bytes], job: T) -> bytes:
    global _busy
    try:
        _busy = True
        if _abandoned:
            raise KeyboardInterrupt
        return work(job)
    finally:
        _busy = False
