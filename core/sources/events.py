"""Both sides of a conversation: around a turn, or as it goes on."""

import sys
from pathlib import Path

from ..model import Turn
from .copies import Seen
from .log import scan_file
from .reading import Cursor, Event, Reading

_REACH = 2 << 20
"""Bytes of a log that are shown on either side of a place."""


def conversation(turn: Turn, around: int = 30) -> list[Event]:
    """The events on either side of a turn, among which the turn has its own id. Empty if its log is gone."""
    path = Path(turn.file)
    if not path.is_file():
        return []
    reading, positions = scan_file(path, None, "words")
    found = Seen(reading.turns).twin(turn)
    if found is None or found.id not in positions:
        return []
    position = positions[found.id]
    events = scan_file(path, None, "events", range(max(0, position - _REACH), position + _REACH))[0].events
    place = next((place for place, event in enumerate(events) if event.turn == found.id), None)
    if place is None:
        return []
    own = Event(role="human", text=found.text, time=found.time, turn=turn.id)
    return [*events[max(0, place - around) : place], own, *events[place + 1 : place + 1 + around]]


def follow(path: Path, cursor: Cursor | None = None) -> Reading:
    """The events and turns since `cursor`; without one, those near the end of the log.

    If the reading has `restarted`, its events replace those given before. Keep its cursor apart from `read_log`'s.
    """
    return scan_file(path, cursor, "events", range(-_REACH, sys.maxsize))[0]
