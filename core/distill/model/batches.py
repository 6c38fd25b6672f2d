"""Running batches of requests a few at a time, and getting past those that fail."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from ...errors import ModelError
from ...llm import CapError, Client, RequestError

T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 6
"""Failures after which a stage stops. Each success allows two more, so only a route that keeps failing is given up."""
TIME_OUT = 3
"""A time-out counts as this many failures, since the user has waited long for it."""
SMALLEST_SPLIT = 4
"""Near a cap, a batch this small is not worth its instructions."""


@dataclass
class Stage(Generic[T]):
    """One round of requests, and how it went.

    A batch that fails is halved and tried again after the others, which narrows a fault down to the item behind it.
    """

    client: Client
    workers: int
    halt: ModelError | None = None
    """Why it ended early."""
    failed: list[tuple[T, RequestError]] = field(default_factory=list)
    """The items that failed even alone."""
    _successes: int = 0
    _failures: int = 0

    @property
    def error(self) -> ModelError | None:
        return self.halt or next((error for _, error in self.failed), None)

    @property
    def answered(self) -> bool:
        """Whether any request succeeded, which shows that the route works."""
        return self._successes > 0

    @property
    def refused(self) -> list[T]:
        """What the model refused while it answered the rest. To ask again would only cost again."""
        return [item for item, error in self.failed if error.fault == "refused" and self.answered]

    def run(
        self, batches: Sequence[Sequence[T]], work: Callable[[Sequence[T]], R]
    ) -> Generator[tuple[int, R], None, None]:
        """Yield each batch's size and result. After a halt, requests under way are awaited, since they are paid for."""
        queue = deque(batches)
        running: dict[Future[R], Sequence[T]] = {}
        with ThreadPoolExecutor(self.workers) as pool:
            try:
                while running or (queue and not self.halt):
                    while queue and not self.halt and len(running) < self.workers:
                        running[pool.submit(work, queue[0])] = queue[0]
                        queue.popleft()
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        batch = running.pop(future)
                        if isinstance(error := future.exception(), ModelError):
                            self._recover(batch, error, queue)
                        else:
                            self._successes += 1
                            yield len(batch), future.result()
            finally:
                if running:  # Ctrl-C, or the caller has gone
                    self.client.stop()

    def _recover(self, batch: Sequence[T], error: ModelError, queue: deque[Sequence[T]]) -> None:
        if isinstance(error, CapError) and len(batch) > SMALLEST_SPLIT:
            queue.extendleft(_halves(batch))
        elif isinstance(error, RequestError) and error.fault != "lost":
            if len(batch) == 1:
                self.failed.append((batch[0], error))
            elif self._successes or self._failures:
                queue.extend(_halves(batch))
            else:  # the newest item goes alone, so that no heap of bad ones can keep it waiting
                queue.extend((batch[-1:], *_halves(batch[:-1])))
            self._failures += TIME_OUT if error.fault == "timed-out" else 1
            if self._failures >= PATIENCE + 2 * self._successes:
                self.halt = self.halt or error
        else:
            self.halt = self.halt or error


def _halves(batch: Sequence[T]) -> list[Sequence[T]]:
    return [half for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]) if half]


def evenly(items: Sequence[T], size: int) -> list[Sequence[T]]:
    """As few batches of at most `size` as will do, all about as long."""
    parts = -(-len(items) // size)
    return [items[len(items) * part // parts : len(items) * (part + 1) // parts] for part in range(parts)]


def ask_writer(client: Client, shape: type[R], system: str, prompt: str, purpose: str, max_tokens: int) -> R:
    """Ask the writer, or the cheap reader if a cap leaves too little for the writer."""
    try:
        return client.ask_for(shape, system, prompt, purpose=purpose, max_tokens=max_tokens, effort="low")
    except CapError:
        return client.ask_for(
            shape, system, prompt, purpose=purpose, role="reader", max_tokens=max_tokens, effort="low"
        )
