"""A watcher in a process of its own, so that reading and distilling never hold up a key press."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from ..config import Config
from ..ingest import ScanRequest
from ..processes import end_group
from .events import Agreed, Event, Notice, WatchState

PATIENCE = 2
"""Seconds that the child gets to finish a write to the store."""


class Background:
    """Scans, then watches. `on_event` is called from a thread.

    The child is a plain subprocess that speaks pickles over two pipes: `multiprocessing` cannot start one while
    Textual holds the standard streams. It ends when its pipe closes, and so whenever this process ends.
    """

    def __init__(self, config: Config, request: ScanRequest, on_event: Callable[[Event], object]) -> None:
        self.config = config
        self.request = request
        self._on_event = on_event
        self._child: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        self.use(self.config, self.request)

    def stop(self) -> None:
        child, self._child = self._child, None
        if child is None:
            return
        with suppress(OSError):
            if child.stdin:
                child.stdin.close()
        try:
            child.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            end_group(child.pid)
            child.wait()

    def use(self, config: Config, request: ScanRequest, agreed: Agreed = None) -> None:
        """Scan afresh with these settings. The `agreed` turns are read first, free of the daily caps."""
        if agreed is not None and self.config.distiller == "offline":
            self.stop()  # a long history's preview can take a minute, and the model must not wait for it
        self.config, self.request = config, request
        try:
            if self._child is None or self._child.poll() is not None:
                self._child = self._spawn()
                threading.Thread(target=self._listen, args=(self._child,), daemon=True).start()
            if self._child.stdin:
                send(self._child.stdin, (self.config, self.request, agreed))
        except OSError as error:
            self._on_event(Notice(f"Cannot scan in the background: {error.strerror}. Run `saidonce scan`.", True))

    @staticmethod
    def _spawn() -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.child"],  # -P: the working folder's modules stay out
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # away from the terminal's signals, and in one group with its own workers
        )

    def _listen(self, child: "subprocess.Popen[bytes]") -> None:
        assert child.stdout
        with child.stdout, suppress(EOFError, pickle.UnpicklingError):
            while True:
                event = pickle.load(child.stdout)
                if self._child is child:
                    self._on_event(event)
        code = child.wait()
        if self._child is child:
            self._on_event(Notice(f"The watcher ended with code {code}. Run `saidonce watch` to see why.", True))
            self._on_event(WatchState("stopped"))


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
