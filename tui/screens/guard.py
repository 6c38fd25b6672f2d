"""Which keys may decide: none that came before its subject was painted, and none that is merely held down."""

import math
from time import monotonic

from textual.geometry import Size

from saidonce.core.names import count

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
