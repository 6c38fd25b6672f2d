"""Messages typed while Claude Code is busy. A later record may repeat one, or the queue may be its only trace."""

from collections import deque
from dataclasses import dataclass
from datetime import timedelta

from .. import clock
from ..model import Turn
from .reader import Reader

_PROMPTLY = timedelta(minutes=1)


@dataclass(slots=True)
class _Message:
    words: str
    time: str
    turn: Turn | None = None
    removed: str = ""
    """When it may have been handed to the agent. A `remove` seldom says which message it means."""

    def is_over(self, time: str) -> bool:
        """Whether the same words at this time are said anew."""
        return bool(self.removed and time) and clock.parse(time) - clock.parse(self.removed) > _PROMPTLY


class Queue:
    """A message becomes a turn at once, and is withdrawn if a fuller record of it comes in the same reading."""

    def __init__(self, reader: Reader) -> None:
        self.messages: deque[_Message] = deque(maxlen=64)
        self._reader = reader

    def note(self, operation: str, words: str, time: str) -> None:
        if operation == "enqueue" and words:
            self.messages.append(_Message(words, time))
        elif operation == "popAll":  # they went back to the editor, unsent
            for message in [each for each in self.messages if (each.words == words if words else not each.removed)]:
                self._drop(message)
        elif operation in ("remove", "dequeue"):
            for message in self.messages:
                message.removed = time if operation == "remove" else ""

    def tell(self) -> None:
        for message in self.messages:
            message.turn = message.turn or self._reader.human(message.words, time=message.time, channel="queue")

    def claim(self, words: str, time: str) -> bool:
        """Let a record stand for the messages that it repeats. False if an earlier reading gave all its words."""
        lines = f"\n{words}\n"
        repeated = {
            message.words: message
            for message in self.messages
            if f"\n{message.words}\n" in lines and not message.is_over(time)
        }
        return sum(len(message.words) + 1 for message in repeated.values() if not self._drop(message)) < len(words)

    def _drop(self, message: _Message) -> bool:
        """False if it is too late."""
        self.messages.remove(message)
        return message.turn is None or self._reader.withdraw(message.turn)
