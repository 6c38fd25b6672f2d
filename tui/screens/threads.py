"""Calls to core, off the thread that paints."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from time import monotonic
from typing import TypeVar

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
