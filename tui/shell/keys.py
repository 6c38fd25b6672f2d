"""Which keys may decide: none that came before its subject was painted, and none that is merely held down."""

import asyncio
import contextvars
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future
from time import monotonic
from typing import TypeVar

from textual.geometry import Size

from saidonce.core.ids import count

REPEAT = 0.12
"""Seconds. A key that comes again sooner is being held down."""
GLANCE = 0.5
"""Seconds that a reviewer needs to notice that something else took the place of what they were reading."""
SMALLEST = Size(40, 12)


def why_too_small(size: Size) -> str:
    if size.width >= SMALLEST.width and size.height >= SMALLEST.height:
        return ""
    return f"Too small to show this. Enlarge the terminal to {SMALLEST.width}x{SMALLEST.height}."


class Guard:
    """Follows the keyboard. The keys that were typed behind a refused one counted on it, so they go with it."""

    def __init__(self) -> None:
        self.key = ""
        """The last key; empty after a click."""
        self.time = -math.inf
        self.held = False
        self._refused = ""
        self._refused_until = -math.inf
        self._behind = 0

    def hear(self, key: str, time: float) -> None:
        self.held = key == self.key and time - self.time < REPEAT
        self.key, self.time = key, time

    def refuse(self) -> str:
        """Refuse the last key, and say so."""
        name = self.key.capitalize() if len(self.key) > 1 else f"“{self.key}”" if self.key else "That click"
        self._refused = f"{name} came too fast for this to be seen, and did nothing"
        self._refused_until, self._behind = monotonic(), 0
        return f"{self._refused}. Try it again."

    def refuse_behind(self) -> str:
        """Refuse the last key too if it was typed behind a refused one, and say so. Else the answer is empty."""
        if self.time >= self._refused_until:
            return ""
        self._behind += 1
        return f"{self._refused}; nor did {count(self._behind, 'key')} after it."


# Calls to core, off the thread that paints.

T = TypeVar("T")


class Threads:
    """Unlike asyncio's own, these let the process end while one waits for the store's lock or for a model."""

    def __init__(self) -> None:
        self._started: list[threading.Thread] = []

    async def call(self, function: Callable[[], T]) -> T:
        result: Future[T] = Future()
        context = contextvars.copy_context()

        def run() -> None:
            try:
                result.set_result(context.run(function))
            except BaseException as error:  # noqa: BLE001 - raised again where it is awaited
                result.set_exception(error)

        result.set_running_or_notify_cancel()
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        self._started = [*(each for each in self._started if each.is_alive()), thread]
        return await asyncio.wrap_future(result)

    def finish(self, seconds: float) -> bool:
        """Give the calls that are under way this long to end. False if one has not."""
        deadline = monotonic() + seconds
        for thread in self._started:
            thread.join(max(deadline - monotonic(), 0))
        return not any(thread.is_alive() for thread in self._started)
