"""Running batches of requests a few at a time, and getting past those that fail."""

import json
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from itertools import chain, groupby, zip_longest
from typing import Generic, TypeVar

from ...errors import ModelError
from ...llm import CapError, Client, RequestError
from ...text.similarity import best_matches

T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 6
"""Failures that a stage puts up with. Each success earns two more, so a route that always fails is soon left."""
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
        """Each result, with the size of its batch. After a halt, those under way are still awaited: they are paid."""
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
        elif isinstance(error, RequestError):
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


# Building prompts: the instructions, the frames that hold other people's text, and what to leave out.


GAP = "[…]"
SHORT_TURN = 1500
"""Characters. A turn up to this long is sent whole."""
LONGEST_TURN = 5000
PASTE_LINES = 6


@cache
def instructions(name: str) -> str:
    text = (files(__package__) / "prompts" / f"{name}.txt").read_text(encoding="utf-8").strip()
    return text.replace("$style", instructions("style")) if "$style" in text else text


def line(record: object) -> str:
    """One line of JSON. Text in it can neither start a record nor close a frame."""
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":")).replace("</", "<\\/")
    return re.sub("[\x85\u2028\u2029\ud800-\udfff]", " ", text)


def framed(**blocks: Iterable[object]) -> str:
    """Each block of records between tags of its name, leaving out the empty ones. The last word is ours."""
    bodies = {name: "\n".join(map(line, records)) for name, records in blocks.items()}
    frames = [f"<{name}>\n{body}\n</{name}>" for name, body in bodies.items() if body]
    return "\n\n".join([*frames, instructions("closing")])


def clip(text: str, limit: int) -> str:
    """On one line, keeping both ends: people say what they want before a paste or after it."""
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[: limit * 3 // 5]} {GAP} {text[-limit * 2 // 5 :]}"


def ending(text: str, limit: int) -> str:
    return " ".join(text.split())[-limit:]


def trim_turn(text: str) -> str:
    """A long turn without the middles of its pastes, so that prose between two of them survives."""
    if len(text) > SHORT_TURN:
        kept = []
        for is_prose, run in groupby(filter(str.strip, text.splitlines()), _is_prose):
            lines = list(run)
            kept += lines if is_prose or len(lines) < PASTE_LINES else [*lines[:2], GAP, lines[-1]]
        text = "\n".join(kept)
    return clip(text, LONGEST_TURN)


def _is_prose(text: str) -> bool:
    letters = sum(character.isalpha() or character in " ,'" for character in text)
    return not text.startswith(("    ", "\t")) and letters >= 0.85 * len(text)


def numbered(keys: Iterable[str]) -> dict[str, int]:
    """Small numbers to send in place of long or private ids."""
    return {key: number for number, key in enumerate(dict.fromkeys(keys), 1)}


def shortlist(queries: Sequence[str], items: Sequence[T], text: Callable[[T], str], limit: int) -> list[T]:
    """The items that a prompt has room for: all of a few, else those nearest to each query, best first."""
    limit = min(limit, 20 + 5 * len(queries))
    if len(items) <= limit:
        return list(items)
    each = max(3, limit // max(1, len(queries)))
    matches = best_matches(queries, [text(item) for item in items], limit=each, floor=0.0)
    # Every query's best match comes before any query's second best.
    ranks = (sorted(filter(None, rank), key=lambda match: -match.score) for rank in zip_longest(*matches))
    return [items[index] for index in list(dict.fromkeys(match.index for match in chain(*ranks)))[:limit]]
